"""NIfTI-1, NIfTI-2 and Analyze volumes."""

import json
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

from . import base, cifti
from .base import Labels, Maps, Unusable
from .voxels import Stack, split_shape

NAMES = b"neurosir label names: "
STANDARD_SPACES = ("mni", "talairach", "template")


def _stack(image: Any) -> Stack:
    if isinstance(image, nib.Cifti2Image):
        raise Unusable("is a CIFTI file. Only dense maps are read, from a name that ends in .dscalar.nii.")
    data = image.dataobj
    shape, count = split_shape(data.shape)
    path = Path(image.file_map["image"].filename)
    scaling = float(data.slope), float(data.inter)
    return Stack(path, int(data.offset), data.dtype, shape, count, image.affine, "nifti", *scaling)


def _load(path: Path) -> Any:
    if path.suffix == ".img":
        path.with_suffix(".hdr").stat()  # Without its header, nibabel only says that the type is unknown.
    return nib.load(path)


def open_stack(path: Path) -> Stack:
    """Read the header only."""
    return _stack(_load(path))


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """Values with the header's slope and intercept applied."""
    return open_stack(path).read()


def from_image(image: Any, hemi: str | None, feature: str | int | None) -> Maps:
    """The maps of a nibabel volume, MGH or CIFTI image in memory."""
    base.check_memory(4 * int(np.prod(image.shape, dtype=float)))
    if isinstance(image, nib.Cifti2Image):
        return cifti.from_image(image, hemi, feature)
    shape, count = split_shape(image.shape)
    values = np.moveaxis(np.asarray(image.dataobj).reshape(*shape, count), -1, 0)
    kind = "mgh" if isinstance(image, nib.MGHImage) else "nifti"
    return Maps(base.as_floats(values), image.affine if len(shape) == 3 else None, kind)


def read_labels(path: Path) -> Labels:
    """Labels, with their names if `write_labels` stored them."""
    image = _load(path)
    notes = [extension.content for extension in getattr(image.header, "extensions", ())]
    names: dict = next((json.loads(note[len(NAMES) :]) for note in notes if note.startswith(NAMES)), {})
    return _stack(image).read().values, {int(key): str(name) for key, name in names.items()}


def standard_space(header: Any) -> str | None:
    """The standard space that a header names for its affine; viewers offer their atlases by it."""
    if not isinstance(header, nib.Nifti1Header):
        return None
    name = header.get_value_label("sform_code" if header["sform_code"] else "qform_code")
    return name if name in STANDARD_SPACES else None


def read_structure(path: Path) -> str | None:
    """The file's standard space."""
    return standard_space(_load(path).header)


def fresh_image(values: np.ndarray, affine: np.ndarray | None, structure: str | None) -> nib.Nifti1Image:
    """A new header: the input's type and slope would round small values and move zero."""
    image = nib.Nifti1Image(values, affine)
    image.header.set_xyzt_units("mm")
    if structure in STANDARD_SPACES:
        image.set_sform(affine, structure)
    return image


def _one_volume(values: np.ndarray, affine: np.ndarray | None, structure: str | None) -> nib.Nifti1Image:
    if affine is None or values.ndim != 3:
        raise Unusable(f"needs a 3-D array and its affine; the values have shape {values.shape}.")
    return fresh_image(values, affine, structure)


def write_map(path: Path, values: np.ndarray, affine: np.ndarray | None, structure: str | None) -> None:
    """Write a float32 volume."""
    _one_volume(values.astype(np.float32), affine, structure).to_filename(path)


def write_labels(
    path: Path, labels: np.ndarray, names: dict[int, str], affine: np.ndarray | None, structure: str | None
) -> None:
    """Write an int32 volume, with the names in a comment of the header."""
    image = _one_volume(labels, affine, structure)
    image.header.set_intent("label")
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", NAMES + json.dumps(names).encode()))
    image.to_filename(path)
