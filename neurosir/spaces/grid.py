"""Regular grids of unit cells."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from neurosir.errors import InputError
from neurosir.spaces.atlas import as_atlas
from neurosir.spaces.base import Space, State, as_included
from neurosir.spaces.graph import Graph

MAX_CELLS = 10**8


class Grid(Space):
    """A line, image or box of unit cells, in C order. Cells that share a side are neighbours.

    Parameters
    ----------
    shape : int or one to three ints
    wrap : int or ints, optional
        Axes whose last cell touches the first, as when a tube is cut open and laid flat.
    atlas : Atlas or integer array, optional
    included : bool array, optional
    """

    shape: tuple[int, ...]
    wrap: tuple[int, ...]

    def __init__(
        self,
        shape: int | Sequence[int],
        wrap: int | Sequence[int] | None = None,
        *,
        atlas: Any = None,
        included: Any = None,
    ) -> None:
        sides = np.atleast_1d(shape)
        if sides.ndim != 1 or not 1 <= len(sides) <= 3 or sides.dtype.kind not in "iu" or sides.min() < 1:
            raise InputError(f"A grid's shape must be one to three positive whole numbers, got {shape!r}.")
        checked = tuple(sides.tolist())
        if math.prod(checked) > MAX_CELLS:
            raise InputError(f"A grid of shape {checked} has more than {MAX_CELLS:,} cells, the limit.")
        self._set(
            shape=checked,
            wrap=_wrapped_axes(wrap, checked),
            areas=np.ones(sides.prod()),
            included=as_included(included, checked),
            atlas=as_atlas(atlas, checked),
        )

    def __repr__(self) -> str:
        return f"Grid({self.shape}, wrap={self.wrap})" if self.wrap else f"Grid({self.shape})"

    def _build_graph(self) -> Graph:
        number = np.arange(self.size).reshape(self.shape)
        edges, positions = [], []
        for axis, index in enumerate(np.indices(self.shape).reshape(len(self.shape), -1)):
            side = self.shape[axis]
            pairs = np.column_stack([number.ravel(), np.roll(number, -1, axis).ravel()])
            if axis in self.wrap:
                # On a circle with unit chords, cells that straddle the seam get a true centre.
                angle, radius = 2 * np.pi * index / side, 0.5 / np.sin(np.pi / side)
                positions += [radius * np.cos(angle), radius * np.sin(angle)]
                edges.append(pairs)
            else:
                positions.append(index)
                edges.append(pairs[index < side - 1])
        pairs = np.concatenate(edges)
        return Graph.from_edges(
            self.size, pairs, distances=np.ones(len(pairs)), positions=np.column_stack(positions)
        )

    def _geometry(self) -> State:
        return {}, {"shape": list(self.shape), "wrap": list(self.wrap)}


def _wrapped_axes(wrap: int | Sequence[int] | None, shape: tuple[int, ...]) -> tuple[int, ...]:
    axes = np.atleast_1d([] if wrap is None else wrap).tolist()
    for axis in axes:
        if type(axis) is not int or not -len(shape) <= axis < len(shape):
            raise InputError(f"wrap must name axes from 0 to {len(shape) - 1} of the grid, got {wrap!r}.")
        if shape[axis] < 3:
            raise InputError(f"Axis {axis} needs at least 3 cells to wrap, but has {shape[axis]}.")
    return tuple(sorted({axis % len(shape) for axis in axes}))
