"""Sampling regions that are the trees of a random rooted spanning forest.

A unit points to a neighbour (weight w) or is a root: of a null tree (q × area × (1 − π)) or of a tree
with a coefficient (q × area × π). All null trees share the label NULL.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .blocks import has_room, inspect_block, move_block, own_column, price
from .jit import kernel, step
from .regression import NULL, Regression
from .vectors import choose

ROOT = -1
FOREST = np.dtype(
    [
        ("root_rate", np.float64),  # q
        ("live_share", np.float64),  # π
        ("n_trees", np.int64),
        ("interior_rate", np.float64),  # how often a unit is priced when its neighbours are all its own
        ("subtree_limit", np.float64),  # a larger subtree is priced limit / size of the time
        ("visit", np.int64),
    ]
)


class Forest(NamedTuple):
    """A graph of U units in CSR form, the trees on it, and scratch."""

    indptr: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray
    cumulative: np.ndarray  # running sum of the weights within each unit's edges
    degrees: np.ndarray  # (U,) summed weights
    areas: np.ndarray
    root_rates: np.ndarray  # the grid of q
    log_determinants: np.ndarray  # log det(Laplacian + q diag(area)) on that grid
    parents: np.ndarray  # (U,)
    visits: np.ndarray  # (U,) the last visit that reached each unit
    subtree: np.ndarray  # (U + 1,)
    targets: np.ndarray  # (most neighbours + 2,) columns that a subtree can go to
    scores: np.ndarray  # as long as the targets, the grid of q or the units
    now: Any  # FOREST


@step
def _plant_roots(forest: Forest, regression: Regression, rng: np.random.Generator) -> None:
    """Draw the root of each region with a coefficient, in proportion to area."""
    remaining = regression.work[2]
    for column in range(regression.now.n_columns):
        remaining[column] = 0.0
    for unit, column in enumerate(regression.labels):
        if column != NULL:
            remaining[column] += forest.areas[unit]
    for column in range(regression.now.n_fixed, regression.now.n_columns):
        remaining[column] *= rng.random() * (1 - 1e-12)
    for unit, column in enumerate(regression.labels):
        if column != NULL:
            remaining[column] -= forest.areas[unit]
            if remaining[column] < 0:
                remaining[column] = math.inf
                forest.parents[unit], forest.visits[unit] = ROOT, forest.now.visit


@step
def draw_trees(forest: Forest, regression: Regression, rng: np.random.Generator) -> None:
    """Redraw every tree given the labels, by Wilson's loop-erased walks.

    A walk never leaves its label. On null units it also stops, at the rate of the null roots, so that
    their number and places are redrawn too.
    """
    now, labels, parents, visits = forest.now, regression.labels, forest.parents, forest.visits
    now.visit += 1
    _plant_roots(forest, regression, rng)
    now.n_trees = regression.now.n_columns - regression.now.n_fixed
    visit = now.visit
    for start in range(len(labels)):
        label, unit = labels[start], start
        stop_rate = now.root_rate * (1 - now.live_share) if label == NULL else 0.0
        while visits[unit] != visit:
            position = rng.random() * (forest.degrees[unit] + stop_rate * forest.areas[unit])
            if position >= forest.degrees[unit] and label == NULL:
                parents[unit], visits[unit] = ROOT, visit
                now.n_trees += 1
                break
            edge = forest.indptr[unit]
            for other in range(edge, forest.indptr[unit + 1] - 1):
                edge += position >= forest.cumulative[other]
            neighbour = forest.neighbours[edge]
            parents[unit] = neighbour
            unit = neighbour if labels[neighbour] == label else unit
        unit = start
        while visits[unit] != visit:
            visits[unit] = visit
            unit = parents[unit]


@step
def _collect_subtree(forest: Forest, top: int, limit: float) -> int:
    """List and mark the units under `top`. Return their number, or 0 if it is past the limit."""
    forest.now.visit += 1
    subtree, size, done = forest.subtree, 1, 0
    subtree[0] = top
    while done < size:
        unit = subtree[done]
        forest.visits[unit] = forest.now.visit
        for edge in range(forest.indptr[unit], forest.indptr[unit + 1]):
            subtree[size] = forest.neighbours[edge]
            size += forest.parents[forest.neighbours[edge]] == unit
        if size > limit:
            return 0
        done += 1
    return size


@step
def _list_targets(forest: Forest, labels: np.ndarray, unit: int) -> tuple[int, int]:
    """List NULL and the columns next to `unit` outside its subtree, with their prior weights.

    Return how many there are, and the index of the one that would leave the unit interior, or −1.
    """
    targets, scores = forest.targets, forest.scores
    targets[0], scores[0], count = NULL, 0.0, 1
    for edge in range(forest.indptr[unit], forest.indptr[unit + 1]):
        neighbour = forest.neighbours[edge]
        if forest.visits[neighbour] != forest.now.visit:
            k = 0
            while k < count and targets[k] != labels[neighbour]:
                k += 1
            if k == count:
                targets[k], scores[k], count = labels[neighbour], 0.0, count + 1
            scores[k] += forest.weights[edge]
    interior = 0 if count == 1 else 1 if count == 2 and scores[0] == 0 else -1
    scores[0] += forest.now.root_rate * forest.areas[unit] * (1 - forest.now.live_share)
    return count, interior


@step
def _draw_parent(forest: Forest, labels: np.ndarray, unit: int, target: int, rng: np.random.Generator) -> int:
    """Draw the parent of a unit that joins `target`, by reservoir sampling."""
    now, parent = forest.now, ROOT
    total = now.root_rate * forest.areas[unit] * (1 - now.live_share) if target == NULL else 0.0
    for edge in range(forest.indptr[unit], forest.indptr[unit + 1]):
        neighbour = forest.neighbours[edge]
        if labels[neighbour] == target and forest.visits[neighbour] != now.visit:
            total += forest.weights[edge]
            if rng.random() * total <= forest.weights[edge]:
                parent = neighbour
    return parent


@step
def _move_subtree(forest: Forest, regression: Regression, unit: int, rng: np.random.Generator) -> None:
    """Redraw the region of a unit and all that hangs from it, or skip it.

    Interior units and large subtrees seldom move, so they are priced only now and then. Weighting each
    option by the chance that it would be priced in turn keeps the move reversible.
    """
    now, labels, scores = forest.now, regression.labels, forest.scores
    source, limit = labels[unit], math.inf
    if source == NULL or forest.parents[unit] != ROOT:
        foreign = 0
        for edge in range(forest.indptr[unit], forest.indptr[unit + 1]):
            foreign += labels[forest.neighbours[edge]] != source
        if foreign == 0 and rng.random() >= now.interior_rate:
            return
        limit = now.subtree_limit / rng.random()
    size = _collect_subtree(forest, unit, limit)
    if size == 0:
        return
    block = forest.subtree[:size]
    count, interior = _list_targets(forest, labels, unit)
    if interior >= 0:
        scores[interior] *= now.interior_rate
    inspect_block(regression, block, source)
    forest.targets[count] = own_column(regression, source, size, rng)
    scores[count] = now.root_rate * forest.areas[unit] * now.live_share * max(1.0, size / now.subtree_limit)
    for k in range(count + 1):
        scores[k] = math.log(scores[k]) + price(regression, source, forest.targets[k])
    target = forest.targets[choose(scores, count + 1, rng)]
    if target != source:
        forest.parents[unit] = _draw_parent(forest, labels, unit, target, rng)
        move_block(regression, block, source, target)


@step
def _draw_rates(forest: Forest, n_live: int, rng: np.random.Generator) -> None:
    """Draw π from its beta conditional, and q on its grid."""
    now = forest.now
    live, null = rng.standard_gamma(1.0 + n_live), rng.standard_gamma(1.0 + now.n_trees - n_live)
    now.live_share = live / (live + null)
    for k, rate in enumerate(forest.root_rates):
        forest.scores[k] = now.n_trees * math.log(rate) - forest.log_determinants[k]
    now.root_rate = forest.root_rates[choose(forest.scores, len(forest.root_rates), rng)]


@kernel
def sweep_forest(
    forest: Forest, regression: Regression, passes: int, learn: bool, rng: np.random.Generator
) -> None:
    """Redraw the trees, then π and q if they are learned, then each unit's parent; `passes` times over."""
    for _ in range(passes):
        draw_trees(forest, regression, rng)
        if learn:
            _draw_rates(forest, regression.now.n_columns - regression.now.n_fixed, rng)
        for unit in range(len(forest.parents)):
            if not has_room(regression):
                return
            _move_subtree(forest, regression, unit, rng)
