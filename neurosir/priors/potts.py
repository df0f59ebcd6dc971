"""The Potts-Gibbs priors of Teo (2023): a Potts term for smoothness times a Gibbs-type partition prior."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

from ..errors import InputError
from ..kernels.regression import Regression
from ..kernels.swendsen_wang import Potts, sweep_potts
from .base import Prior, Start
from .clustering import ClusteringPrior, starting_clusters
from .design import Design
from .epa import EPA, Scout
from .partition import PartitionSampler

type Setting = float | Any
"""A number, or None until `candidates` fills it in, which it does before any use."""
type Regimes = list[dict[str, float]]

GUESSED_CLUSTERS = 5
BOND_STRENGTHS = (0.35, 0.7)
"""Coupling × κ at which bonds are about to span a cluster, with six and with four neighbours."""


@dataclass(frozen=True, kw_only=True)
class PottsGibbs(ClusteringPrior):
    """What the Potts-Gibbs priors share. A setting left as None is chosen from the data.

    Parameters
    ----------
    coupling : float
        The log prior gain when two neighbours with a border of average length share a cluster.
    bond_scales : tuple of float
        κ of the generalised Swendsen-Wang sampler; each sweep runs through them all. 0 moves single
        units, and 1 with a `bond_decay` of 0 is the classical sampler. They follow the coupling by default.
    bond_decay : float
        How fast bonds weaken between units whose marginal effects differ, per root-mean-square difference.
    """

    coupling: Setting = None
    bond_scales: tuple[float, ...] | None = None
    bond_decay: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("coupling", lambda value: value >= 0, "0 or more")
        self.check("bond_decay", lambda value: value >= 0, "0 or more")
        self.check_several("bond_scales", lambda scales: min(scales) >= 0, "numbers from 0 up")

    @abstractmethod
    def regimes(self, size: int, suppression: float) -> Regimes:
        """The Gibbs settings that go with the thesis's coupling, with a strong one, and with a faint one.

        Those of the thesis (section 5.4.1) make up for a coupling that thins the clusters by `suppression`.
        """

    @abstractmethod
    def log_count_weights(self, size: int) -> np.ndarray:
        """log V(M) for M = 1 to `size`, up to a constant."""

    @abstractmethod
    def log_size_weights(self, sizes: np.ndarray) -> np.ndarray:
        """log W for clusters of these sizes."""

    def candidates(self, design: Design) -> list[Prior]:
        """The thesis's range, a strong coupling for a few crisp regions, and a faint one for many."""
        size = max(design.graph.size, 3)
        degree = max(len(design.graph.indices) / size, 2)
        usual = np.log(size) / 7
        thesis, strong, faint = self.regimes(size, np.exp(4 * usual))
        options = [(usual, thesis), (7 / degree, strong), (min(40 / size, 1) / degree, faint)]
        rounded = [{k: float(f"{v:.2g}") for k, v in (rest | {"coupling": c}).items()} for c, rest in options]
        return [
            each if each.bond_scales else replace(each, bond_scales=bond_scales(each.coupling))
            for each in self.filled(rounded)
        ]

    def prepare(self, design: Design) -> Start:
        """Open settings are taken from the thesis's range."""
        if (prior := self.candidates(design)[0]) != self:
            return prior.prepare(design)
        graph = design.graph
        slopes = (
            design.outcome @ design.units / np.maximum(np.sum(design.units**2, axis=0) / design.areas, 1e-300)
        )
        gaps = np.abs(np.repeat(slopes, np.diff(graph.indptr)) - slopes[graph.indices])
        edges = max(len(gaps), 1)
        tables = Potts(
            np.array(graph.indptr),
            np.array(graph.indices),
            self.coupling * graph.borders * edges / (graph.borders.sum() or 1),
            np.exp(-self.bond_decay * gaps / (np.sqrt(gaps @ gaps / edges) or 1)),
            np.concatenate([[-np.inf], self.log_count_weights(graph.size), [-np.inf]]),
            np.concatenate([[0.0], self.log_size_weights(np.arange(1, graph.size + 1))]),
            *[np.empty(0)] * 3,
        )
        allowed = int(np.isfinite(tables.log_count_weights).sum())
        scout = Scout(graph, allowed) if graph.size <= EPA.unit_limit else None
        return partial(PottsSampler, self, design, tables, starting_clusters(graph, allowed), scout)


def bond_scales(coupling: float) -> tuple[float, ...]:
    """κ for single units, middling blocks and the classical sampler. A faint coupling needs no bonds."""
    if coupling < BOND_STRENGTHS[0] / 2:
        return (0.0,)
    return tuple(sorted({0.0, 1.0, *(round(strength / coupling, 2) for strength in BOND_STRENGTHS)}))


@dataclass(frozen=True, kw_only=True)
class PottsPY(PottsGibbs):
    """Potts times the Pitman-Yor process, with its `concentration` α and `discount` δ."""

    name: ClassVar[str] = "potts-py"
    concentration: Setting = None
    discount: Setting = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("discount", lambda value: 0 <= value < 1, "from 0 to below 1")
        self.check("concentration", lambda value: value > -(self.discount or 0), "above −discount")

    def regimes(self, size: int, suppression: float) -> Regimes:
        usual = GUESSED_CLUSTERS * suppression / np.log(size)
        pairs = [(usual / 2, 0.25), (1.0, 0.1), (15.0, 0.2)]
        return [{"concentration": concentration, "discount": discount} for concentration, discount in pairs]

    def log_count_weights(self, size: int) -> np.ndarray:
        return np.concatenate(
            [[0.0], np.cumsum(np.log(self.concentration + self.discount * np.arange(1, size)))]
        )

    def log_size_weights(self, sizes: np.ndarray) -> np.ndarray:
        return gammaln(sizes - self.discount) - gammaln(1 - self.discount)


@dataclass(frozen=True, kw_only=True)
class PottsDP(PottsGibbs):
    """Potts times the Dirichlet process, with its `concentration` α."""

    name: ClassVar[str] = "potts-dp"
    concentration: Setting = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("concentration", lambda value: value > 0, "positive")

    def regimes(self, size: int, suppression: float) -> Regimes:
        return [
            {"concentration": value} for value in (GUESSED_CLUSTERS * suppression / np.log(size), 1.0, 20.0)
        ]

    def log_count_weights(self, size: int) -> np.ndarray:
        return np.arange(size) * np.log(self.concentration)

    def log_size_weights(self, sizes: np.ndarray) -> np.ndarray:
        return gammaln(sizes)


@dataclass(frozen=True, kw_only=True)
class PottsMFM(PottsGibbs):
    """Potts times a mixture of finite mixtures.

    Parameters
    ----------
    components : float
        The prior mean of the number of components L.
    distribution : "poisson", "geometric" or "uniform"
        L − 1 is Poisson, L is geometric, or L is uniform from 1 to 2 × components − 1.
    evenness : float
        The Dirichlet parameter γ; larger values favour clusters of equal size.
    """

    name: ClassVar[str] = "potts-mfm"
    unit_limit: ClassVar[int] = 5000
    """The series for V(M) cost the square of this."""
    components: Setting = None
    distribution: str = "poisson"
    evenness: Setting = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("components", lambda value: 1 < value <= 1000, "above 1 and at most 1000")
        self.check("evenness", lambda value: value > 0, "positive")
        if self.distribution not in ("poisson", "geometric", "uniform"):
            raise InputError(
                f"PottsMFM(distribution=...) must be poisson, geometric or uniform, "
                f"but got {self.distribution!r}."
            )

    def regimes(self, size: int, suppression: float) -> Regimes:
        pairs = [(min(GUESSED_CLUSTERS * suppression / 2, 100), 10.0), (4.0, 10.0), (30.0, 10.0)]
        return [{"components": components, "evenness": evenness} for components, evenness in pairs]

    def log_count_weights(self, size: int) -> np.ndarray:
        law = {
            "poisson": stats.poisson(self.components - 1, loc=1),
            "geometric": stats.geom(1 / self.components),
            "uniform": stats.randint(1, round(2 * self.components)),
        }[self.distribution]
        totals = np.arange(1, 2 * size + int(40 * self.components))
        log_factorials = gammaln(np.arange(1, len(totals) + 2))
        terms = law.logpmf(totals) + log_factorials[1:] + gammaln(self.evenness * totals)
        terms -= gammaln(self.evenness * totals + size)
        return np.array([logsumexp(terms[m:] - log_factorials[: len(terms) - m]) for m in range(size)])

    def log_size_weights(self, sizes: np.ndarray) -> np.ndarray:
        return gammaln(sizes + self.evenness) - gammaln(self.evenness)


class PottsSampler(PartitionSampler):
    """While it settles a scout moves for it: a strong coupling would let no new region grow."""

    def __init__(
        self,
        prior: PottsGibbs,
        design: Design,
        tables: Potts,
        regions: np.ndarray,
        scout: Scout | None,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(prior, design, regions)
        blocks, members, starts = (np.zeros(len(regions) + extra, np.int32) for extra in (0, 0, 1))
        self.potts = tables._replace(blocks=blocks, members=members, starts=starts)
        self.bond_scales, self.scout = np.array(prior.bond_scales, float), scout

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        if settling and self.scout:
            self.scout.move(regression, rng)
        else:
            sweep_potts(self.potts, regression, self.bond_scales, rng)
