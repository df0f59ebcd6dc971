"""Maps, meshes and labels in forms that viewers open. Every write is atomic."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from . import base, freesurfer, gifti, matrix, mfile, mgh, nifti, npy, raw, vtk
from .atomic import atomic_file
from .base import Mesh, PathLike, Unusable

MAP_ENDINGS = {
    "gifti": ".shape.gii",
    "cifti": ".shape.gii",
    "nifti": ".nii.gz",
    "mgh": ".mgh",
    "freesurfer": ".curv",
    "raw": ".raw",
    "m": ".m",
    "vtk": ".vtk",
    "npy": ".npy",
    "matrix": ".csv",
}
# HippUnfold also gives its hippocampi these names, and Workbench pairs a map with a mesh by them.
STRUCTURES = {None: None, "L": "CortexLeft", "R": "CortexRight"}


@contextmanager
def _writing(path: PathLike, overwrite: bool) -> Iterator[Path]:
    try:
        with atomic_file(path, overwrite=overwrite) as temporary:
            yield temporary
    except Unusable as cause:
        raise InputError(f"{path} was not written: it {cause}") from None


def _structure(hemi: str | None, structure: str | None) -> str | None:
    if hemi not in STRUCTURES:
        raise InputError(f"hemi must be 'L', 'R' or None, not {hemi!r}.")
    return structure or STRUCTURES[hemi]


def _kind_for(kind: str, values: np.ndarray, affine: np.ndarray | None, mesh: Mesh | None) -> str:
    """``kind``, or the nearest one that can hold these values."""
    if kind not in MAP_ENDINGS:
        raise InputError(f"kind must be one of {', '.join(MAP_ENDINGS)}, not {kind!r}.")
    if values.ndim == 1:
        return "gifti" if kind == "nifti" or (kind in ("m", "vtk") and mesh is None) else kind
    if values.ndim == 3 and affine is not None:
        return kind if kind in ("mgh", "npy") else "nifti"
    return "matrix" if kind == "matrix" and values.ndim == 2 else "npy"


def write_map(
    stem: PathLike,
    values: ArrayLike,
    *,
    kind: str,
    affine: np.ndarray | None = None,
    hemi: str | None = None,
    mesh: Mesh | None = None,
    structure: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write one map, and return its path.

    Parameters
    ----------
    stem : path
        The path without an ending.
    values : (V,), (rows, columns) or (i, j, k) array
        Floats are written under a fresh float32 header. Integers are a label map, with 0 unlabelled.
    kind : str
        The `Maps.kind` of the input. If that format cannot hold the values, a surface map becomes GIFTI,
        a volume NIfTI, and an array without an affine .npy.
    affine : (4, 4) array, optional
        Voxel indices to mm, for a volume.
    hemi : "L" or "R", optional
    mesh : (coords, faces), optional
        VTK and .m files hold their mesh.
    structure : str, optional
        What `read_structure` gives for the mesh or mask. A surface's default is the cortex of ``hemi``.
    overwrite : bool
    """
    array = np.asarray(values)
    whole = array.dtype.kind in "biu"
    ending = MAP_ENDINGS[_kind_for(kind, array, affine, mesh)]
    path = Path(f"{stem}{'.label.gii' if whole and ending == '.shape.gii' else ending}")
    if whole and ending in (".shape.gii", ".nii.gz"):
        names = {key: str(key) for key in np.unique(array).tolist() if key > 0}
        return write_labels(
            path, array, names, affine=affine, hemi=hemi, structure=structure, overwrite=overwrite
        )
    with _writing(path, overwrite) as temporary:
        if mesh is not None and array.ndim == 1 and len(array) != len(mesh[0]):
            raise Unusable(f"has {len(array)} values for a mesh of {len(mesh[0])} vertices.")
        array = base.as_labels(array) if whole else base.as_floats(array)
        _write_values(temporary, array, affine, mesh, _structure(hemi, structure))
    return path


def _write_values(
    path: Path, values: np.ndarray, affine: np.ndarray | None, mesh: Mesh | None, structure: str | None
) -> None:
    match path.suffix:
        case ".gii":
            gifti.write_map(path, values, structure)
        case ".gz":
            nifti.write_map(path, values, affine, structure)
        case ".mgh":
            mgh.write_map(path, values, affine)
        case ".curv":
            freesurfer.write_map(path, values, mesh)
        case ".m" | ".vtk" if mesh is not None:
            (mfile if path.suffix == ".m" else vtk).write(path, base.as_mesh(*mesh), values)
        case _:
            {".raw": raw, ".npy": npy, ".csv": matrix}[path.suffix].write_map(path, values)


def write_mesh(
    path: PathLike,
    coords: ArrayLike,
    faces: ArrayLike,
    hemi: str | None = None,
    *,
    structure: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write (V, 3) coordinates and (F, 3) triangles as .gii, .vtk or .m, or else as a FreeSurfer surface."""
    with _writing(path, overwrite) as temporary:
        mesh, ending = base.as_mesh(coords, faces), temporary.suffix.lower()
        if ending == ".gii":
            gifti.write_mesh(temporary, mesh, _structure(hemi, structure))
        elif ending in (".vtk", ".m"):
            (vtk if ending == ".vtk" else mfile).write(temporary, mesh)
        else:
            freesurfer.write_mesh(temporary, mesh)
    return Path(path)


def write_labels(
    path: PathLike,
    labels: ArrayLike,
    names: Mapping[int, str],
    *,
    affine: np.ndarray | None = None,
    hemi: str | None = None,
    structure: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write (V,) labels as .label.gii or .annot, or (i, j, k) labels with their affine as NIfTI.

    A label that is missing from ``names`` is unlabelled. The other parameters are those of `write_map`.
    """
    with _writing(path, overwrite) as temporary:
        array, name = base.as_labels(labels), temporary.name.lower()
        table = {int(key): str(text) for key, text in names.items()}
        if name.endswith((".nii", ".nii.gz")):
            nifti.write_labels(temporary, array, table, affine, structure)
        elif name.endswith(".gii") and array.ndim == 1:
            gifti.write_labels(temporary, array, table, _structure(hemi, structure))
        elif name.endswith(".annot") and array.ndim == 1:
            freesurfer.write_annot(temporary, array, table)
        else:
            raise Unusable("must end in .label.gii or .annot for a surface, or .nii.gz for a volume.")
    return Path(path)
