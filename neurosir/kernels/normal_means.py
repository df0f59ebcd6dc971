"""T-LoHo where X = I: each value is its region's mean plus noise of variance σ².

A unit's statistics are the count and the sum of its values, and a region's note is its prior variance η.
Regions are then independent given σ², so a move costs no more than adding up its block.
"""

import math

import numpy as np

from .horseshoe import draw_horseshoe, propose_variance, resize
from .jit import kernel, step
from .spanning import NEW, Tree, next_move, settle, wide
from .tallies import Tally, close_if_empty, gather, recount, shift, spare_column

MEANS = np.dtype(
    [
        ("n_fixed", np.int64),
        ("n_columns", np.int64),
        ("sigma", np.float64),
        ("global_variance", np.float64),  # τ²
        ("prior_variance", np.float64),  # τ₀²
        ("noise_shape", np.float64),  # of σ²'s inverse gamma prior, plus half the number of values
        ("noise_rate", np.float64),  # of that prior, plus half their sum of squares
    ]
)


@step
def _gain(tally: Tally, column: int, sign: float) -> float:
    """Log ratio of a region's evidence and its η's prior, when the block joins (1) or leaves (−1)."""
    count, total, variance = tally.totals[column, 0], tally.totals[column, 1], tally.notes[column]
    change, new_total = sign * tally.block[0, 0], total + sign * tally.block[0, 1]
    before, after = 1 + count * variance, 1 + (count + change) * variance
    fit = variance * (new_total**2 / after - total**2 / before) / tally.now.sigma**2
    stays = count > 0 and count + change > 0
    prior = resize(tally.now.global_variance, variance, count, change) if stays else 0.0
    return prior + (fit - math.log(after / before)) / 2


@step
def _draw_means(tally: Tally, means: np.ndarray, rng: np.random.Generator) -> None:
    """Draw σ² with the means integrated out, then the means, then the horseshoe's scales."""
    now, count, explained = tally.now, tally.now.n_columns, 0.0
    for k in range(count):
        explained += tally.totals[k, 1] ** 2 / (tally.totals[k, 0] + 1 / tally.notes[k])
    rate = max(now.noise_rate - explained / 2, 1e-15 * now.noise_rate)  # rounding can leave nothing
    now.sigma = math.sqrt(rate / rng.standard_gamma(now.noise_shape))
    for k in range(count):
        precision = tally.totals[k, 0] + 1 / tally.notes[k]
        means[k] = (tally.totals[k, 1] + now.sigma * math.sqrt(precision) * rng.standard_normal()) / precision
    now.global_variance = draw_horseshoe(
        tally.notes[:count],
        tally.totals[:, 0],
        means,
        now.sigma,
        now.global_variance,
        now.prior_variance,
        rng,
    )


@step
def _move_regions(tree: Tree, tally: Tally, rng: np.random.Generator) -> None:
    while next_move(tree, tally.labels, tally.now.n_columns, rng):
        block, target = tree.block[: tree.now.size], tree.now.target
        source = wide(tally.labels[block[0]])
        gather(tally, block)
        if target == NEW:
            target = spare_column(tally)
            tally.notes[target] = propose_variance(tally.now.global_variance, tally.block[0, 0], rng)
        if -rng.standard_exponential() < tree.now.log_ratio + _gain(tally, source, -1.0) + _gain(
            tally, target, 1.0
        ):
            settle(tree, wide(block[0]))
            shift(tally, block, source, target)
            close_if_empty(tally, source)


@kernel
def sweep_means(tree: Tree, tally: Tally, means: np.ndarray, rng: np.random.Generator) -> None:
    """Move the forest and its cuts, and then draw each region's mean into `means` (C,)."""
    recount(tally)
    _move_regions(tree, tally, rng)
    _draw_means(tally, means, rng)
