"""The Ewens-Pitman attraction prior (Dahl, Day and Tsai 2017), as Teo (2023) uses it on images."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..kernels import epa_attraction as attraction
from ..kernels.epa import sweep_branches, sweep_units
from ..kernels.jit import record
from ..kernels.regression import Regression
from ..spaces import Graph
from .base import Arrays, Prior, Start
from .clustering import ClusteringPrior, starting_clusters
from .design import Design
from .partition import PartitionSampler

LEARNED = "learned"
STARTS = {"concentration": 1.0, "discount": 0.1, "temperature": 3.0}
SCOUT_TEMPERATURE = 4.0
SHUFFLED_SHARE = 0.3
"""The share of the units that take a new place in the order in a full sweep."""
FULL_SWEEP_UNITS = 100
"""Every sweep moves branches. With more units than this, only a share of the sweeps do the rest."""


@dataclass(frozen=True, kw_only=True)
class EPA(ClusteringPrior):
    """Units arrive in turn, and join clusters in proportion to their similarity exp(−τ × distance).

    A setting left as None is chosen from the data: learned, or fixed so as to give many small clusters.

    Parameters
    ----------
    concentration : float or "learned"
        α > 0. Learned, it has an exponential prior with mean 1.
    discount : float or "learned"
        0 ≤ δ < 1. Learned, it is beta(1, 4).
    temperature : float or "learned"
        τ ≥ 0, per mean distance between neighbours. Learned, it is gamma(4, 1).
    permutation : "learned", "fixed" or tuple of int
        The order of arrival: uniform over all orders, the order of the superpixels, or the one given.
    distance : "straight" or "path"
        Between centres, or along the graph, which suits a tightly folded surface. A graph without
        positions always uses paths. Units in different pieces are as far apart as any two in one.
    """

    name: ClassVar[str] = "epa"
    count_factors: ClassVar[tuple[float, ...]] = (3.5, 9.0, 22.0)
    cluster_cost: ClassVar[float] = 2.0
    """Many small clusters can predict as well as a few true ones, and the few should then win."""
    unit_limit: ClassVar[int] = 3000
    concentration: float | str | None = None
    discount: float | str | None = None
    temperature: float | str | None = None
    permutation: str | tuple[int, ...] = LEARNED
    distance: str = "straight"

    def __post_init__(self) -> None:
        super().__post_init__()
        for setting, allowed, description in [
            ("concentration", lambda value: value > 0, "positive"),
            ("discount", lambda value: 0 <= value < 1, "from 0 to below 1"),
            ("temperature", lambda value: value >= 0, "0 or more"),
        ]:
            if getattr(self, setting) != LEARNED:
                self.check(setting, allowed, f'{description}, or "learned"')
        if self.distance not in ("straight", "path"):
            raise InputError(f"EPA(distance=...) must be straight or path, but got {self.distance!r}.")
        if not (isinstance(self.permutation, str) and self.permutation in (LEARNED, "fixed")):
            object.__setattr__(self, "permutation", _checked_order(self.permutation))

    def candidates(self, design: Design) -> list[Prior]:
        many = {"concentration": 12.0, "discount": 0.0, "temperature": 4.0}
        return [*self.filled([dict.fromkeys(STARTS, LEARNED), many])]

    def prepare(self, design: Design) -> Start:
        """Open settings are learned."""
        size, given = design.graph.size, self.permutation
        order = np.arange(size) if isinstance(given, str) else np.array(given)
        if len(order) != size:
            raise InputError(f"EPA's permutation has {len(order)} entries, but there are {size} superpixels.")
        distances = unit_distances(design.graph, self.distance == "straight")
        prior = cast(EPA, self.candidates(design)[0])
        return partial(EPASampler, prior, design, distances, order, starting_clusters(design.graph))


def _checked_order(given: Any) -> tuple[int, ...]:
    order: list[Any] = list(given) if np.iterable(given) else [None]
    if not all(isinstance(unit, Integral) for unit in order) or sorted(order) != list(range(len(order))):
        raise InputError(
            'EPA(permutation=...) must be "learned", "fixed" or each superpixel\'s number, from 0, once; '
            f"but got {given!r:.80}."
        )
    return tuple(map(int, order))


def unit_distances(graph: Graph, straight: bool) -> np.ndarray:
    """(U, U) distances, in units of the mean distance between neighbours."""
    if straight and graph.positions.size:
        distances = cdist(graph.positions, graph.positions)
    else:
        distances = csgraph.dijkstra(graph.matrix(graph.distances))
    apart = graph.pieces[:, None] != graph.pieces
    distances[apart] = distances[~apart].max()
    spacing = distances[graph.sources, graph.indices].mean() if len(graph.indices) else 0
    return distances / (spacing or 1)


def furnish(
    distances: np.ndarray, similarities: np.ndarray, order: np.ndarray, **values: float
) -> attraction.Attraction:
    """One chain's state; `values` are α, δ and τ."""
    size = len(order)
    return attraction.Attraction(
        distances=distances,
        similarities=similarities,
        order=order.astype(np.int32),
        sums=np.zeros((2, size)),
        peaks=np.zeros((2, size)),
        scores=np.zeros(size + 1),
        links=np.zeros((3, size), np.int32),
        now=record(attraction.ATTRACTION, **values),
    )


class Scout:
    """Finds a start for another prior by moving branches of random trees, which splits and merges freely.

    It is no sampler of any posterior, and is only for the warm-up. It opens at most `most` clusters.
    """

    def __init__(self, graph: Graph, most: int) -> None:
        self.distances = unit_distances(graph, straight=True)
        self.similarities = np.exp(-np.minimum(SCOUT_TEMPERATURE * self.distances, attraction.DEEPEST_DECAY))
        # α + δM is exactly 0 at the limit, because δ is a power of two.
        self.discount = -(0.5 ** most.bit_length())
        self.concentration = -self.discount * most

    def move(self, regression: Regression, rng: np.random.Generator) -> None:
        order = rng.permutation(len(self.distances))
        values = {"concentration": self.concentration, "discount": self.discount}
        sweep_branches(furnish(self.distances, self.similarities, order, **values), regression, rng)


class EPASampler(PartitionSampler):
    def __init__(
        self,
        prior: EPA,
        design: Design,
        distances: np.ndarray,
        order: np.ndarray,
        regions: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(prior, design, regions)
        size = len(order)
        self.learned = [name for name in STARTS if getattr(prior, name) == LEARNED]
        self.shuffles = max(3, round(SHUFFLED_SHARE * size)) if prior.permutation == LEARNED else 0
        values = {name: STARTS[name] if name in self.learned else getattr(prior, name) for name in STARTS}
        order = rng.permutation(order) if self.shuffles else order
        self.epa = furnish(distances, np.empty((size, size)), order, **values)
        attraction.fill_similarities(self.epa)

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        epa, learned = self.epa, self.learned
        if settling and self.shuffles:
            rng.shuffle(epa.order)  # as a scout does: an order that adapts to a poor partition would hold it
        sweep_branches(epa, regression, rng)
        if settling or rng.random() > max(FULL_SWEEP_UNITS / len(self.labels), 0.2):
            return
        if self.shuffles:
            attraction.shuffle_order(epa, self.labels, self.shuffles, rng)
        sweep_units(epa, regression, rng)
        if "concentration" in learned or "discount" in learned:
            attraction.learn_openings(epa, "concentration" in learned, "discount" in learned, rng)
        if "temperature" in learned and attraction.learn_temperature(epa, self.labels, rng):
            attraction.fill_similarities(epa)

    def draw(self) -> dict[str, Any]:
        return super().draw() | {name: self.epa.now[name] for name in self.learned}

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"order": self.epa.order, "attraction": self.epa.now}

    def restore(self, saved: Arrays) -> None:
        super().restore(saved)
        attraction.fill_similarities(self.epa)
