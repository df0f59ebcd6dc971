"""The soft-thresholded Gaussian process of Kang, Reich and Staicu (2018), on any graph."""

import math
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy import linalg
from scipy.sparse import csgraph

from ..errors import InputError
from ..kernels.jit import record
from ..kernels.regression import Regression
from ..kernels.stgp import Process, evidence, threshold_share, travel
from ..spaces import Graph, patches
from .base import Prior, Start
from .design import Design
from .partition import PartitionPrior
from .scaled import ScaledSampler

USUAL_KNOTS, MOST_KNOTS = 500, 2000
TAPER = 3
"""Kernels end at this many bandwidths."""
DEPENDENCE_SHAPE = 10.0
"""ϑ of the knots' conditional autoregression is Beta(this, 1)."""
TRAJECTORY, MOST_STEPS, ACCEPTANCE = 1.5, 48, 0.75
"""A trajectory's length in prior standard deviations, its cap in leapfrog steps, and the tuning's target."""
TUNING = np.dtype([("dependence", np.float64), ("log_step", np.float64), ("credit", np.int64)])


@dataclass(frozen=True, kw_only=True)
class STGP(PartitionPrior):
    """The map is a smooth Gaussian field of variance 1, soft-thresholded and then scaled.

    Parameters
    ----------
    knots : int, optional
        How many kernels make up the field; fewer give a smoother map. By default there is one for each
        unit, and at most 500. Each connected piece of the space gets at least one.
    threshold : (low, high)
        The threshold is uniform over this range. At 1 a third of the map is non-zero beforehand, and
        at 2 a twentieth. Equal limits fix it.
    """

    name: ClassVar[str] = "stgp"
    warmup: ClassVar[int] = 150
    max_sweeps: ClassVar[int] = 3000
    unit_limit: ClassVar[int] = 20_000
    knots: int | None = None
    threshold: tuple[float, float] = (0.5, 2.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check(
            "knots",
            lambda value: isinstance(value, Integral) and 1 <= int(value) <= MOST_KNOTS,
            f"a whole number from 1 to {MOST_KNOTS}",
        )
        self.check_several(
            "threshold",
            lambda pair: len(pair) == 2 and 0 <= pair[0] <= pair[1] <= 10,
            "(low, high) with 0 ≤ low ≤ high ≤ 10",
        )

    def auto_superpixels(self, n_people: int, n_elements: int) -> int | None:
        return None if n_elements <= USUAL_KNOTS else USUAL_KNOTS

    def _count(self, design: Design) -> int:
        return int(self.knots or min(design.graph.size, USUAL_KNOTS))

    def candidates(self, design: Design) -> list[Prior]:
        return [replace(self, knots=self._count(design))]

    def prepare(self, design: Design) -> Start:
        if (pieces := int(design.graph.pieces.max()) + 1) > MOST_KNOTS:
            raise InputError(
                f"The stgp prior needs a knot in each connected piece of the space, and takes at most "
                f"{MOST_KNOTS}, but this space has {pieces} pieces."
            )
        return partial(ProcessSampler, self, design, Knots(design.graph, self._count(design)))


def knot_kernels(graph: Graph, labels: np.ndarray, knots: Graph) -> np.ndarray:
    """(U, L) tapered Gaussians of the distance along the graph from the middle unit of each patch.

    The bandwidth is the median distance between neighbouring knots.
    """
    offsets = np.sum((graph.positions - knots.positions[labels]) ** 2, axis=1)
    # Rounded, so that ties fall the same way in any unit of length.
    order = np.lexsort((np.round(offsets / (offsets.max() or 1), 9), labels))
    middles = order[np.searchsorted(labels[order], np.arange(knots.size))]
    distances = csgraph.dijkstra(graph.matrix(graph.distances), indices=middles).T
    own = distances[np.arange(graph.size), labels]
    bandwidth = np.median(knots.distances) if len(knots.distances) else own.max() or 1.0
    radii = np.round(distances / bandwidth, 9)
    radii[np.arange(graph.size), labels] = np.minimum(own / bandwidth, TAPER - 1e-9)  # no unit is left bare
    return np.exp(-(radii**2) / 2) * (radii < TAPER)


class Knots:
    """The latent field's basis, which all chains share.

    The knots' weights have covariance (M − ϑA)⁻¹, for adjacency A and numbers of neighbours M. In the
    eigenvectors of M^−½ A M^−½ they are independent, whatever ϑ is.
    """

    def __init__(self, graph: Graph, count: int) -> None:
        labels = patches(graph, count)
        knots = graph.contract(labels)
        roots = np.sqrt(np.maximum(np.diff(knots.indptr), 1))
        adjacency = knots.matrix(np.ones(len(knots.indices))).toarray()
        eigenvalues, vectors = linalg.eigh(adjacency / np.outer(roots, roots))
        self.eigenvalues = eigenvalues.clip(max=1 - 1e-9)
        self.basis = (knot_kernels(graph, labels, knots) / roots @ vectors).astype(np.float32, order="C")
        self.squares = self.basis.astype(float) ** 2

    def scales(self, dependence: float) -> tuple[np.ndarray, np.ndarray]:
        """The spreads (L,) and gains (U,) that give each unit a variance of 1. Gains are near 1 for any ϑ."""
        variances = 1 / (1 - dependence * self.eigenvalues)
        totals = self.squares @ variances
        mean = totals.mean()
        return np.sqrt(variances / mean), np.sqrt(mean / totals)


class ProcessSampler(ScaledSampler):
    """Moves the field and its threshold together, by Hamiltonian Monte Carlo. It starts from the prior."""

    def __init__(self, prior: STGP, design: Design, knots: Knots, rng: np.random.Generator) -> None:
        super().__init__(prior, design)
        self.knots, count = knots, len(knots.eigenvalues)
        self.tuning = record(TUNING, dependence=DEPENDENCE_SHAPE / (DEPENDENCE_SHAPE + 1), log_step=-0.5)
        low, high = prior.threshold
        self.process = Process(
            knots.basis,
            *knots.scales(self.tuning["dependence"]),
            position=np.zeros(count + 1),
            shape=self.shape,
            lowest=low,
            width=high - low,
            path=np.zeros((3, count + 1)),
            knots=np.zeros(count, np.float32),
            pulls=np.zeros_like(self.shape),
            people=np.zeros((2, len(design.fixed))),
        )

    def reshape(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        if (
            not self.process.position.any()
        ):  # not on construction, which must not use up a resumed chain's rng
            self.process.position[:-1] = rng.standard_normal(len(self.process.spreads))
        fixed = slice(self.n_fixed)
        weighted = regression.columns[fixed].astype(float) * regression.weights
        covariates = np.ascontiguousarray(np.linalg.solve(np.tril(regression.factor[fixed, fixed]), weighted))
        size = math.exp(self.tuning["log_step"] - rng.random()) / math.sqrt(
            self.now["heat"] * len(weighted.T)
        )
        steps = min(math.ceil(TRAJECTORY / size), MOST_STEPS)
        chance, likelihood = travel(self.process, regression, covariates, size, steps, rng)
        self._tune(chance, settling)
        self._update_dependence(regression, covariates, likelihood, rng)

    def _tune(self, chance: float, settling: bool) -> None:
        """Adapt the step while settling, and for as long again, which is the rest of the warm-up."""
        tuning = self.tuning
        tuning["credit"] = tuning["credit"] + 1 if settling else max(tuning["credit"] - 1, 0)
        if tuning["credit"]:
            tuning["log_step"] += (0.6 if settling else 0.15) * (chance - ACCEPTANCE)

    def _update_dependence(
        self, regression: Regression, covariates: np.ndarray, likelihood: float, rng: np.random.Generator
    ) -> None:
        """Propose ϑ from its prior, holding the knots' weights still so that the map barely changes."""
        process, dependence = self.process, rng.beta(DEPENDENCE_SHAPE, 1)
        spreads, gains = self.knots.scales(dependence)
        ratios = np.append(process.spreads / spreads, 1)
        moved = process._replace(
            spreads=spreads, gains=gains, position=process.position * ratios, shape=np.empty_like(gains)
        )
        gain = (
            np.log(ratios).sum() + (process.position @ process.position - moved.position @ moved.position) / 2
        )
        if -rng.standard_exponential() < gain + evidence(moved, regression, covariates) - likelihood:
            self.tuning["dependence"] = dependence
            for name in ("spreads", "gains", "position", "shape"):
                getattr(process, name)[:] = getattr(moved, name)

    def draw(self) -> dict[str, Any]:
        threshold = self.process.lowest + self.process.width * threshold_share(self.process)
        return super().draw() | {"threshold": threshold, "dependence": self.tuning["dependence"]}

    def memory(self) -> dict[str, Any]:
        field = {name: getattr(self.process, name) for name in ("spreads", "gains", "position")}
        return super().memory() | field | {"tuning": self.tuning}
