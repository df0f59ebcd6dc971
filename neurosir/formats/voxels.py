"""Reading the voxel block of a NIfTI, Analyze, MGH or CIFTI file a few maps at a time."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from zlib_ng import gzip_ng

from . import base
from .base import Maps, Unusable

BLOCK_BYTES = 1 << 24


def is_gzipped(path: Path) -> bool:
    """Whether the ending says that the file is compressed."""
    return path.suffix.lower() in (".gz", ".mgz")


def open_bytes(path: Path) -> io.BufferedIOBase:
    """Open a file that may be gzipped."""
    return gzip_ng.open(path) if is_gzipped(path) else path.open("rb")


def split_shape(shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """A map's shape and the number of maps. (V, 1, 1) is how FreeSurfer stores a surface."""
    sizes = (*map(int, shape), 1, 1)
    if not shape or min(sizes) < 1 or sum(size > 1 for size in sizes[3:]) > 1:
        raise Unusable(f"has shape {sizes[:-2]}, which is neither a map nor a stack of maps.")
    return sizes[:1] if sizes[1:3] == (1, 1) else sizes[:3], math.prod(sizes[3:])


@dataclass(frozen=True)
class Stack:
    """Where a file keeps ``count`` maps of ``shape``, each in Fortran order. Creating one reads no values."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]
    count: int
    affine: np.ndarray | None
    kind: str
    slope: float = 1.0
    intercept: float = 0.0

    def __post_init__(self) -> None:
        room = self.path.stat().st_size * (base.DEFLATE_RATIO if is_gzipped(self.path) else 1)
        base.check_claim(self.offset + self.count * math.prod(self.shape) * self.dtype.itemsize, room)
        base.check_memory(self.map_bytes)

    @property
    def map_bytes(self) -> int:
        """Memory that one map takes once it is read."""
        return math.prod(self.shape) * np.dtype(base.float_type(self.dtype)).itemsize

    def blocks(self, size: int | None = None) -> Iterator[Maps]:
        """The maps in order, ``size`` at a time, in one pass over the file."""
        size = min(size or max(1, BLOCK_BYTES // self.map_bytes), self.count)
        base.check_memory(2 * size * self.map_bytes)  # The bytes as stored, and the result.
        with open_bytes(self.path) as file:
            file.seek(self.offset)
            for start in range(0, self.count, size):
                values = self._next(file, min(size, self.count - start))
                if start + size >= self.count:
                    file.read(1 << 20)  # gzip verifies its checksum only on reaching the end.
                yield Maps(values, self.affine if len(self.shape) == 3 else None, self.kind)

    def read(self) -> Maps:
        """All maps at once."""
        (maps,) = self.blocks(self.count)
        return maps

    def _next(self, file: io.BufferedIOBase, count: int) -> np.ndarray:
        wanted = count * math.prod(self.shape) * self.dtype.itemsize
        data = bytearray()
        while len(data) < wanted:  # In pieces, so that memory follows what is there, not what is claimed.
            piece = file.read(min(wanted - len(data), BLOCK_BYTES))
            if not piece:
                raise Unusable("is truncated: it ends before the values that its header claims.")
            data += piece
        stored = np.frombuffer(data, self.dtype).reshape((*self.shape, count), order="F")
        values: np.ndarray = np.moveaxis(stored, -1, 0).astype(base.float_type(self.dtype), copy=False)
        if (self.slope, self.intercept) != (1, 0):
            for one in values:
                one[...] = one.astype(np.float64) * self.slope + self.intercept
        return values
