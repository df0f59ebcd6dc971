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

    def _label_areas(self, space: Space) -> sparse.csr_array:
        """The area that each unit has in each label of each part."""
        fine = np.empty(space.size, int)
        for k, part in enumerate(space.parts):
            fine[part.slice] = _named(part.space) * len(space.parts) + k
        kept = self.labels >= 0
        return sparse.csr_array((self.element_areas[kept], (self.labels[kept], fine[kept])))

    def parcels(self, space: Space) -> np.ndarray | None:
        """(U,) the atlas label that holds most of each unit, numbered from 0 across the parts."""
        if space.atlas is None:
            return None
        return np.unique(self._label_areas(space).argmax(axis=1), return_inverse=True)[1]

    def cross_labels(self, space: Space) -> bool:
        """Whether any unit lies in several labels of the space's atlas."""
        return self._label_areas(space).nnz > self.size


def _named(space: Space) -> np.ndarray:
    """(p,) the labels of a simple space's atlas, numbered from 1; 0 for all that have no name."""
    if space.atlas is None:
        return np.zeros(space.size, int)
    labels = space.atlas.labels
    return (np.unique(labels, return_inverse=True)[1] + 1) * np.isin(labels, list(space.atlas.names))


def _within_labels(graph: Graph, space: Space, kept: np.ndarray) -> tuple[Graph, int]:
    """The graph of a simple space's `kept` elements less the edges between labels, and the units it needs."""
    if space.atlas is None:
        return graph, 0
    labels = _named(space)[kept]
    cut = graph.keeping(labels[graph.sources] == labels[graph.indices])
    return cut, min(UNITS_PER_PIECE * (int(cut.pieces.max()) + 1), graph.size)


def superpixels(
    space: Space, survey: Survey, count: int | None, most: int = 0, *, all_parts: bool = True
) -> Superpixels:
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
    most : int
        The count may rise as far as this, if that is enough to keep within the atlas's labels.
    all_parts : bool
        Whether a side or measure without a usable element is refused, or left out.
    """
    if len(survey.included) != space.size:
        raise InputError(f"The survey has {len(survey.included)} elements, but the space has {space.size}.")
    parts = list(space.parts)
    if not all_parts and survey.included.any():
        parts = [part for part in parts if survey.included[part.slice].any()]
    usable = [survey.included[part.slice] for part in parts]
    for part, kept in zip(parts, usable, strict=True):
        if not kept.any():
            where = f" of {part.name}" if part.name else ""
            raise InputError(f"No element{where} is both finite for everyone and different between people.")
    wholes = [part.space.graph.subgraph(kept) for part, kept in zip(parts, usable, strict=True)]
    cuts = list(map(_within_labels, wholes, [part.space for part in parts], usable, strict=True))
    quotas = np.array([kept.sum() for kept in usable])
    if count is not None and checked_count(count) < quotas.sum():
        areas = np.array([part.space.areas[kept].sum() for part, kept in zip(parts, usable, strict=True)])
        quotas = apportion(count, areas, quotas)
        if (raised := np.maximum(quotas, [need for _, need in cuts])).sum() <= most:
            quotas = raised
    labels = np.full(space.size, -1, dtype=np.int32)
    graphs: list[Graph] = []
    for part, kept, fine, (cut, need), quota in zip(parts, usable, wholes, cuts, quotas, strict=True):
        features = None if survey.features is None else survey.features[part.slice][kept]
        own = patches(cut if need <= quota else fine, quota, features)
        labels[part.slice][kept] = own + sum(graph.size for graph in graphs)
        graphs.append(fine.contract(own))
    return Superpixels(labels, Graph.concatenate(graphs), space.areas)
