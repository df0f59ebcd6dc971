"""Spike and slab: included units have coefficients N(0, σ²t² Q⁻¹), with Q cut down to those units.

The coefficients, the covariates' effects and σ² are integrated out. With Z the covariates and the included
units, the state is V = (Z'ΩZ + Λ)⁻¹, m = V Z'Ωy and R = y'Ωy − m'Z'Ωy, where Λ holds Q/t², and also Q⁻¹.
Everything is read from cross-products, so no step visits the people.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .inverse import explained, grow, shrink
from .ising import IsingField, inclusion_odds
from .jit import kernel, step
from .regression import NULL, noise_exponent

SLAB = np.dtype(
    [
        ("scale", np.float64),  # t
        ("count", np.int64),  # columns of Z
        ("rss", np.float64),  # R
        ("log_determinant", np.float64),  # log |V⁻¹| + (included units) × log t²
    ]
)


class Slab(NamedTuple):
    """The state for q covariates and U units, which are the C = q + U columns in that order."""

    diagonal: np.ndarray  # (U,) of Q
    links: np.ndarray  # −Q at each directed edge of the graph; empty where Q is diagonal
    slots: np.ndarray  # (U,) each unit's place in Z, or NULL
    members: np.ndarray  # (C,) the column at each place
    covariance: np.ndarray  # (C, C) V
    prior_covariance: np.ndarray  # (U, U) Q⁻¹, whose places start at the first unit
    mean: np.ndarray  # (C,) m
    noise: np.ndarray  # (C,) a draw from N(0, V), after `_rebuild`
    work: np.ndarray  # (4, C) a border and its w, for V and then for Q⁻¹
    now: Any  # SLAB


class Products(NamedTuple):
    """The regression of one sweep, before the likelihood's heat."""

    gram: np.ndarray  # (C, C) weighted cross-products of the columns
    fit: np.ndarray  # (C + 1,) and of the response with them, and last with itself
    variances: np.ndarray  # (q + 1,) prior variances of the covariates' effects, and then of t
    now: Any  # SCALARS of the regression


@step
def _misfit(now: Any, rss: float) -> float:
    """Minus the log marginal likelihood, less its determinants."""
    rss = max(rss, 0.0)
    return rss / 2 if now.noise_shape < 0 else noise_exponent(now) * math.log(2 * now.noise_rate + rss)


@step
def _prior_border(slab: Slab, field: IsingField, unit: int, n_fixed: int) -> None:
    """Write Q between an excluded unit and the included ones."""
    border = slab.work[2]
    for k in range(slab.now.count - n_fixed):
        border[k] = 0.0
    if len(slab.links):
        for edge in range(field.indptr[unit], field.indptr[unit + 1]):
            slot = slab.slots[field.indices[edge]]
            if slot != NULL and slot < slab.now.count:
                border[slot - n_fixed] = -slab.links[edge]


@step
def _prior_pivot(slab: Slab, unit: int, n_fixed: int) -> float:
    """The factor by which the unit of the last `_prior_border` would multiply |Q|."""
    if not len(slab.links):
        return slab.diagonal[unit]
    count = slab.now.count - n_fixed
    return slab.diagonal[unit] - explained(slab.prior_covariance, count, slab.work[2], slab.work[3])


@step
def _inspect(slab: Slab, field: IsingField, data: Products, column: int) -> tuple[float, float]:
    """The pivot s of a new column, and its residual fit r. Adding it lowers R by r²/s."""
    count, n_fixed, heat = slab.now.count, data.now.n_fixed, data.now.heat
    border, products = slab.work[0], data.gram[column]
    for k in range(count):
        border[k] = heat * products[slab.members[k]]
    if column < n_fixed:
        precision = 1 / data.variances[column]
    else:
        _prior_border(slab, field, column - n_fixed, n_fixed)
        unit_precision, prior_border = 1 / slab.now.scale**2, slab.work[2]
        precision = slab.diagonal[column - n_fixed] * unit_precision
        for k in range(count - n_fixed):
            border[n_fixed + k] += prior_border[k] * unit_precision
    fit = heat * data.fit[column]
    for k in range(count):
        fit -= border[k] * slab.mean[k]
    diagonal = heat * products[column] + precision
    pivot = diagonal - explained(slab.covariance, count, border, slab.work[1])
    return max(pivot, 1e-10 * diagonal), fit  # the floor binds only where rounding has swamped the pivot


@step
def _include(slab: Slab, column: int, n_fixed: int, pivot: float, fit: float) -> None:
    """Add the column that was last inspected."""
    now, solved = slab.now, slab.work[1]
    grow(slab.covariance, now.count, solved, pivot)
    coefficient = slab.mean[now.count] = fit / pivot
    for k in range(now.count):
        slab.mean[k] -= solved[k] * coefficient
    slab.members[now.count] = column
    if column >= n_fixed:
        slab.slots[column - n_fixed] = now.count
        pivot *= now.scale**2
    now.rss -= fit * coefficient
    now.log_determinant += math.log(pivot)
    now.count += 1


@step
def _exclude(slab: Slab, unit: int, n_fixed: int) -> None:
    now, slot, last = slab.now, slab.slots[unit], slab.now.count - 1
    row = slab.covariance[slot]
    fit = slab.mean[slot] / row[slot]
    now.rss += fit * slab.mean[slot]
    now.log_determinant += math.log(row[slot] / now.scale**2)
    for k in range(now.count):
        slab.mean[k] -= row[k] * fit
    shrink(slab.covariance, now.count, slot, slab.work[1])
    if len(slab.links):
        shrink(slab.prior_covariance, now.count - n_fixed, slot - n_fixed, slab.work[3])
    slab.mean[slot], slab.members[slot] = slab.mean[last], slab.members[last]
    slab.slots[slab.members[slot] - n_fixed] = slot
    slab.slots[unit] = NULL
    now.count = last


@step
def _rebuild(slab: Slab, field: IsingField, data: Products, prior: Any, rng: np.random.Generator) -> None:
    """Compute V, m, R, the noise and, if `prior`, Q⁻¹ afresh for the columns in `members`."""
    now, n_fixed, count, solved = slab.now, data.now.n_fixed, slab.now.count, slab.work[1]
    now.count, now.rss, now.log_determinant = 0, data.now.heat * data.fit[-1], 0.0
    for slot in range(count):
        column = slab.members[slot]
        pivot, fit = _inspect(slab, field, data, column)
        if prior and slot >= n_fixed:
            prior_pivot = _prior_pivot(slab, column - n_fixed, n_fixed)
            grow(slab.prior_covariance, slot - n_fixed, slab.work[3], prior_pivot)
        jolt = slab.noise[slot] = rng.standard_normal() / math.sqrt(pivot)
        for k in range(slot):
            slab.noise[k] -= solved[k] * jolt
        _include(slab, column, n_fixed, pivot, fit)


@step
def _flip(slab: Slab, field: IsingField, data: Products, unit: int, rng: np.random.Generator) -> None:
    """Offer to include an excluded unit, or the reverse, by Metropolis."""
    now, n_fixed, slot = slab.now, data.now.n_fixed, slab.slots[unit]
    odds, misfit = inclusion_odds(field, slab.slots, unit), _misfit(data.now, now.rss)
    if slot == NULL:
        pivot, fit = _inspect(slab, field, data, n_fixed + unit)
        prior_pivot = _prior_pivot(slab, unit, n_fixed)
        odds += math.log(prior_pivot / (pivot * now.scale**2)) / 2
        if -rng.standard_exponential() < odds + misfit - _misfit(data.now, now.rss - fit**2 / pivot):
            if len(slab.links):
                grow(slab.prior_covariance, now.count - n_fixed, slab.work[3], prior_pivot)
            _include(slab, n_fixed + unit, n_fixed, pivot, fit)
        return
    variance, place = slab.covariance[slot, slot], slot - n_fixed
    prior_variance = slab.prior_covariance[place, place] if len(slab.links) else 1 / slab.diagonal[unit]
    odds += math.log(variance / (prior_variance * now.scale**2)) / 2
    rise = slab.mean[slot] ** 2 / variance
    if -rng.standard_exponential() < misfit - _misfit(data.now, now.rss + rise) - odds:
        _exclude(slab, unit, n_fixed)


@step
def _scale_density(now: Any, data: Products) -> float:
    """The log posterior density of log t, whose prior is t ~ N(0, the last variance)."""
    prior = math.log(now.scale) - now.scale**2 / data.variances[data.now.n_fixed] / 2
    return prior - now.log_determinant / 2 - _misfit(data.now, now.rss)


@step
def _update_scale(slab: Slab, field: IsingField, data: Products, rng: np.random.Generator) -> None:
    """Metropolis on log t. Either way, it ends with a fresh draw of the noise."""
    now, scale = slab.now, slab.now.scale
    before, no = _scale_density(now, data), np.bool_(False)  # a literal would compile `_rebuild` again
    now.scale *= math.exp(2 * rng.standard_normal() / math.sqrt(1 + now.count - data.now.n_fixed))
    _rebuild(slab, field, data, no, rng)
    if not -rng.standard_exponential() < _scale_density(now, data) - before:
        now.scale = scale
        _rebuild(slab, field, data, no, rng)


@kernel
def sweep_slab(
    slab: Slab, field: IsingField, data: Products, passes: int, shape: np.ndarray, rng: np.random.Generator
) -> None:
    """Update the included units and t, then draw `shape` (U,), the coefficients over σt."""
    now, n_fixed = slab.now, data.now.n_fixed
    now.count = 0
    for column in range(len(slab.members)):
        if column < n_fixed or slab.slots[column - n_fixed] != NULL:
            slab.members[now.count] = column
            if column >= n_fixed:
                slab.slots[column - n_fixed] = now.count
            now.count += 1
    _rebuild(slab, field, data, len(slab.links) > 0, rng)
    for visit in range(passes * len(shape)):
        if rng.random() < 0.9:  # or a weak prior would make every unit alternate
            _flip(slab, field, data, visit % len(shape), rng)
    _update_scale(slab, field, data, rng)
    sigma = 1.0
    if data.now.noise_shape >= 0:
        rate = data.now.noise_rate + max(now.rss, 0.0) / 2
        sigma = math.sqrt(rate / rng.standard_gamma(noise_exponent(data.now)))
    for unit, slot in enumerate(slab.slots):
        shape[unit] = 0.0 if slot == NULL else (slab.mean[slot] / sigma + slab.noise[slot]) / now.scale
