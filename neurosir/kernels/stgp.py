"""Hamiltonian Monte Carlo for the soft-thresholded Gaussian process.

The map's shape is g(gains × B(spreads × z)), where z is white and g soft-thresholds at λ. Its fit f is one
column of a regression whose coefficients and σ² are integrated out. With H the precision of the response
once the covariates are integrated out, that leaves s = f'Hf + 1/v and R = y'Hy − (f'Hy)²/s.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel, step
from .regression import Regression, noise_exponent
from .vectors import add_rows, clear, copy, dot

THRESHOLD_PACE = 0.5
"""The threshold's logit moves this far for each unit of its coordinate, which makes it no stiffer than z."""


class Process(NamedTuple):
    """The state for U units, L knots and n people."""

    basis: np.ndarray  # (U, L) B, float32
    spreads: np.ndarray  # (L,)
    gains: np.ndarray  # (U,) these give every unit's latent value a variance of 1
    position: np.ndarray  # (L + 1,) z, and then the threshold's coordinate
    shape: np.ndarray  # (U,)
    lowest: float  # λ is uniform from here
    width: float  # to this much higher
    path: np.ndarray  # (3, L + 1) the starting position, the momentum and the gradient
    knots: np.ndarray  # (L,) float32 scratch
    pulls: np.ndarray  # (U,) scratch
    people: np.ndarray  # (2, n) Hy and Hf


@step
def threshold_share(process: Process) -> float:
    return 1 / (1 + math.exp(-THRESHOLD_PACE * process.position[-1]))


@step
def _apply_precision(
    regression: Regression, covariates: np.ndarray, vector: np.ndarray, result: np.ndarray
) -> float:
    """Set result = H vector, where H = Ω − covariates' covariates, and return vector' H vector."""
    for i in range(len(result)):
        result[i] = regression.weights[i] * np.float64(vector[i])
    for row in covariates:
        along = _inner(row, vector)
        for i in range(len(result)):
            result[i] -= along * row[i]
    return max(_inner(result, vector), 0.0)


@step
def _inner(double: np.ndarray, single: np.ndarray) -> float:
    total = 0.0
    for i in range(len(double)):
        total += double[i] * single[i]
    return total


@step
def _evidence(process: Process, regression: Regression, covariates: np.ndarray, total: float) -> float:
    """Set the shape and its column f, and return the log likelihood, whose gradient in f goes in `block`."""
    now, knots, fit = regression.now, process.knots, regression.columns[regression.now.n_fixed]
    threshold = process.lowest + process.width * threshold_share(process)
    for k in range(len(knots)):
        knots[k] = process.spreads[k] * process.position[k]
    for unit in range(len(process.shape)):
        latent = process.gains[unit] * dot(process.basis[unit], knots)
        process.shape[unit] = math.copysign(max(abs(latent) - threshold, 0.0), latent)
    clear(fit)
    add_rows(fit, process.shape, regression.images)
    response, weighted, gradient = process.people[0], process.people[1], regression.block[0]
    spread = _apply_precision(regression, covariates, fit, weighted) + 1 / regression.variances[now.n_fixed]
    slope = _inner(response, fit) / spread
    rss = max(total - slope**2 * spread, 0.0)
    misfit, precision = rss / 2, 1.0
    if now.noise_shape >= 0:
        misfit = noise_exponent(now) * math.log(2 * now.noise_rate + rss)
        precision = 2 * noise_exponent(now) / (2 * now.noise_rate + rss)
    along_response, along_fit = precision * slope, precision * slope**2 + 1 / spread
    for i in range(len(gradient)):
        gradient[i] = along_response * response[i] - along_fit * weighted[i]
    return -math.log(spread) / 2 - misfit


@step
def _density(process: Process, regression: Regression, covariates: np.ndarray, total: float) -> float:
    """The log posterior density of the position. Its gradient goes in `path`."""
    density = _evidence(process, regression, covariates, total)
    knots, gradient, outward = process.knots, process.path[2], 0.0
    for unit, value in enumerate(process.shape):
        pull = dot(regression.images[unit], regression.block[0]) if value else 0.0
        process.pulls[unit] = pull * process.gains[unit]
        outward += pull if value > 0 else -pull
    clear(knots)
    add_rows(knots, process.pulls, process.basis)
    for k in range(len(knots)):
        gradient[k] = process.spreads[k] * knots[k] - process.position[k]
        density -= process.position[k] ** 2 / 2
    share = threshold_share(process)
    gradient[-1] = THRESHOLD_PACE * (1 - 2 * share - outward * process.width * share * (1 - share))
    return density + math.log(share * (1 - share))


@kernel
def evidence(process: Process, regression: Regression, covariates: np.ndarray) -> float:
    """Set the shape and its column from the position, and return the log likelihood."""
    total = _apply_precision(regression, covariates, regression.response, process.people[0])
    return _evidence(process, regression, covariates, total)


@kernel
def travel(
    process: Process,
    regression: Regression,
    covariates: np.ndarray,
    size: float,
    steps: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """One trajectory of leapfrog steps. Returns its chance of acceptance, and the new log likelihood."""
    position, start, momentum, gradient = process.position, process.path[0], process.path[1], process.path[2]
    total = _apply_precision(regression, covariates, regression.response, process.people[0])
    copy(start, position)
    for k in range(len(position)):
        momentum[k] = rng.standard_normal()
    gain = _inner(momentum, momentum) / 2 - _density(process, regression, covariates, total)
    density = 0.0
    for _ in range(steps):
        for k in range(len(position)):
            momentum[k] += size / 2 * gradient[k]
            position[k] += size * momentum[k]
        density = _density(process, regression, covariates, total)
        for k in range(len(position)):
            momentum[k] += size / 2 * gradient[k]
    gain += density - _inner(momentum, momentum) / 2
    chance = math.exp(min(gain, 0.0)) if math.isfinite(gain) else 0.0
    if rng.random() >= chance:
        copy(position, start)
    return chance, _evidence(process, regression, covariates, total)
