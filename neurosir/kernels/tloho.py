"""T-LoHo on the collapsed regression. The regression's `shrinkage` holds τ²."""

import numpy as np

from .blocks import has_room, inspect_block, is_whole, move_block, open_column, price
from .horseshoe import draw_horseshoe, propose_variance, resize
from .jit import kernel, step
from .parameters import Parameters, draw_coefficients, draw_site_variance
from .regression import Regression, factorise
from .spanning import NEW, Tree, next_move, settle, wide
from .vectors import clear


@step
def _measure(regression: Regression, areas: np.ndarray, extents: np.ndarray) -> None:
    clear(extents)
    for unit, column in enumerate(regression.labels):
        extents[column] += areas[unit]


@step
def _consider(
    tree: Tree, regression: Regression, areas: np.ndarray, extents: np.ndarray, rng: np.random.Generator
) -> None:
    """Accept or reject the move on offer."""
    block, target, log_ratio = tree.block[: tree.now.size], tree.now.target, tree.now.log_ratio
    source, global_variance = wide(regression.labels[block[0]]), regression.now.shrinkage
    whole, area = is_whole(regression, source, len(block)), 0.0
    for unit in block:
        area += areas[unit]
    inspect_block(regression, block, source)
    if not whole:
        log_ratio += resize(global_variance, regression.variances[source], extents[source], -area)
    if target == NEW:
        target = open_column(regression, propose_variance(global_variance, area, rng))
    else:
        log_ratio += resize(global_variance, regression.variances[target], extents[target], area)
    if -rng.standard_exponential() < log_ratio + price(regression, source, target):
        settle(tree, wide(block[0]))
        move_block(regression, block, source, target)
        extents[source] -= area
        extents[target] += area
        if whole:
            _measure(regression, areas, extents)


@step
def _consider_all(
    tree: Tree, regression: Regression, areas: np.ndarray, extents: np.ndarray, rng: np.random.Generator
) -> None:
    """The loop is a step, because a kernel would count references to every array at each turn."""
    now = regression.now
    while has_room(regression) and next_move(tree, regression.labels, now.n_columns - now.n_fixed, rng):
        _consider(tree, regression, areas, extents, rng)


@kernel
def sweep_tloho(
    tree: Tree, regression: Regression, areas: np.ndarray, extents: np.ndarray, rng: np.random.Generator
) -> None:
    """Move the forest and its cuts. `areas` (U,) average 1, and `extents` (C,) gets each column's total."""
    _measure(regression, areas, extents)
    _consider_all(tree, regression, areas, extents, rng)


@kernel
def draw_tloho_parameters(
    regression: Regression,
    parameters: Parameters,
    extents: np.ndarray,
    prior_variance: float,
    rng: np.random.Generator,
) -> None:
    """Draw σ², the coefficients and the horseshoe's scales, given the partition."""
    now = regression.now
    factorise(regression)
    draw_coefficients(regression, parameters, rng)
    first, last = now.n_fixed, now.n_columns
    variances, coefficients = regression.variances[first:last], parameters.coefficients[first:last]
    now.shrinkage = draw_horseshoe(
        variances, extents[first:last], coefficients, now.sigma, now.shrinkage, prior_variance, rng
    )
    draw_site_variance(regression, parameters, rng)
