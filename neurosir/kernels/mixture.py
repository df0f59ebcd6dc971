"""Gaussian clusters whose means and covariances are integrated out under a normal-inverse-Wishart prior.

Features x are centred and whitened, so the prior has mean 0 and scale matrix ψI. A unit's statistics are
1, x and the lower triangle of xx', row by row; a cluster's note is its log evidence.

The steps of `blocks` are overloaded here for a `Tally`. Every sweep that a partition prior has for the
regression therefore also runs on a mixture, unchanged.
"""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import overload

from .blocks import has_room, inspect_block, is_whole, move_block, own_column, price
from .jit import kernel, source_hash, step
from .regression import NULL, SCALARS
from .spanning import NEW, Tree, next_move, settle, wide
from .tallies import Tally, close_if_empty, gather, recount, shift, spare_column
from .vectors import clear, copy

SUMS, SCRATCH, POOLED = 0, 1, 2
"""The rows of the tally's `block`. The last holds the scatter within all clusters together."""
MIXTURE = np.dtype(
    [
        # numba tries the regression's own steps first, and a missing field would end its search.
        *SCALARS.descr,
        ("dimension", np.int64),  # d
        ("mean_count", np.float64),  # κ₀
        ("freedom", np.float64),  # ν₀
        ("spread", np.float64),  # ψ
        ("shared", np.int64),  # whether all clusters have one covariance
        ("misfit", np.float64),  # of the pooled scatter
        ("remainder", np.float64),  # the log evidence of the inspected block's cluster without it
        # The priors' kernels are cached by their arguments' types, and cannot know when this code changes.
        (f"source_{source_hash(Path(__file__))}", np.int64),
    ]
)
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}


def _in_place_of[Function: Callable[..., Any]](
    original: Callable[..., object],
) -> Callable[[Function], Function]:
    """Make a step, which kernels also get when they call `original` on a tally."""

    def register(function: Function) -> Function:
        def pick(first: object, *rest: object) -> Function | None:
            return function if getattr(first, "instance_class", None) is Tally else None

        pick.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        overload(original, jit_options=_OPTIONS)(pick)
        return step(function)

    return register


@step
def _deflate(tally: Tally, column: int, sign: float, weight: float) -> float:
    """Take weight × ss' / (κ₀ + n) from the scratch's scatter, and return weight × the constant of n.

    s and n are a cluster's sum and count, with the gathered block added (sign 1), taken out (−1) or neither.
    """
    totals, block, place = tally.totals, tally.block, 1 + tally.now.dimension
    count = int(totals[column, 0] + sign * block[SUMS, 0] + 0.5)
    for i in range(1, 1 + tally.now.dimension):
        left = weight * (totals[column, i] + sign * block[SUMS, i]) / (tally.now.mean_count + count)
        for j in range(1, 1 + i):
            block[SCRATCH, place] -= left * (totals[column, j] + sign * block[SUMS, j])
            place += 1
    return weight * tally.constants[count]


@step
def _misfit(tally: Tally, count: float) -> float:
    """(ν₀ + count) / 2 × log |ψI + scatter|, by a Cholesky factor that overwrites the scratch."""
    now, factor, product = tally.now, tally.block[SCRATCH], 1.0
    row = 1 + now.dimension
    for i in range(now.dimension):
        other = 1 + now.dimension
        for j in range(i + 1):
            value = factor[row + j]
            for k in range(j):
                value -= factor[row + k] * factor[other + k]
            factor[row + j] = value / factor[other + j] if j < i else math.sqrt(max(value, 0.0) + now.spread)
            other += j + 1
        product *= factor[row + i]
        row += i + 1
    return (now.freedom + count) * math.log(product)


@step
def _evidence(tally: Tally, column: int, sign: float) -> float:
    """Log marginal likelihood of a cluster that has its own covariance; `sign` is as in `_deflate`."""
    for k in range(tally.totals.shape[1]):
        tally.block[SCRATCH, k] = tally.totals[column, k] + sign * tally.block[SUMS, k]
    return _deflate(tally, column, sign, 1.0) - _misfit(tally, tally.block[SCRATCH, 0])


@step
def _repool(tally: Tally, source: int, target: int) -> float:
    """Put the pooled scatter after a move in the scratch, and return the change in the constants."""
    copy(tally.block[SCRATCH], tally.block[POOLED])
    before = _deflate(tally, source, 0.0, -1.0) + _deflate(tally, target, 0.0, -1.0)
    return before + _deflate(tally, source, -1.0, 1.0) + _deflate(tally, target, 1.0, 1.0)


@step
def _keep_pooled(tally: Tally) -> None:
    copy(tally.block[POOLED], tally.block[SCRATCH])
    tally.now.misfit = _misfit(tally, float(len(tally.labels)))


@_in_place_of(has_room)
def _has_room(tally: Tally) -> bool:
    return tally.now.n_columns + 1 < len(tally.sizes)


@_in_place_of(inspect_block)
def inspect_units(tally: Tally, units: np.ndarray, source: int) -> None:
    gather(tally, units)
    if not tally.now.shared:
        tally.now.remainder = _evidence(tally, source, -1.0)


@_in_place_of(own_column)
def _own_cluster(tally: Any, source: int, size: int, rng: np.random.Generator) -> int:
    return wide(source) if is_whole(tally, source, size) else spare_column(tally)


@_in_place_of(price)
def price_units(tally: Tally, source: int, target: int) -> float:
    """Log likelihood ratio of moving the inspected block."""
    if source == target:
        return 0.0
    if tally.now.shared:
        return _repool(tally, source, target) + tally.now.misfit - _misfit(tally, float(len(tally.labels)))
    return tally.now.remainder + _evidence(tally, target, 1.0) - tally.notes[source] - tally.notes[target]


@step
def shift_units(tally: Tally, units: np.ndarray, source: int, target: int) -> None:
    """Move the inspected block, and keep the columns' numbers."""
    if tally.now.shared:
        _repool(tally, source, target)
        _keep_pooled(tally)
    else:
        tally.notes[source], tally.notes[target] = tally.now.remainder, _evidence(tally, target, 1.0)
    shift(tally, units, source, target)


@_in_place_of(move_block)
def _move_units(tally: Tally, units: np.ndarray, source: int, target: int) -> None:
    shift_units(tally, units, source, target)
    close_if_empty(tally, source)


@kernel
def refresh_mixture(tally: Tally) -> None:
    """Compute the totals, each cluster's evidence and the pooled scatter from the labels."""
    recount(tally)
    for column in range(NULL, tally.now.n_columns):
        tally.notes[column] = _evidence(tally, wide(column), 0.0)
    clear(tally.block[SCRATCH])
    for column in range(NULL, tally.now.n_columns):
        for k in range(tally.totals.shape[1]):
            tally.block[SCRATCH, k] += tally.totals[column, k]
        _deflate(tally, wide(column), 0.0, 1.0)
    _keep_pooled(tally)


@step
def _move_regions(tree: Tree, tally: Tally, rng: np.random.Generator) -> None:
    while next_move(tree, tally.labels, tally.now.n_columns - tally.now.n_fixed, rng):
        block = tree.block[: tree.now.size]
        source = wide(tally.labels[block[0]])
        target = spare_column(tally) if tree.now.target == NEW else tree.now.target
        inspect_units(tally, block, source)
        if -rng.standard_exponential() < tree.now.log_ratio + price_units(tally, source, target):
            settle(tree, wide(block[0]))
            _move_units(tally, block, source, target)


@kernel
def sweep_cuts(tree: Tree, tally: Tally, rng: np.random.Generator) -> None:
    """Move T-LoHo's forest and cuts. A mixture has no coefficients, and so no horseshoe."""
    _move_regions(tree, tally, rng)
