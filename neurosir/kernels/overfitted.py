"""The overfitted spatial mixture: each tree of a random rooted forest draws one of K classes.

A unit points to a neighbour (weight w) and copies its class, or is a root (weight q × area) and draws a
class from weights π ~ Dirichlet(α). The forest's normaliser does not depend on π, so π integrates out.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import kernel, step
from .mixture import inspect_units, price_units, shift_units
from .spanning import ROOT, collect_subtree, wide
from .tallies import Tally, gather, shift
from .vectors import choose, clear

ROOT_PROPOSALS = 0.05
"""The share of a unit's proposals that make it a root."""
COLOURING = np.dtype(
    [
        ("sparsity", np.float64),  # α
        ("root_rate", np.float64),  # q, which is log-uniform between the next two
        ("lowest_rate", np.float64),
        ("highest_rate", np.float64),
        ("subtree_limit", np.float64),  # a larger subtree is priced limit / size of the time
        ("n_trees", np.int64),
        ("clock", np.int64),
    ]
)


class Colouring(NamedTuple):
    """A graph of U units in CSR form, the trees on it, and scratch."""

    indptr: np.ndarray
    neighbours: np.ndarray
    cumulative: np.ndarray  # running sum of the weights within each unit's edges
    degrees: np.ndarray  # (U,) summed weights
    areas: np.ndarray
    one_class: np.ndarray  # (U,) zeros
    parents: np.ndarray  # (U,)
    marks: np.ndarray  # (U,)
    block: np.ndarray  # (U + 1,)
    roots: np.ndarray  # (K,) trees of each class
    scores: np.ndarray  # (K,)
    now: Any  # COLOURING


@step
def _edge_at(cumulative: np.ndarray, first: int, after: int, position: float) -> np.uint32:
    """The edge at this position along the summed weights of one unit's edges."""
    edge = np.uint32(first)
    for other in range(edge, np.uint32(after - 1)):
        edge += np.uint32(position >= cumulative[other])
    return edge


@step
def _draw_forest(state: Colouring, labels: np.ndarray, rng: np.random.Generator) -> int:
    """Draw the trees within the classes by Wilson's walks, at the root rates in `scores`; return how many."""
    state.now.clock += 1
    clock, marks, parents, count = state.now.clock, state.marks, state.parents, 0
    for start in range(len(labels)):
        unit, label = start, labels[start]
        while marks[unit] != clock:
            position = rng.random() * (state.degrees[unit] + state.scores[label] * state.areas[unit])
            if position >= state.degrees[unit]:
                parents[unit], marks[unit], count = ROOT, clock, count + 1
            else:
                edge = _edge_at(state.cumulative, state.indptr[unit], state.indptr[unit + 1], position)
                neighbour = parents[unit] = state.neighbours[edge]
                unit = neighbour if labels[neighbour] == label else unit
        unit = start
        while marks[unit] != clock:
            marks[unit], unit = clock, parents[unit]
    return count


@step
def _draw_root_rate(state: Colouring, settling: bool, rng: np.random.Generator) -> None:
    """Update q by the exchange algorithm: a forest drawn from the prior cancels the normaliser.

    While settling, q jumps to where the prior would give as many trees as there are.
    """
    now = state.now
    stride = 0.0 if settling else 1.5 * rng.standard_normal() / math.sqrt(now.n_trees)
    proposed = state.scores[0] = now.root_rate * math.exp(stride)
    if now.lowest_rate <= proposed <= now.highest_rate:
        count = _draw_forest(state, state.one_class, rng)
        if settling:
            now.root_rate = min(max(proposed * now.n_trees / count, now.lowest_rate), now.highest_rate)
        elif -rng.standard_exponential() < stride * (now.n_trees - count):
            now.root_rate = proposed


@step
def _replant(state: Colouring, labels: np.ndarray, rng: np.random.Generator) -> None:
    """Draw π given the trees, and then the trees given π and the classes."""
    now, total = state.now, 0.0
    for k in range(len(state.roots)):
        state.scores[k] = rng.standard_gamma(now.sparsity + state.roots[k])
        total += state.scores[k]
    for k in range(len(state.roots)):
        state.scores[k] *= now.root_rate / total
    now.n_trees = _draw_forest(state, labels, rng)
    clear(state.roots)
    for unit in range(len(labels)):
        state.roots[labels[unit]] += state.parents[unit] == ROOT


@step
def _inspect(tally: Tally, block: np.ndarray, source: int) -> None:
    """A tally of dimension 0 has known classes: its statistics are each unit's log density under them."""
    if tally.now.dimension:
        inspect_units(tally, block, source)
    else:
        gather(tally, block)


@step
def _price(tally: Tally, source: int, target: int) -> float:
    if tally.now.dimension:
        return price_units(tally, source, target)
    return tally.block[0, target] - tally.block[0, source]


@step
def _shift(tally: Tally, block: np.ndarray, source: int, target: int) -> None:
    if tally.now.dimension:
        shift_units(tally, block, source, target)
    else:
        shift(tally, block, source, target)


@step
def _recolour(state: Colouring, tally: Tally, root: int, rng: np.random.Generator) -> None:
    """Redraw the class of a whole tree."""
    source = wide(tally.labels[root])
    block = state.block[: collect_subtree(state, tally.labels, root, math.inf, True)]
    _inspect(tally, block, source)
    state.roots[source] -= 1
    for k in range(len(state.roots)):
        state.scores[k] = math.log(state.roots[k] + state.now.sparsity) + _price(tally, source, k)
    target = choose(state.scores, len(state.roots), rng)
    state.roots[target] += 1
    if target != source:
        _shift(tally, block, source, target)


@step
def _odds(state: Colouring, unit: int, parent: int, label: int, own: int) -> float:
    """A link's prior over its proposal. `own` is the class that counts the unit as a root now, or −1."""
    now, count = state.now, len(state.roots)
    if parent != ROOT:
        return state.degrees[unit] / (1 - ROOT_PROPOSALS)
    share = (state.roots[label] - (own == label) + now.sparsity) / (
        now.n_trees - (own >= 0) + count * now.sparsity
    )
    return now.root_rate * state.areas[unit] * share * count / ROOT_PROPOSALS


@step
def _relink(
    state: Colouring, tally: Tally, unit: int, parent: int, target: int, rng: np.random.Generator
) -> None:
    """Accept or reject a new parent, or a root, of another class. The unit's subtree goes with it."""
    now, source, old = state.now, wide(tally.labels[unit]), wide(state.parents[unit])
    size = collect_subtree(state, tally.labels, unit, now.subtree_limit / rng.random(), True)
    if size == 0:
        return
    block, own = state.block[:size], source if old == ROOT else -1
    _inspect(tally, block, source)
    odds = _odds(state, unit, parent, target, own) / _odds(state, unit, old, source, own)
    if rng.random() < odds * math.exp(_price(tally, source, target)):
        state.roots[source] -= old == ROOT
        state.roots[target] += parent == ROOT
        now.n_trees += wide(parent == ROOT) - wide(old == ROOT)
        state.parents[unit] = parent
        _shift(tally, block, source, target)


@step
def _offer_links(state: Colouring, tally: Tally, rng: np.random.Generator) -> None:
    """Offer each unit a neighbour by weight, or a root of a random class; its own class changes nothing."""
    labels = tally.labels
    for unit in range(len(labels)):
        if state.degrees[unit] == 0:
            continue
        chance = rng.random()
        if chance < ROOT_PROPOSALS:
            parent, target = wide(ROOT), int(chance / ROOT_PROPOSALS * len(state.roots))
        else:
            position = (1 - chance) / (1 - ROOT_PROPOSALS) * state.degrees[unit]
            edge = _edge_at(state.cumulative, state.indptr[unit], state.indptr[unit + 1], position)
            parent = wide(state.neighbours[edge])
            target = wide(labels[parent])
        if target != labels[unit]:
            _relink(state, tally, unit, parent, target, rng)


@step
def _recolour_trees(state: Colouring, tally: Tally, rng: np.random.Generator) -> None:
    for unit in range(len(state.parents)):
        if state.parents[unit] == ROOT:
            _recolour(state, tally, unit, rng)


@kernel
def sweep_classes(
    state: Colouring, tally: Tally, passes: int, settling: bool, rng: np.random.Generator
) -> None:
    """Redraw the trees; offer each unit a new link, `passes` times; redraw each tree's class, and then q."""
    _replant(state, tally.labels, rng)
    for _ in range(passes):
        _offer_links(state, tally, rng)
    _recolour_trees(state, tally, rng)
    _draw_root_rate(state, settling, rng)
