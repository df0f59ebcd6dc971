"""Denoising one map on any graph with T-LoHo (Lee, Luo and Sang 2021)."""

from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from .cohort.contrasts import read_contrasts
from .errors import InputError
from .estimators.base import check_count
from .estimators.inputs import as_seed
from .kernels.jit import record
from .kernels.normal_means import MEANS, sweep_means
from .kernels.spanning import Tree
from .kernels.tallies import allocate_tally
from .kernels.working import Working
from .posterior.draws import inclusion, interval
from .posterior.partitions import minimum_vi
from .priors.base import Arrays, Sampler
from .priors.tloho import TLoHo, own_tree, tree_memory
from .sampling.convergence import Convergence
from .sampling.single import group_elements, run_sampler, warn_unless_converged
from .spaces import Space, Superpixels, patches

FULL_RESOLUTION = 10_000
"""Under "auto", a map with more elements is grouped into this many superpixels."""
STARTING_SIZE = 25
"""Chains start from patches of about this many units."""


@dataclass(frozen=True, eq=False, repr=False)
class Denoised:
    """The posterior of a map of p elements. Those that were left out are NaN, or −1 in the partition.

    Attributes
    ----------
    draws : dict of (T, …) arrays
        `values` (U,) less the baseline, and `sigma`, in the units of the map; `labels` (U,); `n_regions`.
    """

    superpixels: Superpixels
    baseline: float
    draws: Arrays
    convergence: Convergence

    def __repr__(self) -> str:
        size, regions = len(self.superpixels.labels), self.draws["n_regions"].mean()
        return f"Denoised({size} elements, {regions:.1f} regions, noise {self.noise:.3g})"

    @cached_property
    def mean(self) -> np.ndarray:
        """(p,) the denoised map."""
        return self.baseline + self.superpixels.project(
            self.draws["values"].mean(axis=0, dtype=float), np.nan
        )

    @cached_property
    def pip(self) -> np.ndarray:
        """(p,) the larger of the probabilities of lying above and below the baseline."""
        return self.superpixels.project(inclusion(self.draws["values"]), np.nan)

    @cached_property
    def partition(self) -> np.ndarray:
        """(p,) regions with the least expected variation of information, from 1 by falling size."""
        sizes = np.bincount(self.superpixels.labels + 1)[1:]
        return self.superpixels.project(minimum_vi(self.draws["labels"], sizes), -1)

    @property
    def noise(self) -> float:
        """The posterior mean of the noise's standard deviation."""
        return float(self.draws["sigma"].mean())

    @property
    def converged(self) -> bool:
        """Whether the chains met the stopping rule."""
        return self.convergence.converged

    def interval(self, probability: float = 0.95) -> np.ndarray:
        """(p, 2) equal-tailed credible limits."""
        limits = interval(self.draws["values"], probability).T.astype(float)
        return self.baseline + self.superpixels.project(limits, np.nan).T


class MeansSampler(Sampler):
    """One chain. `statistics` (U, 2) are each unit's count and sum; the working response holds the values.

    It starts from a good partition, so it takes no annealing.
    """

    def __init__(
        self, prior: TLoHo, statistics: np.ndarray, tree: Tree, regions: np.ndarray, rng: np.random.Generator
    ) -> None:
        variance, room = prior.global_scale**2, len(regions) + 2
        self.now = record(
            MEANS, n_columns=regions.max() + 1, global_variance=variance, prior_variance=variance
        )
        self.tally = allocate_tally(statistics, regions.astype(np.int32), room, np.empty(0), self.now)
        self.tally.notes[:] = 1
        self.tree, self.means, self.log_likelihood = own_tree(tree), np.zeros(room), 0.0

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        values = working.response
        self.now["noise_shape"] = working.noise_shape + len(values) / 2
        self.now["noise_rate"] = working.noise_rate + values @ values / 2
        self.now["sigma"] = self.now["sigma"] or 0.5
        sweep_means(self.tree, self.tally, self.means, rng)
        self.sigma = self.now["sigma"]

    def predictor(self, rng: np.random.Generator) -> np.ndarray:
        return self.means[self.tally.labels]

    def draw(self) -> dict[str, Any]:
        labels = self.tally.labels
        return {
            "coef": self.means[labels].astype(np.float32),
            "fixed": np.array([self.sigma]),  # the stopping rule watches these
            "labels": labels.astype(np.int16 if len(labels) < 2**15 else np.int32),
            "n_regions": self.now["n_columns"],
        }

    def memory(self) -> dict[str, Any]:
        own = {"labels": self.tally.labels, "variances": self.tally.notes, "means": self.now}
        return own | tree_memory(self.tree)


def denoise(
    values: Any,
    space: Space,
    *,
    prior: TLoHo | None = None,
    baseline: float = 0.0,
    n_superpixels: int | str | None = "auto",
    n_chains: int = 4,
    max_sweeps: int | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 1,
) -> Denoised:
    """Estimate a piecewise constant map from one noisy copy, whose noise is independent and of one size.

    Parameters
    ----------
    values : (p,) array, array in the shape of the grid, image or path
        On two sides, also a pattern with ``{hemi}``, a tuple or a dict. Elements that are NaN are left out.
    space : Space
    prior : TLoHo, optional
    baseline : float
        The value that most of the map is expected to have, and that weak regions shrink towards.
    n_superpixels : "auto", int or None
        "auto" keeps full resolution up to 10,000 elements. None always does, up to 50,000.
    n_chains, max_sweeps, n_jobs, random_state, verbose
        As for `SIRRegressor`.
    """
    prior = TLoHo() if prior is None else prior
    if not isinstance(prior, TLoHo):
        raise InputError(f"denoise takes a neurosir.priors.TLoHo as its prior, but got {prior!r}.")
    if not (isinstance(baseline, Real) and np.isfinite(baseline)):
        raise InputError(f"baseline must be a number, but got {baseline!r}.")
    check_count("n_superpixels", n_superpixels, 1, "auto", None)
    check_count("n_chains", n_chains, 1)
    check_count("max_sweeps", max_sweeps, 10, None)
    maps, included = read_contrasts(values, space)
    if len(maps) > 1:
        raise InputError(f"denoise takes one map, but got {len(maps)}.")
    count = FULL_RESOLUTION if isinstance(n_superpixels, str) else n_superpixels
    layout = group_elements(space, maps, included, count, prior)
    # In units of the map's own spread, so that the weak prior on σ² does not depend on the user's.
    scale = maps[0, included].std()
    outcome, units = (maps[0, included] - baseline) / scale, layout.labels[included]
    statistics = np.column_stack([np.bincount(units), np.bincount(units, outcome)])
    means = statistics[:, 1:] / statistics[:, :1]
    regions = patches(layout.graph, -(-layout.size // STARTING_SIZE), means / 3)
    run = run_sampler(
        partial(MeansSampler, prior, statistics, prior.span(layout.graph, regions), regions),
        outcome,
        np.random.SeedSequence(as_seed(random_state)),
        warmup=prior.warmup,
        max_sweeps=max_sweeps or prior.max_sweeps,
        n_chains=n_chains,
        n_jobs=n_jobs,
        title="denoising" if verbose else None,
    )
    draws = {name: np.concatenate(run.draws[name]) for name in ("coef", "sigma", "labels", "n_regions")}
    draws["values"], draws["sigma"] = draws.pop("coef") * np.float32(scale), draws["sigma"] * scale
    found = run.convergence or run.check()
    warn_unless_converged(found)
    return Denoised(layout, float(baseline), draws, found)
