"""The Gibbs step of the thesis's priors: a block of units joins any cluster, or stands alone."""

import math

import numpy as np

from .blocks import inspect_block, is_whole, move_block, own_column, price
from .jit import step
from .regression import Regression
from .vectors import choose

LEAST_RATE = 0.1
"""How often a block is priced when the prior all but dictates its cluster."""
DOUBT = 50.0
"""A block is always priced if the prior's second choice is within this factor of its first."""


@step
def _favourite(scores: np.ndarray, count: int) -> tuple[int, float]:
    """The prior's first choice, and how often a block that sits there is priced."""
    best, second = 0, -math.inf
    for k in range(1, count):
        if scores[k] > scores[best]:
            best, second = k, scores[best]
        else:
            second = max(second, scores[k])
    return best, min(1.0, LEAST_RATE + DOUBT * math.exp(second - scores[best]))


@step
def reassign(regression: Regression, block: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> None:
    """Redraw the block's cluster. `scores` holds the log prior of each column, then of standing alone.

    Most blocks lie deep inside a cluster, and pricing them is wasted. So a block in the prior's favourite
    cluster is priced only at some rate, and that cluster's weight is multiplied by the rate. This is exact:
    it is Gibbs sampling given a coin that always comes up "price" in any other cluster.
    """
    source, count = regression.labels[block[0]], regression.now.n_columns
    favourite, rate = _favourite(scores, count + 1)
    current = count if is_whole(regression, source, len(block)) else source
    if rate < 1:
        if current == favourite and rng.random() >= rate:
            return
        scores[favourite] += math.log(rate)
    inspect_block(regression, block, source)
    alone = own_column(regression, source, len(block), rng)
    for column in range(regression.now.n_fixed, count):
        if scores[column] > -math.inf:
            scores[column] += price(regression, source, column)
    scores[count] += price(regression, source, alone)
    choice = choose(scores, count + 1, rng)
    if choice != current:
        move_block(regression, block, source, alone if choice == count else choice)
