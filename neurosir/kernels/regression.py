"""The collapsed regression under every partition prior.

A working response y is regressed on Z: the covariates, then one column per region, the sum of the image
over it. With row weights Ω and prior precisions Λ, the coefficients are integrated out, leaving
V = (Z'ΩZ + Λ)⁻¹, m = V Z'Ωy and R = y'Ωy − m'Z'Ωy.

Covariates that are orthogonal to the images make a block of V on their own, which no move touches. With many
sites that saves most of the work.

Arrays as long as the rows are single precision; the K × K algebra is double precision.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import kernel, step
from .vectors import add, add_rows, clear, copy, weighted_dot

NULL = -1
"""The label of a unit whose region has no column."""

SCALARS = np.dtype(
    [
        ("n_fixed", np.int64),  # columns of the intercept and covariates, which come first
        ("n_apart", np.int64),  # 0, or n_fixed if those columns are orthogonal to every image under Ω
        ("n_columns", np.int64),
        ("rss", np.float64),  # R
        ("outside_rss", np.float64),  # the part of y'Ωy that lies outside the rows' basis
        ("log_weights", np.float64),  # log |Ω|
        ("n_people", np.float64),
        ("heat", np.float64),  # the power of the likelihood; the weights include it
        ("noise_shape", np.float64),  # σ² ~ inverse gamma; a negative shape fixes it at 1
        ("noise_rate", np.float64),
        ("sigma", np.float64),
        ("log_likelihood", np.float64),  # of the last draw, at a heat of 1
        ("shrinkage", np.float64),  # b_η
        ("block_spread", np.float64),  # s = a'Ωa − u'Vu
        ("block_fit", np.float64),  # r = a'Ωy − u'm
    ]
)


class Regression(NamedTuple):
    """The state of the regression, for U units, r rows and room for C columns."""

    images: np.ndarray  # (U, r)
    response: np.ndarray  # (r,)
    weights: np.ndarray  # (r,)
    columns: np.ndarray  # (C, r)
    labels: np.ndarray  # (U,) each unit's column, or NULL
    profiles: np.ndarray  # (J, U) the weights of the units in each slot
    slot_columns: np.ndarray  # (J,) each slot's column, or NULL
    changes: np.ndarray  # (U,) scratch: how a profile would change
    sizes: np.ndarray  # (C,) units in each column
    variances: np.ndarray  # (C,) prior variances η, in units of σ²
    factor: np.ndarray  # (C, C) Cholesky factor L of V⁻¹
    covariance: np.ndarray  # (C, C) V
    mean: np.ndarray  # (C,) m
    block: np.ndarray  # (2, r) a and Ωa
    work: np.ndarray  # (3, C) w = Vu, then scratch
    now: Any  # SCALARS


@step
def sum_columns(regression: Regression, images: np.ndarray) -> None:
    """Build the regions' columns from the labels, and those of the slots from their profiles."""
    for column in range(regression.now.n_fixed, regression.now.n_columns):
        clear(regression.columns[column])
        regression.sizes[column] = 0
    for unit, column in enumerate(regression.labels):
        if column != NULL:
            add(regression.columns[column], 1.0, images[unit])
            regression.sizes[column] += 1
    for slot, column in enumerate(regression.slot_columns):
        if column != NULL:
            add_rows(regression.columns[column], regression.profiles[slot], images)


@step
def noise_exponent(now: Any) -> float:
    return now.noise_shape + now.heat * now.n_people / 2


@step
def factorise(regression: Regression) -> float:
    """Set L and R, leave L⁻¹Z'Ωy in `mean`, and return the log marginal likelihood up to a constant.

    The columns that are apart keep what `set_apart` found.
    """
    now, factor, solved, first = regression.now, regression.factor, regression.mean, regression.now.n_apart
    rss = now.outside_rss + weighted_dot(regression.response, regression.weights, regression.response)
    log_determinant = 0.0
    for i in range(first):
        rss -= solved[i] ** 2
    for i in range(first, now.n_columns):
        column, precision = regression.columns[i], 1 / regression.variances[i]
        for j in range(first, i + 1):
            value = weighted_dot(column, regression.weights, regression.columns[j])
            for k in range(first, j):
                value -= factor[i, k] * factor[j, k]
            factor[i, j] = value / factor[j, j] if j < i else math.sqrt(max(value, 0.0) + precision)
        value = weighted_dot(column, regression.weights, regression.response)
        for k in range(first, i):
            value -= factor[i, k] * solved[k]
        solved[i] = value / factor[i, i]
        rss -= solved[i] ** 2
        log_determinant += math.log(factor[i, i] ** 2 / precision)
    now.rss = max(rss, 0.0)
    misfit = (
        now.rss / 2 if now.noise_shape < 0 else noise_exponent(now) * math.log(2 * now.noise_rate + now.rss)
    )
    return (now.heat * now.log_weights - log_determinant) / 2 - misfit


@step
def set_apart(regression: Regression, count: int) -> None:
    """Factorise so many leading columns, once for all that follows until the response or priors change."""
    now, n_columns = regression.now, regression.now.n_columns
    if count:
        now.n_apart, now.n_columns = 0, count
        factorise(regression)
        now.n_apart, now.n_columns = count, n_columns


@step
def back_substitute(factor: np.ndarray, vector: np.ndarray, first: int, count: int) -> None:
    """vector ← L⁻ᵀ vector, within the block from `first` up to `count`."""
    for i in range(count - 1, first - 1, -1):
        vector[i] /= factor[i, i]
        for k in range(first, i):
            vector[k] -= factor[i, k] * vector[i]


@step
def refresh(regression: Regression) -> None:
    """Compute Z, V, m and R afresh from the labels, which clears the drift of the updates."""
    first, count, factor = regression.now.n_apart, regression.now.n_columns, regression.factor
    sum_columns(regression, regression.images)
    factorise(regression)
    back_substitute(factor, regression.mean, first, count)
    for j in range(first, count):
        row = regression.covariance[j]
        for i in range(first, count):
            value = 1.0 if i == j else 0.0
            for k in range(j, i):
                value -= factor[i, k] * row[k]
            row[i] = value / factor[i, i]
        back_substitute(factor, row, first, count)


@kernel
def load_people(regression: Regression, response: np.ndarray, weights: np.ndarray) -> None:
    """Take a working response and its weights, (n,) each, where the rows are the people themselves."""
    copy(regression.response, response)
    for i in range(len(weights)):
        regression.weights[i] = regression.now.heat * weights[i]
    regression.now.outside_rss = regression.now.log_weights = 0.0
    regression.now.n_apart = 0
    refresh(regression)
