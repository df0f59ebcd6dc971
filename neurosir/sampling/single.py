"""Sampling one image rather than a cohort, as denoising and segmentation do."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..families import Gaussian
from ..priors.base import Start
from ..spaces import Space, Superpixels, Survey, superpixels
from .chain import Model
from .convergence import MAX_RHAT, MIN_ESS, Convergence
from .progress import progress_bar
from .run import Run, run_chains

STRIDE = 100
NOISE = Gaussian(noise_shape=1.0, noise_rate=1e-6)
"""The prior on σ², for a map whose variance is 1. It is proper, so a map without noise has a posterior."""
FEATURE_SCALE = 3.0
"""Superpixels take features on the scale of correlations, so standard scores are divided by this."""


def group_elements(
    space: Space, values: np.ndarray, included: np.ndarray, count: int | None, prior: Any
) -> Superpixels:
    """Superpixels whose borders follow the maps (d, p). A `count` of None keeps every included element."""
    if (size := min(count or math.inf, int(included.sum()))) > prior.unit_limit:
        raise InputError(
            f"The {prior.name} prior takes at most {prior.unit_limit:,} units, but this would be {size:,}. "
            "Lower n_superpixels."
        )
    if size == included.sum():
        return Superpixels.from_labels(space, np.where(included, np.cumsum(included) - 1, -1))
    kept = values[:, included]
    spread = np.where(np.ptp(kept, axis=1) > 0, kept.std(axis=1), 1) * FEATURE_SCALE
    features = np.where(included, values - kept.mean(axis=1, keepdims=True), 0).T / spread
    return superpixels(
        space, Survey(len(values), values.mean(axis=0), values.var(axis=0), included, features), count
    )


def run_sampler(
    start: Start,
    outcome: np.ndarray,
    seed: np.random.SeedSequence,
    *,
    warmup: int,
    max_sweeps: int,
    n_chains: int,
    n_jobs: int | None,
    title: str | None,
) -> Run:
    """Run chains of a sampler that holds its own data, with a progress bar if there is a `title`."""
    model = Model(start, NOISE, outcome, min(warmup, max_sweeps // 2), cap=max_sweeps)
    with threadpool_limits(1), progress_bar(title or "", title is not None) as show:
        run = Run.begin(model, seed, n_chains)
        return run_chains(model, run, stride=STRIDE, n_jobs=n_jobs, report=show)


def warn_unless_converged(found: Convergence) -> None:
    """Tell whoever called the public function that its chains stopped short of the rule."""
    if not found.converged:
        message = (
            f"The chains had not converged when they stopped: R-hat is {found.rhat:.2f} (the rule is "
            f"{MAX_RHAT}) and the effective sample size is {found.ess:.0f} ({MIN_ESS}). Raise max_sweeps."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
