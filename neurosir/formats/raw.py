"""ENIGMA-shape's .raw: little-endian float32, one a vertex, with no header."""

from pathlib import Path

import numpy as np

from . import base
from .base import Maps, Unusable


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """The file does not state its length, so only a comparison with the mesh shows that it is whole."""
    size = path.stat().st_size
    if size % 4:
        raise Unusable(f"is truncated or not a .raw map: {size} bytes is no whole number of float32 values.")
    base.check_memory(2 * size)
    return Maps(base.as_floats(np.fromfile(path, "<f4"))[None], kind="raw")


def write_map(path: Path, values: np.ndarray) -> None:
    """Write (V,) values."""
    values.astype("<f4").tofile(path)
