"""NumPy's .npy, without pickle."""

import math
from pathlib import Path

import numpy as np

from . import base
from .base import Maps


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One map of the array's own shape: the file does not say whether an axis counts people."""
    with path.open("rb") as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(file)
        base.check_claim(file.tell() + math.prod(shape) * dtype.itemsize, path.stat().st_size)
    base.check_memory(math.prod(shape) * np.dtype(base.float_type(dtype)).itemsize)
    return Maps(base.as_floats(np.load(path, mmap_mode="r", allow_pickle=False))[None], kind="npy")


def write_map(path: Path, values: np.ndarray) -> None:
    """Write the array as it is."""
    np.save(path, values, allow_pickle=False)
