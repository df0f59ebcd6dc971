"""People's maps on a space, in memory or read from files as they are needed."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from neurosir.cohort.layers import Layer
from neurosir.cohort.messages import DROP_MISSING, refuse, some
from neurosir.errors import InputError

CACHE_BYTES = 400_000_000
"""Maps that total less than this stay in memory after the first read."""
BATCH_BYTES = 32_000_000
STACK_BYTES = 256_000_000
"""How much is taken in one pass through a stack that is too large to keep."""


class FileMaps:
    """The files of n people, and the float32 cache that every row subset shares."""

    dtype = np.dtype(np.float32)

    def __init__(self, layers: Sequence[Layer], names: Sequence[str], size: int) -> None:
        self.layers, self.names, self.shape = layers, names, (len(names), size)
        self.stacked = any(layer.positions is not None for layer in layers)
        self.cached = len(names) * size * self.dtype.itemsize < CACHE_BYTES
        self._cache = np.zeros(self.shape if self.cached else (0, size), self.dtype)
        self._loaded = np.zeros(len(names), dtype=bool)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        if not self.cached:
            return self._read(rows)
        wanted = np.arange(self.shape[0]) if self.stacked else np.unique(rows)
        new = wanted[~self._loaded[wanted]]
        if new.size:
            block = self._read(new)
            if new.size == self.shape[0]:
                self._cache = block
            else:
                self._cache[new] = block
            self._loaded[new] = True
        return self._cache[rows]

    def _read(self, rows: np.ndarray) -> np.ndarray:
        block = np.empty((len(rows), self.shape[1]), self.dtype)
        problems = [problem for layer in self.layers for problem in layer.fill(block, rows, self.names)]
        if problems:
            raise UnreadableMaps(problems)
        return block


class UnreadableMaps(InputError):
    """Files that cannot be used. ``args[0]`` lists the problems."""


class Images:
    """n maps on a space. Make them with :func:`as_images` or through a ``Cohort``.

    Attributes
    ----------
    space : Space or None
    ids : list of str or None
    columns : list of str or None
        The names of the elements, if the maps came as a DataFrame whose columns are named by text.
    is_subset : bool
        Whether these are some of a cohort's people, such as a fold.
    shape : (n, p)
    kind : str
        The format of the files, or ``"npy"`` for an array.
    """

    ndim = 2
    is_subset = False

    def __init__(self, maps: np.ndarray | FileMaps, space: Any, ids: Sequence[str] | None = None) -> None:
        self._maps, self.space = maps, space
        self._rows = np.arange(maps.shape[0])
        self._hidden: np.ndarray | None = None
        self.ids = None if ids is None else list(ids)
        self.columns: list[str] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """People by elements."""
        return len(self._rows), self._maps.shape[1]

    @property
    def kind(self) -> str:
        """The name of the files' format."""
        if isinstance(self._maps, np.ndarray):
            return "npy"
        if self._maps.layers[0].kind is None:
            np.asarray(self[:1])
        return self._maps.layers[0].kind or "npy"

    @property
    def names(self) -> list[str]:
        """How messages refer to each person."""
        return self.ids if self.ids is not None else [f"row {row}" for row in self._rows]

    @property
    def included(self) -> np.ndarray:
        """(p,) bool, False for elements that the space excludes or that were left out as missing."""
        included = np.ones(self.shape[1], dtype=bool) if self.space is None else self.space.included
        return included if self._hidden is None else included & ~self._hidden

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"Images({self.shape[0]} people, {self.shape[1]} elements)"

    def __getitem__(self, rows: Any) -> Images:
        positions = row_positions(rows, len(self))
        subset = copy.copy(self)
        subset._rows = self._rows[positions]
        subset.ids = None if self.ids is None else [self.ids[i] for i in positions]
        return subset

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        values = np.empty(self.shape, dtype or np.result_type(self._maps.dtype, np.float32))
        for start, block in self.blocks():
            values[start : start + len(block)] = block
        return values

    def hiding(self, elements: np.ndarray) -> Images:
        """The same images with ``elements``, (p,) bool, set to NaN for everyone."""
        images = copy.copy(self)
        images._hidden = elements if self._hidden is None else elements | self._hidden
        return images

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each block of rows with its first position, whatever its values.

        After an unreadable file the others are still read, so that the error lists them all.
        """
        dtype = np.result_type(self._maps.dtype, np.float32)
        row_bytes = max(1, self.shape[1] * dtype.itemsize)
        long_stack = isinstance(self._maps, FileMaps) and self._maps.stacked and not self._maps.cached
        step = max(1, BATCH_BYTES // row_bytes)
        stride = step * max(1, STACK_BYTES // (step * row_bytes)) if long_stack else step
        problems: list[str] = []
        for start in range(0, len(self), stride):
            try:
                block = self._maps[self._rows[start : start + stride]].astype(dtype, copy=False)
            except UnreadableMaps as error:
                problems += error.args[0]
            if problems:
                continue
            if self._hidden is not None:
                block[:, self._hidden] = np.nan
            for offset in range(0, len(block), step):
                yield start + offset, block[offset : offset + step]
        refuse(problems)

    def batches(self, needed: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Yield (rows, p) blocks of bounded size, in order. Each is a copy that the caller may change.

        Parameters
        ----------
        needed : (p,) bool, optional
            The elements that must be finite. By default all that the space includes, but for those
            that are NaN for everyone.
        """
        absent = None
        for _, block in self.blocks():
            if needed is not None:
                wrong = ~np.isfinite(block).all(axis=0) & needed
            else:
                absent = np.isnan(block[0]) if absent is None else absent
                wrong = np.where(absent, ~np.isnan(block).all(axis=0), ~np.isfinite(block).all(axis=0))
                wrong &= self.included
            if wrong.any():
                self._refuse_gaps(needed)
            yield block

    def _refuse_gaps(self, needed: np.ndarray | None) -> None:
        """Name everyone who lacks a value."""
        if needed is None:
            needed = np.zeros(self.shape[1], dtype=bool)
            for _, block in self.blocks():
                needed |= ~np.isnan(block).all(axis=0)
            needed &= self.included
        names = self.names
        gaps = (
            (names[start + i], ~np.isfinite(values) & needed)
            for start, block in self.blocks()
            for i, values in enumerate(block)
        )
        refuse([describe_gap(who, gap, self.space) for who, gap in gaps if gap.any()], GAP_HINT)


GAP_HINT = f"Missing values are never filled in. When a table is read, {DROP_MISSING} leaves them out."


def describe_gap(who: str, gap: np.ndarray, space: Any) -> str:
    """The sentence for a person whose map is not finite where ``gap``, (p,) bool, is True."""
    return f"{who} has NaN or inf at {gap.sum()} of {gap.size} elements ({describe_elements(gap, space)})."


def describe_elements(elements: np.ndarray, space: Any, limit: int | None = 5) -> str:
    """The numbers of some elements, counted from 0 within each part of the space."""
    parts = [("", slice(None))] if space is None else [(part.name, part.slice) for part in space.parts]
    found = [(name, np.flatnonzero(elements[columns])) for name, columns in parts]
    return "; ".join(f"{name} {some(numbers, limit)}".strip() for name, numbers in found if numbers.size)


def row_positions(rows: Any, count: int) -> np.ndarray:
    """The positions that an index picks. scikit-learn writes its indices as ``[rows, ...]``."""
    if isinstance(rows, tuple):
        if not all(
            rest is Ellipsis or (isinstance(rest, slice) and rest == slice(None)) for rest in rows[1:]
        ):
            raise IndexError("Only rows can be picked. Use np.asarray(images) for single elements.")
        rows = rows[0]
    return np.atleast_1d(np.arange(count)[rows])
