"""The horseshoe prior of T-LoHo: a region of size A has a coefficient of variance σ²η, with η = τ²λ²/A.

λ is standard half-Cauchy. A move of the partition holds each η still, so that the likelihood's prices are
those of any other prior, and the sizes enter only through the prior density of η.
"""

import math

import numpy as np

from .jit import step


@step
def propose_variance(global_variance: float, size: float, rng: np.random.Generator) -> float:
    """η of a new region, from its prior."""
    return global_variance * math.tan(math.pi / 2 * (rng.random() + 1e-17)) ** 2 / size


@step
def resize(global_variance: float, variance: float, size: float, change: float) -> float:
    """Log ratio of the prior density of a region's η when its size changes."""
    before, after = global_variance + variance * size, global_variance + variance * (size + change)
    return math.log(math.sqrt(1 + change / size) * before / after)


@step
def draw_horseshoe(
    variances: np.ndarray,
    sizes: np.ndarray,
    coefficients: np.ndarray,
    sigma: float,
    global_variance: float,
    prior_variance: float,
    rng: np.random.Generator,
) -> float:
    """Draw each η in place, and return a draw of τ², where τ is half-Cauchy with scale √prior_variance.

    The square of a half-Cauchy of scale s is inverse gamma(½, rate), whose rate is gamma(½, 1/s²).
    """
    for _ in range(3):
        rates = rng.standard_exponential() / (1 / prior_variance + 1 / global_variance)
        for k in range(len(variances)):
            rate = rng.standard_exponential() / (1 / global_variance + 1 / (variances[k] * sizes[k]))
            variances[k] = (rate / sizes[k] + (coefficients[k] / sigma) ** 2 / 2) / rng.standard_exponential()
            rates += rate
        global_variance = rates / rng.standard_gamma((len(variances) + 1) / 2)
    return global_variance
