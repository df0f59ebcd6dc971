"""What all spaces share, and the space that is nothing but a graph."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from neurosir import formats
from neurosir.errors import InputError
from neurosir.spaces.atlas import Atlas, as_atlas, describe
from neurosir.spaces.graph import Graph

type State = tuple[dict[str, np.ndarray], dict[str, Any]]


@dataclass(frozen=True)
class Part:
    """One side and measure of a space.

    Attributes
    ----------
    name : str
        "" for a lone part, else such as "hemi-L", "thickness" or "hemi-L_thickness".
    hemi : "L", "R" or None
    measure : str or None
    slice : slice
        The part's columns among those of the whole space.
    space : Space
        The simple space that those columns lie on.
    """

    name: str
    hemi: str | None
    measure: str | None
    slice: slice
    space: Space


class Space(ABC):
    """Where images live: p elements (vertices, cells or voxels) with areas and neighbours. Immutable.

    Attributes
    ----------
    areas : (p,) array
        Area or volume of each element, in ``area_unit``.
    included : (p,) bool array
        False where an element is never modelled, as on a medial wall.
    atlas : Atlas or None
    """

    areas: np.ndarray
    included: np.ndarray
    atlas: Atlas | None
    area_unit: str = "cells"
    hemi: str | None = None

    @property
    def size(self) -> int:
        """The number of elements, p."""
        return len(self.areas)

    @cached_property
    def graph(self) -> Graph:
        """The neighbours of all p elements, included or not. Built on first use."""
        return self._build_graph()

    @property
    def parts(self) -> tuple[Part, ...]:
        """The sides and measures, in the order of their columns."""
        return (Part("", self.hemi, None, slice(0, self.size), self),)

    @property
    def measure_names(self) -> list[str]:
        """The measures in the order of their columns; empty if the space has just one, without a name."""
        return list(dict.fromkeys(part.measure for part in self.parts if part.measure))

    @abstractmethod
    def _build_graph(self) -> Graph: ...

    @abstractmethod
    def _geometry(self) -> State:
        """The numeric arrays and JSON settings that define this kind of space."""

    @classmethod
    def _restore(cls, arguments: dict[str, Any]) -> Space:
        """The inverse of `_geometry`, given its entries with ``atlas`` and ``included``."""
        return cls(**arguments)

    def _state(self) -> State:
        arrays, settings = self._geometry()
        arrays["included"] = self.included.astype(np.uint8)
        if self.atlas is not None:
            arrays["atlas"] = self.atlas.labels
            settings["atlas"] = {str(label): name for label, name in self.atlas.names.items()}
        return arrays, {"kind": type(self).__name__, **settings}

    def _set(self, **attributes: Any) -> None:
        """Set attributes during construction. Arrays must be the space's own: they become read-only."""
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        self.__dict__.update(attributes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; make a new one to set {name}.")

    def __deepcopy__(self, memo: dict[int, Any]) -> Space:
        return self

    def __getstate__(self) -> dict[str, Any]:
        # Without what it caches, a space hashes alike before and after a fit, and is small to send.
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, Space):
            return self is other
        (arrays, settings), (other_arrays, other_settings) = self._state(), other._state()
        return (
            settings == other_settings
            and arrays.keys() == other_arrays.keys()
            and all(np.array_equal(values, other_arrays[name]) for name, values in arrays.items())
        )

    def __hash__(self) -> int:
        return hash((type(self).__name__, self.size))


def as_included(source: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A (p,) boolean array from None (all), from true/false values, or a file's labelled elements."""
    size = int(np.prod(shape))
    if source is None:
        return np.ones(size, dtype=bool)
    what = describe(source, "included")
    if isinstance(source, str | PathLike):
        labels, names = formats.read_labels(source, size=size)
        source = np.isin(labels, list(names))
    values = np.asarray(source)
    if values.shape not in (shape, (size,)):
        raise InputError(f"{what} has shape {values.shape}, but the space has {size} elements.")
    if not np.isin(values, (0, 1)).all():
        raise InputError(f"{what} must be true or false (1 or 0) for each element.")
    if not values.any():
        raise InputError(f"{what} leaves out every element.")
    return values.astype(bool).ravel()


class Network(Space):
    """Any graph as a space, for example the regions of a parcellation. It may have no edges.

    Parameters
    ----------
    graph : Graph
        See `Graph.from_edges`.
    atlas : Atlas or (p,) integers, optional
    included : (p,) bool, optional
    """

    _network: Graph

    def __init__(self, graph: Graph, *, atlas: Any = None, included: Any = None) -> None:
        if not isinstance(graph, Graph):
            raise InputError(f"Network takes a Graph (see Graph.from_edges), got {type(graph).__name__}.")
        own = Graph(*(np.array(getattr(graph, field.name)) for field in fields(Graph)))
        self._set(
            _network=own,
            areas=own.areas.copy(),
            included=as_included(included, (own.size,)),
            atlas=as_atlas(atlas, (own.size,)),
        )

    def __repr__(self) -> str:
        return f"Network({self.size} nodes)"

    def _build_graph(self) -> Graph:
        return Graph(**self._geometry()[0])

    def _geometry(self) -> State:
        return {field.name: getattr(self._network, field.name) for field in fields(Graph)}, {}

    @classmethod
    def _restore(cls, arguments: dict[str, Any]) -> Space:
        graph = Graph(*(arguments.pop(field.name) for field in fields(Graph)))
        return cls(graph, **arguments)
