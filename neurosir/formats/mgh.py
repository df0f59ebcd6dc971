"""FreeSurfer's MGH and MGZ: volumes, and surface maps stored as (V, 1, 1, n)."""

from pathlib import Path

import numpy as np
from nibabel.freesurfer.mghformat import DATA_OFFSET, MGHHeader, MGHImage, header_dtype

from .base import Maps, Unusable
from .voxels import Stack, open_bytes, split_shape


def open_stack(path: Path) -> Stack:
    """Read the header only. nibabel's loader would decompress the whole file to reach its footer."""
    with open_bytes(path) as file:
        start = file.read(header_dtype.itemsize)
    if len(start) < header_dtype.itemsize or start[:4] != b"\0\0\0\1":
        raise Unusable("is truncated or not an MGH file: it does not start with an MGH header.")
    header = MGHHeader(start)
    shape, count = split_shape(tuple(header["dims"]))
    return Stack(path, DATA_OFFSET, header.get_data_dtype(), shape, count, header.get_affine(), "mgh")


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One map for each frame."""
    return open_stack(path).read()


def write_map(path: Path, values: np.ndarray, affine: np.ndarray | None) -> None:
    """Write a (V,) overlay or a 3-D volume."""
    if values.ndim == 1:
        values, affine = values[:, None, None], np.eye(4)
    if affine is None or values.ndim != 3:
        raise Unusable(f"needs one value a vertex, or a 3-D array and its affine; got shape {values.shape}.")
    MGHImage(values.astype(np.int32 if values.dtype.kind == "i" else np.float32), affine).to_filename(path)
