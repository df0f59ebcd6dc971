"""Pricing and making the one move of the partition samplers: a block of units changes region.

With a the block's summed image and d = e_target − e_source, the move is Z ← Z + a d'. Inspecting a block
costs O(rK), each candidate O(1), and a move O(K² + r).
"""

import math
from typing import Any

import numpy as np

from .jit import step
from .regression import NULL, Regression, noise_exponent
from .vectors import add, add_four, clear, copy, dot

LOCAL_SHAPE = 1.5
"""a_η: a region's variance is inverse gamma with this shape, so its coefficient is t₃."""


@step
def _coupled(now: Any) -> range:
    """The columns that a move can touch. Signed bounds would make numba test each index for its sign."""
    return range(np.uint64(now.n_apart), np.uint64(now.n_columns))


@step
def is_whole(regression: Regression, source: int, size: int) -> bool:
    return source != NULL and regression.sizes[source] == size


@step
def has_room(regression: Regression) -> bool:
    """Whether there is room for a new column. A sweep ends early without it, and its caller makes more."""
    return regression.now.n_columns < len(regression.mean)


@step
def inspect_column(regression: Regression, column: int) -> None:
    """As `inspect_sum`, where a is a column of Z. All then follows from V and m, free of cancellation."""
    now, w, precision = regression.now, regression.work[0], 1 / regression.variances[column]
    copy(regression.block[0], regression.columns[column])
    for k in _coupled(now):
        w[k] = -precision * regression.covariance[column, k]
    w[column] += 1
    now.block_spread, now.block_fit = precision * w[column], precision * regression.mean[column]


@step
def inspect_sum(regression: Regression) -> None:
    """Set w = Vu, s = a'Ωa − u'w and r = a'Ωy − u'm, with u = Z'Ωa, for the a in `regression.block`."""
    now, covariance = regression.now, regression.covariance
    summed, weighted = regression.block[0], regression.block[1]
    w, u = regression.work[0], regression.work[1]
    for i in range(len(summed)):
        weighted[i] = regression.weights[i] * summed[i]
    spread, fit = dot(weighted, summed), dot(weighted, regression.response)
    for k in _coupled(now):
        u[k] = dot(weighted, regression.columns[k])
    for k in _coupled(now):
        value = 0.0
        for other in _coupled(now):
            value += covariance[k, other] * u[other]
        w[k] = value
        spread -= u[k] * value
        fit -= u[k] * regression.mean[k]
    now.block_spread, now.block_fit = max(spread, 0.0), fit


@step
def inspect_block(regression: Regression, units: np.ndarray, source: int) -> None:
    """Inspect the summed image of units that share a column."""
    if is_whole(regression, source, len(units)):
        inspect_column(regression, source)
        return
    summed, one, rest = regression.block[0], np.float32(1), (len(units) - 1) % 4 + 1
    copy(summed, regression.images[units[0]])
    for k in range(1, rest):
        add(summed, 1.0, regression.images[units[k]])
    for k in range(rest, len(units), 4):
        add_four(
            summed,
            regression.images,
            (units[k], units[k + 1], units[k + 2], units[k + 3]),
            (one, one, one, one),
        )
    inspect_sum(regression)


@step
def open_column(regression: Regression, variance: float) -> int:
    """Set up the first unused column as an empty region with this prior variance, and return it."""
    spare = regression.now.n_columns
    for k in range(spare):
        regression.covariance[spare, k] = regression.covariance[k, spare] = 0.0
    regression.covariance[spare, spare] = regression.variances[spare] = variance
    regression.mean[spare] = regression.work[0, spare] = 0.0
    return spare


@step
def new_column(regression: Regression, rng: np.random.Generator) -> int:
    """Open a column with a variance from the prior."""
    return open_column(regression, regression.now.shrinkage / rng.standard_gamma(LOCAL_SHAPE))


@step
def own_column(regression: Regression, source: int, size: int, rng: np.random.Generator) -> int:
    """The column of the inspected block as a region to itself (Neal's algorithm 8, with one spare).

    A block that is a whole region keeps its column; any other gets a spare with a variance from the prior.
    """
    return source if is_whole(regression, source, size) else new_column(regression, rng)


@step
def _terms(regression: Regression, source: int, target: int) -> tuple[float, float, float, float, float]:
    """g = 1 + d'w, t = d'm, c = d'Vd, the ratio of determinants D and the fall f of R."""
    covariance, w = regression.covariance, regression.work[0]
    g, t, c = 1.0, 0.0, 0.0
    if target != NULL:
        g, t, c = g + w[target], regression.mean[target], covariance[target, target]
    if source != NULL:
        g, t, c = g - w[source], t - regression.mean[source], c + covariance[source, source]
        if target != NULL:
            c -= 2 * covariance[source, target]
    s, r = regression.now.block_spread, regression.now.block_fit
    determinant = g * g + s * c
    return g, t, c, determinant, (c * r * r + 2 * g * r * t - s * t * t) / determinant


@step
def price(regression: Regression, source: int, target: int) -> float:
    """Log likelihood ratio of moving the inspected block; −inf where rounding has swamped it."""
    if target == source:
        return 0.0
    now = regression.now
    _, _, _, determinant, fall = _terms(regression, source, target)
    if not determinant > 0:
        return -math.inf
    if now.noise_shape < 0:
        return (fall - math.log(determinant)) / 2
    left = 1 - fall / (2 * now.noise_rate + now.rss)
    return -math.log(determinant) / 2 - noise_exponent(now) * math.log(left) if left > 0 else -math.inf


@step
def _update_inverse(regression: Regression, source: int, target: int) -> None:
    now, covariance = regression.now, regression.covariance
    w, h = regression.work[0], regression.work[1]
    g, t, c, determinant, fall = _terms(regression, source, target)
    s, r = now.block_spread, now.block_fit
    for k in _coupled(now):  # h = Vd
        h[k] = covariance[target, k] if target != NULL else 0.0
        h[k] -= covariance[source, k] if source != NULL else 0.0
    now.rss -= fall
    for k in _coupled(now):
        regression.mean[k] += ((g * r - s * t) * h[k] - (c * r + g * t) * w[k]) / determinant
        along_w, along_h = (c * w[k] - g * h[k]) / determinant, (g * w[k] + s * h[k]) / determinant
        for other in _coupled(now):
            covariance[k, other] += along_w * w[other] - along_h * h[other]


@step
def close_column(regression: Regression, empty: int) -> None:
    """Drop an empty column; the last one takes its place."""
    covariance = regression.covariance
    regression.now.n_columns -= 1
    last = regression.now.n_columns
    if empty == last:
        return
    copy(regression.columns[empty], regression.columns[last])
    for k in range(last):
        covariance[empty, k] = covariance[k, empty] = covariance[last, k]
    covariance[empty, empty] = covariance[last, last]
    regression.mean[empty] = regression.mean[last]
    regression.variances[empty] = regression.variances[last]
    regression.sizes[empty] = regression.sizes[last]
    for owners in (regression.labels, regression.slot_columns):
        for k in range(len(owners)):
            if owners[k] == last:
                owners[k] = empty


@step
def shift(regression: Regression, source: int, target: int) -> None:
    """Z ← Z + a d' for the inspected a. The target may be the column that was just opened."""
    if target == regression.now.n_columns:
        clear(regression.columns[target])
        regression.sizes[target] = 0
        regression.now.n_columns += 1
    _update_inverse(regression, source, target)
    if target != NULL:
        add(regression.columns[target], 1.0, regression.block[0])
    if source != NULL:
        add(regression.columns[source], -1.0, regression.block[0])


@step
def move_block(regression: Regression, units: np.ndarray, source: int, target: int) -> None:
    """Move the inspected block to another column. If that empties its own, the last column is renumbered."""
    shift(regression, source, target)
    for unit in units:
        regression.labels[unit] = target
    if target != NULL:
        regression.sizes[target] += len(units)
    if source != NULL:
        regression.sizes[source] -= len(units)
        if regression.sizes[source] == 0:
            close_column(regression, source)
