"""The Potts-Gibbs priors of Teo (2023): a Potts term for smoothness times a Gibbs-type partition prior."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

from ..errors import InputError
from ..kernels.regression import Regression
from ..kernels.swendsen_wang import Potts, sweep_potts
from ..spaces import patches
from .base import Start
from .design import Design
from .partition import PartitionPrior, PartitionSampler

STARTING_CLUSTERS = 12


@dataclass(frozen=True, kw_only=True)
class PottsGibbs(PartitionPrior):
    """What the Potts-Gibbs priors share.

    Parameters
    ----------
    coupling : float
        The log prior gain when two neighbours with a border of average length share a cluster.
    bond_scales : tuple of float
        κ of the generalised Swendsen-Wang sampler; each sweep runs through them all. 0 moves single
        units, and 1 with a `bond_decay` of 0 is the classical sampler.
    bond_decay : float
        How fast bonds weaken between units whose marginal effects differ, per root-mean-square difference.
    """

    warmup: ClassVar[int] = 300
    coupling: float = 1.0
    bond_scales: tuple[float, ...] = (0.0, 0.5, 1.0, 2.0)
    bond_decay: float = 0.5

    def __post_init__(self) -> None:
        self.check("coupling", lambda value: value >= 0, "0 or more")
        self.check("bond_decay", lambda value: value >= 0, "0 or more")

    @abstractmethod
    def log_count_weights(self, size: int) -> np.ndarray:
        """log V(M) for M = 1 to `size`, up to a constant."""

    @abstractmethod
    def log_size_weights(self, sizes: np.ndarray) -> np.ndarray:
        """log W for clusters of these sizes."""

    def auto_superpixels(self, n_people: int, n_elements: int) -> int | None:
        return None if n_elements <= n_people / 2 else max(20, n_people // 4)

    def prepare(self, design: Design) -> Start:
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
        return partial(
            PottsSampler, self, design, tables, patches(graph, min(STARTING_CLUSTERS, allowed)) % allowed
        )


@dataclass(frozen=True, kw_only=True)
class PottsPY(PottsGibbs):
    """Potts times the Pitman-Yor process, with its `concentration` α and `discount` δ."""

    name: ClassVar[str] = "potts-py"
    concentration: float = 1.0
    discount: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("discount", lambda value: 0 <= value < 1, "from 0 to below 1")
        self.check("concentration", lambda value: value > -self.discount, "above −discount")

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
    concentration: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("concentration", lambda value: value > 0, "positive")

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
    components: float = 5.0
    distribution: str = "poisson"
    evenness: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("components", lambda value: 1 < value <= 1000, "above 1 and at most 1000")
        self.check("evenness", lambda value: value > 0, "positive")
        if self.distribution not in ("poisson", "geometric", "uniform"):
            raise InputError(
                f"PottsMFM(distribution=...) must be poisson, geometric or uniform, but got {self.distribution!r}."
            )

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
    def __init__(
        self, prior: PottsGibbs, design: Design, tables: Potts, regions: np.ndarray, rng: np.random.Generator
    ) -> None:
        super().__init__(prior, design, regions)
        blocks, members, starts = (np.zeros(len(regions) + extra, np.int32) for extra in (0, 0, 1))
        self.potts = tables._replace(blocks=blocks, members=members, starts=starts)
        self.bond_scales = np.array(prior.bond_scales, float)

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_potts(self.potts, regression, self.bond_scales, rng)
