"""Drawing what the partition moves integrate out: σ², the coefficients, and then their variances."""

import math
from typing import Any, NamedTuple

import numpy as np

from .blocks import LOCAL_SHAPE
from .jit import brief, kernel, step
from .regression import NULL, Regression, back_substitute, factorise, noise_exponent
from .vectors import add, clear, copy, weighted_dot

SHRINKAGE = np.dtype(
    [
        ("shape", np.float64),  # b_η ~ gamma(shape, rate)
        ("rate", np.float64),
        ("typical", np.float64),  # if positive, rate ~ gamma(shape, typical): b_η / typical is beta-prime
    ]
)
SITE_SCALE = 0.5
"""Scale of the half-Cauchy prior on the standard deviation of the shrunken covariates, in units of σ."""


class Parameters(NamedTuple):
    """The last draw, and the priors that it needs."""

    coefficients: np.ndarray  # (C,)
    residual: np.ndarray  # (r,) y − Z coefficients
    shrunken: np.ndarray  # (n_fixed,) covariates that share a learned variance
    prior: Any  # SHRINKAGE


@step
def _stretch_sites(regression: Regression, parameters: Parameters, rng: np.random.Generator) -> None:
    """Offer to multiply the shrunken effects and their standard deviation by a draw from its likelihood.

    Either alone moves slowly once both are small (Yu and Meng 2011).
    """
    fit, weights, variance = regression.block[0], regression.weights, 0.0
    clear(fit)
    for k, shrunken in enumerate(parameters.shrunken):
        if shrunken:
            add(fit, parameters.coefficients[k], regression.columns[k])
            variance = regression.variances[k]
    precision = weighted_dot(fit, weights, fit)
    if not precision > 0:
        return
    change = weighted_dot(fit, weights, parameters.residual) / precision
    change += regression.now.sigma * rng.standard_normal() / math.sqrt(precision)
    stretched = variance * (1 + change) ** 2
    if rng.random() * (SITE_SCALE**2 + stretched) < SITE_SCALE**2 + variance:
        add(parameters.residual, -change, fit)
        for k, shrunken in enumerate(parameters.shrunken):
            if shrunken:
                parameters.coefficients[k] *= 1 + change
                regression.variances[k] = stretched


@step
def draw_coefficients(regression: Regression, parameters: Parameters, rng: np.random.Generator) -> None:
    """Draw σ², then the coefficients from N(m, σ²V). It follows `factorise`."""
    now, coefficients, residual = regression.now, parameters.coefficients, parameters.residual
    now.sigma = 1.0
    if now.noise_shape >= 0:
        now.sigma = math.sqrt((now.noise_rate + now.rss / 2) / rng.standard_gamma(noise_exponent(now)))
    for k in range(now.n_columns):
        coefficients[k] = regression.mean[k] + now.sigma * rng.standard_normal()
    back_substitute(regression.factor, coefficients, 0, now.n_apart)
    back_substitute(regression.factor, coefficients, now.n_apart, now.n_columns)
    copy(residual, regression.response)
    for k in range(now.n_columns):
        add(residual, -coefficients[k], regression.columns[k])
    _stretch_sites(regression, parameters, rng)
    misfit = (now.outside_rss + weighted_dot(residual, regression.weights, residual)) / now.heat
    now.log_likelihood = (now.log_weights - misfit / now.sigma**2) / 2 - now.n_people * math.log(now.sigma)


@step
def draw_site_variance(regression: Regression, parameters: Parameters, rng: np.random.Generator) -> None:
    """The half-Cauchy prior is an inverse gamma(½, rate) whose rate is gamma(½, 1/scale²)."""
    count, squares, variance = 0, 0.0, 1.0
    for k in range(regression.now.n_fixed):
        if parameters.shrunken[k]:
            count += 1
            squares += (parameters.coefficients[k] / regression.now.sigma) ** 2
            variance = regression.variances[k]
    if count:
        rate = rng.standard_gamma(1.0) / (1 / SITE_SCALE**2 + 1 / variance)
        variance = (rate + squares / 2) / rng.standard_gamma((count + 1) / 2)
        for k in range(regression.now.n_fixed):
            if parameters.shrunken[k]:
                regression.variances[k] = variance


@step
def draw_variances(regression: Regression, parameters: Parameters, rng: np.random.Generator) -> None:
    """Draw each region's η, then the global b_η, and the variance of the shrunken covariates."""
    now, prior = regression.now, parameters.prior
    if prior.typical > 0:
        prior.rate = rng.standard_gamma(2 * prior.shape) / (prior.typical + now.shrinkage)
    shape, rate = prior.shape, prior.rate
    for k in range(now.n_fixed, now.n_columns):
        size = (parameters.coefficients[k] / now.sigma) ** 2
        regression.variances[k] = (now.shrinkage + size / 2) / rng.standard_gamma(LOCAL_SHAPE + 0.5)
        shape += LOCAL_SHAPE
        rate += 1 / regression.variances[k]
    now.shrinkage = rng.standard_gamma(shape) / rate
    draw_site_variance(regression, parameters, rng)


@kernel
def draw_parameters(regression: Regression, parameters: Parameters, rng: np.random.Generator) -> None:
    """Draw σ², the coefficients and their variances, given the partition."""
    factorise(regression)
    draw_coefficients(regression, parameters, rng)
    draw_variances(regression, parameters, rng)


@brief
def paint(regression: Regression, coefficients: np.ndarray, effects: np.ndarray, labels: np.ndarray) -> None:
    """Write each unit's effect (U,), and its region counted from 0, or NULL.

    A slot counts as a region where its profile is at least ½ and it adds more than any other there.
    """
    for unit, column in enumerate(regression.labels):
        effect = 0.0 if column == NULL else coefficients[column]
        largest, owner = abs(effect), column
        for slot, term in enumerate(regression.slot_columns):
            if term != NULL:
                part = regression.profiles[slot, unit] * coefficients[term]
                effect += part
                if regression.profiles[slot, unit] >= 0.5 and abs(part) > largest:
                    largest, owner = abs(part), term
        effects[unit], labels[unit] = effect, NULL if owner == NULL else owner - regression.now.n_fixed
