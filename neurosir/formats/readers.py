"""One way in for every format: the file's ending picks the module that reads it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from nibabel.dataobj_images import DataobjImage
from nibabel.gifti import GiftiImage

from ..errors import InputError
from . import base, cifti, freesurfer, gifti, matrix, mfile, mgh, nifti, npy, raw, vtk
from .base import Labels, Maps, Mesh, PathLike, Unusable, reading

ENDINGS: dict[ModuleType, tuple[str, ...]] = {
    gifti: (".gii", ".gii.gz"),
    cifti: (".dscalar.nii", ".dtseries.nii"),
    nifti: (".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz"),
    mgh: (".mgh", ".mgz", ".mgh.gz"),
    raw: (".raw",),
    mfile: (".m",),
    vtk: (".vtk",),
    npy: (".npy",),
    matrix: (".txt", ".csv", ".tsv", ".mat"),
}
UNLABELLED = ("", "???", "unknown")
SUBFIELDS = {1: "Subiculum", 2: "CA1", 3: "CA2", 4: "CA3", 5: "CA4"}


def _format_of(path: Path) -> ModuleType:
    base.check_file(path)
    name = path.name.lower()
    for module, endings in ENDINGS.items():
        if name.endswith(endings):
            return module
    if name.endswith((".annot", ".label")):
        raise Unusable("holds labels, not a map or a mesh.")
    if freesurfer.recognises(path):
        return freesurfer
    known = ", ".join(ending for endings in ENDINGS.values() for ending in endings)
    raise Unusable(
        f"is truncated or in no known format: it is no FreeSurfer map or surface and ends in none of {known}."
    )


def read_maps(source: Any, *, hemi: str | None = None, feature: str | int | None = None) -> Maps:
    """Read all maps of a file.

    Parameters
    ----------
    source : path or nibabel image
    hemi : "L" or "R", optional
        The side to take from a CIFTI file. Other formats hold one side and ignore it.
    feature : str or int, optional
        What to take from a file with named contents: a VTK point array, a MATLAB variable, a CIFTI map or
        structure, or a .m attribute (``"Jfeature"``, a position from 0, or ``"Jfeature:2"``).

    Returns
    -------
    Maps
        ``values`` has shape (k, *shape). NaN stays NaN and 0 stays 0.
    """
    if isinstance(source, str | os.PathLike):
        with reading(source):
            return _format_of(Path(source)).read_maps(Path(source), hemi, feature)
    if not isinstance(source, GiftiImage | DataobjImage):
        raise InputError(f"A map must be a path or a nibabel image, not {type(source).__name__}.")
    with reading(source.get_filename() or "The image in memory"):
        if isinstance(source, GiftiImage):
            return gifti.from_image(source)
        return nifti.from_image(source, hemi, feature)


def _open_stack(source: Any) -> Any:
    """The header of a file that can be read in blocks, or None."""
    if not isinstance(source, str | os.PathLike):
        return None
    with reading(source):
        module = _format_of(Path(source))
        return module.open_stack(Path(source)) if module in (nifti, mgh) else None


def count_maps(source: Any, *, hemi: str | None = None, feature: str | int | None = None) -> int:
    """The number of maps that `read_maps` would return. For NIfTI, MGH and CIFTI it reads the header."""
    if feature is None and isinstance(source, str | os.PathLike):
        with reading(source):
            if _format_of(Path(source)) is cifti:
                return cifti.count_maps(Path(source))
    stack = _open_stack(source)
    return stack.count if stack else len(read_maps(source, hemi=hemi, feature=feature).values)


def iter_maps(
    source: Any, *, hemi: str | None = None, feature: str | int | None = None, size: int | None = None
) -> Iterator[Maps]:
    """The maps of `read_maps` in consecutive blocks of at most ``size``.

    A NIfTI or MGH file is read in one pass, and only the current block is in memory: by default about 16 MB,
    or one map if that is larger. Other formats are read whole.
    """
    if stack := _open_stack(source):
        with reading(source):
            yield from stack.blocks(size)
        return
    maps = read_maps(source, hemi=hemi, feature=feature)
    size = size or len(maps.values)
    for start in range(0, len(maps.values), size):
        yield replace(maps, values=maps.values[start : start + size])


def read_mesh(path: PathLike) -> Mesh:
    """Read a GIFTI, FreeSurfer, VTK or .m triangle mesh.

    Returns
    -------
    coords : (V, 3) float64
        As stored, usually in mm.
    faces : (F, 3) int32
        Vertex indices, counted from 0.
    """
    with reading(path):
        module = _format_of(Path(path))
        if not hasattr(module, "read_mesh"):
            raise Unusable("is not a mesh: meshes are GIFTI, FreeSurfer, VTK or .m files.")
        return base.as_mesh(*module.read_mesh(Path(path)))


def read_structure(path: PathLike) -> str | None:
    """The anatomy that a file states, such as GIFTI's ``"HippocampusLeft"`` or NIfTI's ``"mni"``, or None."""
    with reading(path):
        module = _format_of(Path(path))
        return module.read_structure(Path(path)) if hasattr(module, "read_structure") else None


def stated_side(path: PathLike) -> str | None:
    """The side that a file's name states, or else its GIFTI header."""
    side = base.side_in_name(path)
    if side is None and os.fspath(path).lower().endswith(ENDINGS[gifti]):
        return base.side_of(read_structure(path))
    return side


def _stored_labels(path: Path, size: int | None) -> Labels:
    """(k, *shape) labels, and the names that the file gives."""
    base.check_file(path)
    if path.suffix.lower() == ".annot":
        return freesurfer.read_annot(path)
    if path.suffix.lower() == ".label":
        return freesurfer.read_label(path, size)
    module = _format_of(path)
    return module.read_labels(path) if hasattr(module, "read_labels") else (read_maps(path).values, {})


def read_labels(path: PathLike, *, size: int | None = None) -> Labels:
    """Read an atlas or mask: a GIFTI label file, a FreeSurfer .annot or .label, or any map of whole numbers.

    Parameters
    ----------
    path : path
    size : int, optional
        The mesh's vertex count. A .label file does not store it; without it the result ends at the last
        vertex that is listed.

    Returns
    -------
    labels : (V,) or (i, j, k) int32
    names : dict
        A label that is missing here means "unlabelled". Without a table in the file, positive labels are
        named by their number, or as HippUnfold's subfields in a file named like those.
    """
    file = Path(path)
    with reading(path):
        stored, table = _stored_labels(file, size)
        if len(stored) != 1:
            raise Unusable(f"holds {len(stored)} maps, but a label file must hold one.")
        labels = base.as_labels(stored[0])
    names = {key: name for key, name in table.items() if name.lower() not in UNLABELLED}
    if not names:
        used = [key for key in np.unique(labels).tolist() if key > 0 and key not in table]
        is_subfields = "label-hipp" in file.name and "subfields" in file.name and set(used) <= set(SUBFIELDS)
        names = {key: SUBFIELDS[key] if is_subfields else str(key) for key in used}
    return labels, names
