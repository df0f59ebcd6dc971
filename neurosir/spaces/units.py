"""Superpixels: the units that a model sees, and the way from images to them and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neurosir.errors import InputError
from neurosir.spaces.base import Space
from neurosir.spaces.graph import Graph, group_sums
from neurosir.spaces.seeds import apportion
from neurosir.spaces.slic import checked_count, patches
from neurosir.spaces.surveys import Survey, checked_block

UNITS_PER_PIECE = 2
"""Units keep within an atlas's labels if there are so many for each connected piece of a label."""


@dataclass(frozen=True, eq=False, repr=False)
class Superpixels:
    """A grouping of a space's p elements into U connected units.

    Attributes
    ----------
    labels : (p,) int32 array
        Each element's unit, or -1 if it is left out. The units of a part are numbered consecutively.
    graph : Graph
        Of the U units.
    element_areas : (p,) array
    """

    labels: np.ndarray
    graph: Graph
    element_areas: np.ndarray

    @classmethod
    def from_labels(cls, space: Space, labels: ArrayLike) -> Superpixels:
        """The units that given (p,) labels make of a space; see `Graph.contract`."""
        graph = space.graph.contract(labels)
        return cls(np.array(labels, dtype=np.int32), graph, space.areas)

    def __repr__(self) -> str:
        return f"Superpixels({self.size} units of {len(self.labels)} elements)"

    @property
    def size(self) -> int:
        """The number of units, U."""
        return self.graph.size

    @cached_property
    def _sums(self) -> sparse.csr_array:
        return group_sums(self.labels, self.element_areas, self.size).tocsr()

    def reduce(self, block: ArrayLike) -> np.ndarray:
        """Σ area·x over each unit: (rows, p) to (rows, U) float64. Elements left out are never read."""
        block = checked_block(block, len(self.labels))
        reduced = np.empty((len(block), self.size))
        # One product for the whole block would first copy it, transposed and in float64.
        for row, image in zip(reduced, block, strict=True):
            row[:] = self._sums @ image
        return reduced

    def project(self, values: ArrayLike, fill: float = 0.0) -> np.ndarray:
        """Give each element its unit's value: (..., U) to (..., p), with ``fill`` at elements left out.

        The values keep their type if it can hold ``fill``.
        """
        values = np.asarray(values)
        if values.shape[-1:] != (self.size,):
            raise InputError(f"There are {self.size} superpixels, but the values have shape {values.shape}.")
        filler = np.asarray(int(fill) if float(fill).is_integer() else fill)
        dtype = np.result_type(values, np.min_scalar_type(filler)) if fill else values.dtype
        projected = values.astype(dtype, copy=False).take(self.labels, axis=-1)
        projected[..., self.labels < 0] = fill
        return projected

    def parcels(self, space: Space) -> np.ndarray | None:
        """(U,) the atlas label that holds most of each unit, numbered from 0 across the parts."""
        if space.atlas is None:
            return None
        fine = np.empty(space.size, int)
        for k, part in enumerate(space.parts):
            fine[part.slice] = _named(part.space) * len(space.parts) + k
        kept = self.labels >= 0
        areas = sparse.csr_array((self.element_areas[kept], (self.labels[kept], fine[kept])))
        return np.unique(areas.argmax(axis=1), return_inverse=True)[1]


def _named(space: Space) -> np.ndarray:
    """(p,) the labels of a simple space's atlas, numbered from 1; 0 for all that have no name."""
    if space.atlas is None:
        return np.zeros(space.size, int)
    labels = space.atlas.labels
    return (np.unique(labels, return_inverse=True)[1] + 1) * np.isin(labels, list(space.atlas.names))


def _within_labels(graph: Graph, labels: np.ndarray, quota: int) -> Graph:
    """The graph without its edges between labels, unless that leaves too many pieces for so many units."""
    cut = graph.keeping(labels[graph.sources] == labels[graph.indices])
    return cut if UNITS_PER_PIECE * (cut.pieces.max() + 1) <= quota else graph


def superpixels(space: Space, survey: Survey, count: int | None) -> Superpixels:
    """Group the usable elements of a space into connected units of about equal area.

    Parameters
    ----------
    space : Space
    survey : Survey
        Of the training images. Its features, if it has any, guide the borders.
    count : int or None
        Units wanted, shared among the parts by area. No unit crosses parts or, if there are
        enough units, the borders of an atlas. None, or at least the number of usable elements, makes
        each of them a unit.
    """
    if len(survey.included) != space.size:
        raise InputError(f"The survey has {len(survey.included)} elements, but the space has {space.size}.")
    parts = space.parts
    for part in parts:
        if not survey.included[part.slice].any():
            where = f" of {part.name}" if part.name else ""
            raise InputError(f"No element{where} is both finite for everyone and different between people.")
    quotas = np.array([survey.included[part.slice].sum() for part in parts])
    if count is not None and checked_count(count) < quotas.sum():
        areas = np.array([part.space.areas[survey.included[part.slice]].sum() for part in parts])
        quotas = apportion(count, areas, quotas)
    labels = np.full(space.size, -1, dtype=np.int32)
    graphs: list[Graph] = []
    for part, quota in zip(parts, quotas, strict=True):
        kept = survey.included[part.slice]
        fine = part.space.graph.subgraph(kept)
        paths = fine if part.space.atlas is None else _within_labels(fine, _named(part.space)[kept], quota)
        own = patches(paths, quota, None if survey.features is None else survey.features[part.slice][kept])
        labels[part.slice][kept] = own + sum(graph.size for graph in graphs)
        graphs.append(fine.contract(own))
    return Superpixels(labels, Graph.concatenate(graphs), space.areas)
