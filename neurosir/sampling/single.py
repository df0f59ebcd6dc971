"""Reading and sampling one image rather than a cohort, as denoising and segmentation do."""

import math
import os
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ..cohort import as_images
from ..cohort.messages import some
from ..cohort.patterns import fill_side, has_side
from ..errors import InputError
from ..families import Gaussian
from ..priors.base import Start
from ..spaces import Grid, Space, Superpixels, Survey, Volume, superpixels
from .chain import Model
from .convergence import MAX_RHAT, MIN_ESS, Convergence
from .progress import progress_bar
from .run import Run, run_chains

STRIDE = 100
NOISE = Gaussian(noise_shape=1.0, noise_rate=1e-6)
"""The prior on σ², for a map whose variance is 1. It is proper, so a map without noise has a posterior."""
FEATURE_SCALE = 3.0
"""Superpixels take features on the scale of correlations, so standard scores are divided by this."""
CONTINUOUS, FILLED, STANDS_OUT, FAR = 30, 0.01, 10, 30
"""Among so many distinct values, one looks like a code if it fills this share of the map and is so many
times as common as the next, or lies so many times the usual range outside it."""


def read_contrasts(source: Any, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Maps (d, p) from one map or several, and the elements (p,) that the space and every map include."""
    if not isinstance(space, Space):
        raise InputError(f"space must be a Grid, Surface, Volume, Network or Joined, but got {space!r}.")
    if len({part.measure for part in space.parts}) > 1:
        raise InputError(
            "The space joins several measures. Pass the space of one, and each measure as a map."
        )
    if len(space.parts) > 1:
        source = _by_side(source, space)
    if not isinstance(source, str | os.PathLike) and _is_one_map(source, space):
        source = np.asanyarray(source)[None]
    values = np.asarray(as_images(source, space), dtype=float)
    included = space.included & ~np.isnan(values).any(axis=0)
    if infinite := int(np.isinf(values[:, included]).any(axis=0).sum()):
        raise InputError(f"{infinite} elements have an infinite value. Set them to NaN to leave them out.")
    if not included.any() or not np.ptp(values[:, included], axis=1).any():
        raise InputError("No map varies over the space: every element is NaN or has the same value.")
    for k, own in enumerate(values[:, included]):
        if found := _fill_value(own):
            which = f"map {k + 1}" if len(values) > 1 else "the map"
            warnings.warn(f"In {which}, {found}. If that stands for no data, set it to NaN.", stacklevel=3)
    return values, included


def _by_side(source: Any, space: Space) -> Any:
    """Maps on a joined space, in which each that is given side by side has become one row."""
    sides = [part.hemi or part.name for part in space.parts]

    def row(one: Any) -> Any:
        if isinstance(one, str | os.PathLike) and has_side(str(one)):
            return tuple(fill_side(str(one), side) for side in sides)
        if isinstance(one, dict):
            if set(one) != set(sides):
                raise InputError(f"The space has the sides {some(sides)}, but a map has {some(one)}.")
            one = tuple(one[side] for side in sides)
        if isinstance(one, tuple) and [np.shape(x) for x in one] == [(x.space.size,) for x in space.parts]:
            return np.ma.concatenate(one)
        return one

    if not isinstance(source, list):
        source = row(source)
        return [source] if isinstance(source, tuple) and len(source) == len(sides) else source
    return list(map(row, source))


def _fill_value(values: np.ndarray) -> str | None:
    """What suggests that a map (p,) has a code for missing data, which would be fitted like any value."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < CONTINUOUS:
        return None
    second, most = np.argsort(counts)[-2:]
    if counts[most] > max(FILLED * len(values), STANDS_OUT * counts[second]):
        return f"{counts[most]:,} elements are exactly {distinct[most]:g}"
    low, high = np.quantile(distinct, [0.05, 0.95])
    if (gaps := np.maximum(low - distinct, distinct - high)).max() > FAR * (high - low):
        return f"the value {distinct[gaps.argmax()]:g} is far from the usual {low:.3g} to {high:.3g}"
    return None


def _is_one_map(source: Any, space: Space) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], int | float | np.number)
    if hasattr(source, "to_filename"):
        return False
    native = (
        space.shape if isinstance(space, Grid) else space.mask.shape if isinstance(space, Volume) else None
    )
    return np.ndim(source) == 1 or np.shape(source) == native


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
