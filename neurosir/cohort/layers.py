"""Reading the columns of one side or measure, from a file per person or from a stack."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from zlib_ng import zlib_ng

from neurosir import formats, spaces
from neurosir.errors import InputError
from neurosir.formats.base import side_in_name

_AFFINE_TOLERANCE = 1e-3  # mm; headers hold float32


class _OtherSide(InputError):
    """A file contradicts the side that it is to fill."""


@dataclass
class Layer:
    """Where each person's values for some columns of a space come from.

    Attributes
    ----------
    columns : slice
        The columns that the layer fills.
    space : Space
        What the files must fit.
    hemi : {"L", "R", None}
        The side that the files must not contradict.
    sources : sequence
        A path or image per person; for a stack, just one.
    positions : sequence of int, optional
        For a stack, each person's place in it.
    feature : str or int, optional
        The array to take from files that hold several.
    """

    columns: slice
    space: Any
    hemi: str | None
    sources: Sequence[Any]
    positions: Sequence[int] | None = None
    feature: str | int | None = None
    kind: str | None = None
    affine: np.ndarray | None = None
    _read_to_end: bool = False
    _checksums: dict[int, int] = field(default_factory=dict)

    def fill(self, block: np.ndarray, rows: np.ndarray, names: Sequence[str]) -> list[str]:
        """Write the values of ``rows`` into the layer's columns of ``block``; return what went wrong."""
        return self._read(block, rows, names) or self._changes(block, rows, names)

    def _changes(self, block: np.ndarray, rows: np.ndarray, names: Sequence[str]) -> list[str]:
        """Who has other values than at their first reading. Large studies are read once for each pass."""
        found = zip(rows.tolist(), map(zlib_ng.crc32, block[:, self.columns]), strict=True)
        return [
            f"The map of {names[row]} has changed since it was first read, so read the study again: "
            + describe(self.sources[row if self.positions is None else 0])
            for row, checksum in found
            if self._checksums.setdefault(row, checksum) != checksum
        ]

    def _read(self, block: np.ndarray, rows: np.ndarray, names: Sequence[str]) -> list[str]:
        if self.positions is not None:
            try:
                self._fill_from_stack(block, np.asarray(self.positions)[rows])
            except InputError as error:
                return [str(error)]
            return []
        # Volumes take as many threads as joblib was given. Other files are mostly parsed under the GIL.
        parallel = Parallel(None if isinstance(self.space, spaces.Volume) else 1, require="sharedmem")
        fill, people = delayed(self._fill_person), zip(block, rows, strict=True)
        problems = parallel(fill(target, self.sources[row], names[row]) for target, row in people)
        return [problem for problem in problems if problem]

    def _fill_person(self, target: np.ndarray, source: Any, who: str) -> str | None:
        try:
            maps = formats.read_maps(source, hemi=self.hemi, feature=self.feature)
        except InputError as error:
            return f"{who}: {error}"
        try:
            if len(maps.values) != 1:
                raise InputError(f"has {len(maps.values)} maps in one file, where one is needed")
            target[self.columns] = self._flatten(maps.values[0], maps, source)
        except InputError as error:
            return f"{who} {error}: {describe(source)}{self._hint(maps.values[0], error)}"
        return None

    def stack_length(self) -> int:
        """How many maps the stack holds."""
        source = self.sources[0]
        if _is_array_file(source):
            return len(self._array_stack().values)
        return formats.count_maps(source, hemi=self.hemi, feature=self.feature)

    def _fill_from_stack(self, block: np.ndarray, positions: np.ndarray) -> None:
        source, left = self.sources[0], len(positions)
        for position, (values, maps) in enumerate(self._stack()):
            targets = np.flatnonzero(positions == position)
            if targets.size:
                try:
                    block[targets, self.columns] = self._flatten(values, maps, source)
                except InputError as error:
                    raise InputError(f"Each map of the stack {error}: {describe(source)}") from None
            # The first pass goes on past the last map that it needs, because a checksum comes at the end.
            if not (left := left - targets.size) and self._read_to_end:
                return
        if left:
            raise InputError(f"The stack {describe(source)} has fewer maps than when it was first opened.")
        self._read_to_end = True

    def _stack(self) -> Iterator[tuple[np.ndarray, formats.Maps]]:
        source = self.sources[0]
        if _is_array_file(source):
            chunks: Any = [self._array_stack()]
        else:
            chunks = formats.iter_maps(source, hemi=self.hemi, feature=self.feature)
        return ((values, maps) for maps in chunks for values in maps.values)

    def _array_stack(self) -> formats.Maps:
        """An .npy file or text matrix, which must have people along its first axis."""
        maps = formats.read_maps(self.sources[0], feature=self.feature)
        values = maps.values[0]
        if values.ndim < 2 or (values.shape[1] != self.space.size == values.shape[0]):
            raise InputError(
                f"{describe(self.sources[0])} has shape {values.shape}, but a stack needs one row of "
                f"{self.space.size} values per person."
            )
        return formats.Maps(values=values, affine=None, kind=maps.kind, hemi=maps.hemi)

    def _flatten(self, values: np.ndarray, maps: formats.Maps, source: Any) -> np.ndarray:
        """One map as the layer's columns. Errors are phrases that follow the person's name."""
        self.kind = self.kind or maps.kind
        if self.hemi:
            for side in (maps.hemi, None if maps.kind == "cifti" else side_in_name(describe(source))):
                if side and side != self.hemi:
                    raise _OtherSide(f"has a file of hemisphere {side} where {self.hemi} is needed")
        flat = flatten(values[np.newaxis], self.space)[0]
        if maps.affine is not None and values.ndim == 3:
            if self.affine is None:
                self.affine = self.space.affine if isinstance(self.space, spaces.Volume) else maps.affine
            if (gap := np.abs(maps.affine - self.affine).max()) > _AFFINE_TOLERANCE:
                other = "the mask's" if isinstance(self.space, spaces.Volume) else "the first image's"
                raise InputError(
                    f"is on another voxel grid (its affine differs from {other} by up to {gap:.3g} mm, "
                    "and images are never resampled)"
                )
        return flat

    def _hint(self, values: np.ndarray, error: InputError) -> str:
        if isinstance(error, _OtherSide):
            return "\nIf one mesh serves either side, give it one with --hemis L, R or none (hemi=)."
        if len(parts := self.space.parts) > 1 and parts[0].hemi and values.size == parts[0].space.size:
            return "\nIs it of one side? Both are needed: write the side in the pattern as {hemi}."
        wrong_length = isinstance(self.space, spaces.Surface) and values.shape == (values.size,)
        return (
            "\nWas it computed at another density?" if wrong_length and values.size != self.space.size else ""
        )


def flatten(values: np.ndarray, space: Any) -> np.ndarray:
    """Maps of shape (k, ...) as (k, p). Errors are phrases that follow the name of whoever has the maps."""
    if values.shape[1:] == (space.size,):
        return values
    shape = _squeezed(values.shape[1:])
    volume = isinstance(space, spaces.Volume)
    native = space.mask.shape if volume else space.shape if isinstance(space, spaces.Grid) else (space.size,)
    if volume and shape == _squeezed(native):
        return space.apply_mask(values.reshape(len(values), *native))
    if shape in (_squeezed(native), (space.size,)):
        return values.reshape(len(values), space.size)
    if isinstance(space, spaces.Surface) and len(shape) == 1:
        raise InputError(f"has {shape[0]} vertices, but the mesh has {space.size}")
    if len(shape) == 1:
        raise InputError(f"has {shape[0]} values, but the space has {space.size}")
    what = "the mask's voxel grid" if volume else "the space"
    raise InputError(f"has shape {values.shape[1:]}, but {what} has shape {tuple(native)}")


def describe(source: Any) -> str:
    """A path, or the words for an image that has none."""
    return str(source) if isinstance(source, str | os.PathLike) else "an image in memory"


def is_cifti(source: Any) -> bool:
    """Whether a source is a CIFTI file, the one kind that holds both sides."""
    return describe(source).lower().endswith(".dscalar.nii") or type(source).__name__ == "Cifti2Image"


def _squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1) or (1,)


def _is_array_file(source: Any) -> bool:
    return describe(source).lower().endswith((".npy", ".txt", ".csv", ".tsv", ".mat"))
