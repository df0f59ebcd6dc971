"""The overfitted spatial mixture, with prior parallel tempering (van Havre et al. 2015)."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csgraph
from scipy.special import gammaln

from ..errors import InputError
from ..estimators.base import check_count
from ..kernels.jit import record
from ..kernels.mixture import refresh_mixture
from ..kernels.overfitted import COLOURING, Colouring, sweep_classes
from ..kernels.working import Working
from ..priors.base import Start
from ..spaces import Graph
from .classes import MixtureSampler, Wishart, kmeans, smoothed

MOST_CLASSES = 100
PASSES = 3
SUBTREE_LIMIT = 5.0
FIRST_RATE = 0.01
HIGHEST_RATE = 1e3
"""At this root rate, per mean area and mean edge weight, units are all but independent."""


@dataclass(frozen=True, kw_only=True)
class Overfitted:
    """More classes than the image needs, with Dirichlet weights so sparse that the spare ones empty.

    Each unit copies the class of a neighbour or, at a rate that is learned, draws one from the weights.

    Parameters
    ----------
    classes : int
        The most classes that may be filled.
    sparsity : float
        The Dirichlet parameter α. Spare classes empty if it is small (Rousseau and Mengersen 2011).
    ladder : tuple of float
        Larger values of α. Each chain has one more replica at each, and neighbours offer to swap states.
    """

    name: ClassVar[str] = "overfitted"
    warmup: ClassVar[int] = 150
    unit_limit: ClassVar[int] = 10_000_000
    classes: int = 10
    sparsity: float = 0.01
    ladder: tuple[float, ...] = (0.1,)

    def __post_init__(self) -> None:
        check_count("Overfitted(classes=...)", self.classes, 1)
        if self.classes > MOST_CLASSES:
            raise InputError(
                f"Overfitted(classes=...) must be at most {MOST_CLASSES}, but got {self.classes}."
            )
        rungs = (self.sparsity, *self.ladder) if isinstance(self.ladder, tuple | list) else (None,)
        if not all(isinstance(rung, Real) and 0 < float(rung) < np.inf for rung in rungs) or any(
            np.diff(rungs) <= 0
        ):
            raise InputError(
                "Overfitted needs a positive sparsity and a ladder that rises from it, "
                f"but got {self.sparsity!r} and {self.ladder!r}."
            )

    def prepare(self, wishart: Wishart, features: np.ndarray, graph: Graph) -> Start:
        """A function that starts a chain on whitened `features` (U, d)."""
        labels = kmeans(smoothed(features, graph), self.classes)
        return partial(
            OverfittedSampler, self, wishart, features, tables(graph), labels, count_islands(graph, labels)
        )


def tables(graph: Graph) -> Colouring:
    """The kernels' tables for a graph, free of its units; `colouring` adds the scratch."""
    weights = graph.weights / graph.weights.mean() if len(graph.indices) else graph.weights
    running = np.concatenate([[0], np.cumsum(weights)])
    before = running[graph.indptr]
    cumulative = running[1:] - np.repeat(before[:-1], np.diff(graph.indptr))
    own = (graph.indptr, graph.indices, cumulative, np.diff(before), graph.areas / graph.areas.mean())
    return Colouring._make([*map(np.array, own), np.zeros(graph.size, np.int32), *[None] * 6])


def count_islands(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """The connected pieces of each class, which is the fewest trees that it can have."""
    inside = graph.matrix((labels[graph.sources] == labels[graph.indices]).astype(float)).copy()
    inside.eliminate_zeros()
    islands = csgraph.connected_components(inside, directed=False)[1]
    return np.bincount(labels[np.unique(islands, return_index=True)[1]])


def colouring(
    shared: Colouring, islands: np.ndarray, classes: int, sparsity: float, rate: float
) -> Colouring:
    """The state of one replica, which starts with one tree on each island."""
    size = len(shared.areas)
    now = record(COLOURING, sparsity=sparsity, lowest_rate=0.5 / size, highest_rate=HIGHEST_RATE)
    now.root_rate, now.subtree_limit = np.clip(rate, now.lowest_rate, HIGHEST_RATE), SUBTREE_LIMIT
    return shared._replace(
        parents=np.zeros(size, np.int32),
        marks=np.zeros(size, np.int64),
        block=np.zeros(size + 1, np.int32),
        roots=np.pad(islands, (0, classes - len(islands))).astype(np.int64),
        scores=np.zeros(classes),
        now=now,
    )


def log_prior(roots: np.ndarray, sparsity: float) -> float:
    """The Dirichlet-multinomial probability of the trees' classes, given how many (K,) each class has."""
    total = len(roots) * sparsity
    return float(
        np.sum(gammaln(roots + sparsity) - gammaln(sparsity)) + gammaln(total) - gammaln(total + roots.sum())
    )


class OverfittedSampler(MixtureSampler):
    """A replica for each α. They swap their values of α, and `order` lists them from the sparsest up."""

    def __init__(
        self,
        prior: Overfitted,
        wishart: Wishart,
        features: np.ndarray,
        shared: Colouring,
        labels: np.ndarray,
        islands: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        rungs = (prior.sparsity, *prior.ladder)
        self.states = [colouring(shared, islands, prior.classes, rung, FIRST_RATE) for rung in rungs]
        self.tally = wishart.tally(features, labels, prior.classes + 1)
        self.tally.now["n_columns"] = prior.classes
        self.labels = np.tile(labels, (len(rungs), 1))
        self.order, self.swapped = np.arange(len(rungs)), np.zeros(len(prior.ladder), bool)

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        for replica, state in enumerate(self.states):
            self._load(replica)
            sweep_classes(state, self.tally, PASSES, settling, rng)
        for rung in range(len(self.swapped)):
            self.swapped[rung] = self._swap(rung, rng)
        self._load(self.order[0])

    def _load(self, replica: int) -> None:
        self.tally = self.tally._replace(labels=self.labels[replica])
        refresh_mixture(self.tally)

    def _swap(self, rung: int, rng: np.random.Generator) -> bool:
        """The replicas share their likelihood, so only the prior of the trees' classes decides."""
        low, high = (self.states[replica] for replica in self.order[rung : rung + 2])
        sparse, dense = low.now["sparsity"], high.now["sparsity"]
        gain = log_prior(low.roots, dense) + log_prior(high.roots, sparse)
        if -rng.standard_exponential() >= gain - log_prior(low.roots, sparse) - log_prior(high.roots, dense):
            return False
        low.now["sparsity"], high.now["sparsity"] = dense, sparse
        self.order[[rung, rung + 1]] = self.order[[rung + 1, rung]]
        return True

    def draw(self) -> dict[str, Any]:
        rate = self.states[self.order[0]].now["root_rate"]
        return super().draw() | {"root_rate": rate, "swapped": self.swapped.copy()}

    def memory(self) -> dict[str, Any]:
        own: dict[str, Any] = {"labels": self.labels, "order": self.order}
        for k, state in enumerate(self.states):
            own |= {f"roots{k}": state.roots, f"colouring{k}": state.now}
        return own
