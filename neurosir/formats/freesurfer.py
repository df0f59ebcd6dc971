"""FreeSurfer's own surface files: curv maps, triangle meshes, annotations and labels."""

import struct
from pathlib import Path

import numpy as np
from nibabel import freesurfer

from . import base
from .base import Labels, Maps, Mesh, Unusable
from .colours import label_colours

CURV, TRIANGLES = b"\xff\xff\xff", b"\xff\xff\xfe"


def recognises(path: Path) -> bool:
    """Maps and meshes have no fixed ending (lh.thickness, lh.pial), so their first bytes decide."""
    with path.open("rb") as file:
        return file.read(3) in (CURV, TRIANGLES)


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """A curv file. nibabel returns a short map from a truncated one, so the length is checked first."""
    with path.open("rb") as file:
        magic, vertices, _, columns = struct.unpack(">3s3i", file.read(15))
    if magic == TRIANGLES:
        raise Unusable(base.MESH_NOT_MAP)
    if columns != 1:
        raise Unusable("is not a FreeSurfer curv file with one value a vertex.")
    base.check_claim(15 + 4 * vertices, path.stat().st_size)
    return Maps(base.as_floats(freesurfer.read_morph_data(path))[None], kind="freesurfer")


def read_mesh(path: Path) -> Mesh:
    """A triangle surface, in FreeSurfer's surface coordinates."""
    with path.open("rb") as file:
        if file.read(3) != TRIANGLES:
            raise Unusable(base.MAP_NOT_MESH)
        file.readline(), file.readline()  # Who created it, and a blank line.
        vertices, faces = struct.unpack(">2I", file.read(8))
        base.check_claim(file.tell() + 12 * (vertices + faces), path.stat().st_size)
    return freesurfer.read_geometry(path)


def read_annot(path: Path) -> Labels:
    """Labels are positions in the colour table, and -1 where a vertex's colour is not in it."""
    with path.open("rb") as file:
        (vertices,) = struct.unpack(">I", file.read(4))
        base.check_claim(16 + 8 * vertices, path.stat().st_size)
        file.seek(8 + 8 * vertices)
        old_rows, new_rows = struct.unpack(">2i", file.read(8))
        base.check_memory(40 * (old_rows if old_rows > 0 else new_rows))
    # nibabel's own look-up gives a colour that the table lacks the label of the next one.
    colours, table, names = freesurfer.read_annot(path, orig_ids=True)
    rows = np.arange(len(table)) if len(table) == len(names) else np.flatnonzero(table[:, 4])
    named = dict(zip(rows[::-1].tolist(), names[::-1], strict=False))  # A sparse table may start with black.
    row_of = {int(table[row, 4]): row for row in named if table[row, 4]}
    used, inverse = np.unique(colours, return_inverse=True)
    labels = np.array([row_of.get(colour, -1) for colour in used.tolist()])[inverse]
    return labels[None], {row: named[row].decode(errors="replace") for row in sorted(named)}


def read_label(path: Path, size: int | None) -> Labels:
    """1 on the vertices that the file lists and 0 elsewhere."""
    with path.open("rb") as file:
        file.readline()
        claimed = int(file.readline())
    vertices = freesurfer.read_label(path) if claimed else np.zeros(0, int)
    if len(vertices) != claimed:
        raise Unusable(f"is truncated or damaged: it claims {claimed} vertices and lists {len(vertices)}.")
    if not claimed or vertices.min() < 0:
        raise Unusable("lists no vertices of a surface.")
    needed = int(vertices.max()) + 1
    if size is not None and needed > size:
        raise Unusable(f"lists vertex {needed - 1}, but the mesh has {size} vertices.")
    base.check_memory(32 * needed)
    labels = np.zeros((1, size or needed), np.int32)
    labels[0, vertices] = 1
    return labels, {1: path.stem.removeprefix("lh.").removeprefix("rh.")}


def write_map(path: Path, values: np.ndarray, mesh: Mesh | None) -> None:
    """Write a curv file."""
    freesurfer.write_morph_data(path, values, fnum=0 if mesh is None else len(mesh[1]))


def write_mesh(path: Path, mesh: Mesh) -> None:
    """Write a triangle surface. nibabel's default stamp would put the user's login name in it."""
    freesurfer.write_geometry(path, *mesh, create_stamp="created by neurosir")


def write_annot(path: Path, labels: np.ndarray, names: dict[int, str]) -> None:
    """Write an annotation whose table has label i in row i. Labels without a name get no colour."""
    if not names or not 0 <= min(names) <= max(names) < 2**16:
        raise Unusable("needs named labels between 0 and 65535.")
    rows = max(names) + 1
    table = np.column_stack([label_colours(rows), np.zeros(rows, int)])
    shown = np.where(np.isin(labels, list(names)), labels, -1)
    freesurfer.write_annot(path, shown, table, [names.get(row, "unknown") for row in range(rows)])
