"""Sites: the map is learned within them, and their effects are then shrunken given the map.

Shrunken effects leave some of the differences between sites unexplained. A map that saw those would credit
them to wherever the sites' images happen to differ (Mundlak 1978).
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from ..families import Family
from ..kernels.parameters import SITE_SCALE
from ..priors.base import Arrays
from ..priors.design import Design

SPREADS = np.geomspace(1e-3, 1e3, 120)
"""The standard deviations that the sites' effects can have, in units of σ."""
LOG_PRIOR = np.log(SPREADS / (SITE_SCALE**2 + SPREADS**2))
LATENT_STEPS = 3
"""Gibbs steps for each draw where the family has latent variables. One is exact where it has none."""


def remove_site_shifts(units: np.ndarray, fixed: np.ndarray, shrunken: np.ndarray) -> np.ndarray:
    """Take out of `units` (n, U) what the sites add to the other covariates, and return that (sites, U)."""
    if not shrunken.any():
        return np.zeros((0, units.shape[1]))
    sites, others = fixed[:, shrunken], linalg.orth(fixed[:, ~shrunken])
    shifts = linalg.pinv(sites - others @ (others.T @ sites), atol=1e-6) @ units
    units -= sites @ shifts
    return shifts


def _shrink(gaps: np.ndarray, variances: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Draw a common level and the sites' effects, given `gaps` ~ N(level + effects, variances)."""
    weights = 1 / (SPREADS[:, None] ** 2 + variances)
    totals, pulls = weights.sum(axis=1), weights @ gaps
    scores = np.log(weights).sum(axis=1) - np.log(totals) + pulls**2 / totals - weights @ gaps**2
    k = np.argmax(LOG_PRIOR + scores / 2 + rng.gumbel(size=len(SPREADS)))
    level, shares = rng.normal(pulls[k] / totals[k], totals[k] ** -0.5), SPREADS[k] ** 2 * weights[k]
    return level, rng.normal(shares * (gaps - level), np.sqrt(shares * variances))


def _predictors(design: Design, draws: Arrays) -> Iterator[np.ndarray]:
    for rows in gen_batches(len(draws["fixed"]), 64):
        yield from draws["coef"][rows] @ design.images + draws["fixed"][rows] @ design.fixed.T


def fixed_given_images(
    design: Design, shifts: np.ndarray, family: Family, draws: Arrays, rng: np.random.Generator
) -> np.ndarray:
    """The draws' `fixed` (T, q), with the intercept and the sites redrawn for images that keep their shifts.

    The sampler shrinks each site's whole level, the part that its images explain included.
    """
    fixed, shrunken, names = draws["fixed"].copy(), design.shrunken, family.start(design.outcome)[1]
    fixed[:, shrunken] -= draws["coef"] @ shifts.T
    indicators = design.fixed[:, shrunken]  # centred
    sites = indicators.argmax(axis=1)
    sizes, averages = np.bincount(sites), None
    for t, predictor in enumerate(_predictors(design, draws)):
        parameters = {name: np.array(draws[name][t]) for name in names}
        sigma = 1.0 if family.latent else draws["sigma"][t]
        rest = predictor - fixed[t, 0] - indicators @ fixed[t, shrunken]
        explained = np.bincount(sites, rest) / sizes
        # The data fix each site's average predictor whatever the map, so the chain goes on from the last.
        levels = (np.bincount(sites, predictor) / sizes if averages is None else averages) - explained
        for _ in range(LATENT_STEPS if family.latent else 1):
            working = family.update(design.outcome, rest + levels[sites], parameters, rng)
            weights = np.ones(len(sites)) if working.weights is None else working.weights
            totals = np.bincount(sites, weights)
            gaps = np.bincount(sites, weights * (working.response - rest)) / totals
            level, effects = _shrink(gaps / sigma, 1 / totals, rng)
            levels = sigma * (level + effects)
        averages = explained + levels
        fixed[t, 0], fixed[t, shrunken] = np.average(levels, weights=sizes), sigma * effects
    return fixed
