"""Sampling a partition made by cutting a random minimum spanning forest (Lee, Luo and Sang 2021).

The state is the edges' uniform weights, their minimum spanning forest, and labels under which every region
is a subtree; an edge of the forest between two labels is a cut. Every move keeps the forest minimal for
the weights, so the weights' density cancels. Nothing here knows the likelihood: `next_move` makes the moves
that leave the labels alone, and stops at each one that its caller must price.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import step

ROOT = -1
NEW = -2
"""The target of a block that would become a region to itself."""
wide: Any = np.int64
"""Widens an index, so that the step that takes it is compiled for one type only."""

TREE = np.dtype(
    [
        ("rounds", np.int64),  # of a sweep; each redraws the weights, and then makes passes over the units
        ("passes", np.int64),  # of a round; the first cuts and merges, and the others regraft
        ("interior_rate", np.float64),  # how often a unit is regrafted when its neighbours are all its own
        ("subtree_limit", np.float64),  # a larger subtree is regrafted limit / size of the time
        ("cut_rate", np.float64),  # how often an edge is offered a cut
        ("cut_limit", np.float64),  # and that times limit / size above a larger block
        ("clock", np.int64),  # marks from this value up are current
        ("stage", np.int64),  # the passes made so far in this sweep
        ("unit", np.int64),  # the next unit of this pass
        ("size", np.int64),  # the move on offer: the size of its block,
        ("target", np.int64),  # the label that the block would take,
        ("graft", np.int64),  # the directed edge that it would hang from, or −1 for the same one,
        ("log_ratio", np.float64),  # and the ratio of the partitions' priors and proposals
    ]
)


class Tree(NamedTuple):
    """A graph of U units and E edges in CSR form, the weighted forest on it, and scratch."""

    indptr: np.ndarray
    neighbours: np.ndarray
    edges: np.ndarray  # the number of each directed edge among the E
    ends: np.ndarray  # (E, 2)
    log_counts: np.ndarray  # (U + 2,) log prior of one set of cuts that makes K regions
    weights: np.ndarray  # (E,)
    parents: np.ndarray  # (U,)
    links: np.ndarray  # (U,) the edge to each unit's parent
    ceilings: np.ndarray  # (U,)
    marks: np.ndarray  # (U,)
    block: np.ndarray  # (2U + 2,) a path, or the units of the move on offer
    now: Any  # TREE


@step
def _trace_path(tree: Tree, a: int, b: int) -> tuple[int, int]:
    """List the units whose links make up the path between two others: first those above `a`, then above `b`.

    Return the number above `a`, and the number in all. Both ends climb until one finds the other's trail.
    """
    parents, marks, path, half = tree.parents, tree.marks, tree.block, len(tree.parents) + 1
    tree.now.clock += half
    clock, left, right = tree.now.clock, 0, 0
    marks[a], marks[b], path[0], path[half] = clock, clock, a, b
    while True:
        if parents[a] != ROOT:
            a, left = parents[a], left + 1
            if marks[a] >= clock:
                right = marks[a] - clock
                break
            marks[a], path[left] = clock + left, a
        if parents[b] != ROOT:
            b, right = parents[b], right + 1
            if marks[b] >= clock:
                left = marks[b] - clock
                break
            marks[b], path[half + right] = clock + right, b
    for k in range(right):
        path[left + k] = path[half + k]
    return left, left + right


@step
def _heaviest(tree: Tree, length: int) -> tuple[int, float]:
    """The place and the weight of the heaviest link on the traced path."""
    place, top = 0, -1.0
    for k in range(length):
        weight = tree.weights[tree.links[tree.block[k]]]
        place, top = k if weight > top else place, max(top, weight)
    return place, top


@step
def _rehang(tree: Tree, unit: int, top: int, parent: int, link: int) -> None:
    """Hang `unit` from `parent`, and reverse the links from it up to `top`, or to its root."""
    while unit != ROOT and parent != top:
        above, old_link = tree.parents[unit], tree.links[unit]
        tree.parents[unit], tree.links[unit] = parent, link
        unit, parent, link = above, unit, old_link


@step
def _draw_weights(tree: Tree, rng: np.random.Generator) -> None:
    """Gibbs-sample the weights given the forest: any other edge outweighs each link on its cycle."""
    for unit in range(len(tree.parents)):
        tree.ceilings[unit] = 1.0
    for edge in range(len(tree.weights)):
        a, b = wide(tree.ends[edge, 0]), wide(tree.ends[edge, 1])
        if tree.parents[a] != b and tree.parents[b] != a:
            length = _trace_path(tree, a, b)[1]
            floor = _heaviest(tree, length)[1]
            weight = tree.weights[edge] = floor + (1 - floor) * rng.random()
            for k in range(length):
                tree.ceilings[tree.block[k]] = min(tree.ceilings[tree.block[k]], weight)
    for unit in range(len(tree.parents)):
        if tree.parents[unit] != ROOT:
            tree.weights[tree.links[unit]] = tree.ceilings[unit] * rng.random()


@step
def _exchange_edges(tree: Tree, labels: np.ndarray, rng: np.random.Generator) -> None:
    """Let random edges trade weight and place with the heaviest link on their cycle, if the regions stay."""
    weights = tree.weights
    for _ in range(len(weights) // 2 + 1 if len(weights) else 0):
        edge = int(rng.random() * len(weights))
        a, b = wide(tree.ends[edge, 0]), wide(tree.ends[edge, 1])
        if tree.parents[a] != b and tree.parents[b] != a:
            left, length = _trace_path(tree, a, b)
            place, weight = _heaviest(tree, length)
            top = wide(tree.block[place])
            if labels[a] == labels[b] or labels[top] != labels[tree.parents[top]]:
                weights[tree.links[top]], weights[edge] = weights[edge], weight
                _rehang(tree, a if place < left else b, top, b if place < left else a, edge)


@step
def collect_subtree(tree: Any, labels: np.ndarray, top: int, limit: float, past_cuts: bool) -> int:
    """List and mark the units under `top`. Return their number, or 0 if it is past the limit.

    `tree` is anything with a `Tree`'s graph, parents, marks, block and clock.
    """
    tree.now.clock += len(labels) + 1
    block, size, done = tree.block, 1, 0
    block[0] = top
    while done < size:
        unit = block[done]
        tree.marks[unit] = tree.now.clock
        for place in range(tree.indptr[unit], tree.indptr[unit + 1]):
            neighbour = block[size] = tree.neighbours[place]
            size += (tree.parents[neighbour] == unit) & (past_cuts | (labels[neighbour] == labels[top]))
        if size > limit:
            return 0
        done += 1
    return size


@step
def _lightest_exit(tree: Tree, size: int, link: int, other: int) -> float:
    """The least weight of the edges that leave the collected subtree, but for these two."""
    least = 1.0
    for k in range(size):
        unit = tree.block[k]
        for place in range(tree.indptr[unit], tree.indptr[unit + 1]):
            edge = tree.edges[place]
            leaves = (tree.marks[tree.neighbours[place]] < tree.now.clock) & (edge != link) & (edge != other)
            least = min(least, tree.weights[edge] if leaves else 1.0)
    return least


@step
def settle(tree: Tree, unit: int) -> None:
    """Make the forest's part of the move on offer, whose block starts at `unit`. The caller relabels."""
    if tree.now.graft >= 0:
        old, new = tree.links[unit], tree.edges[tree.now.graft]
        tree.weights[old], tree.weights[new] = tree.weights[new], tree.weights[old]
        tree.parents[unit], tree.links[unit] = tree.neighbours[tree.now.graft], new


@step
def _offer_graft(tree: Tree, labels: np.ndarray, unit: int, rng: np.random.Generator) -> bool:
    """Try to hang a unit from another neighbour, the two edges trading weights. Return whether to price it.

    The forest stays minimal if every other edge out of the subtree outweighs the path between the parents.
    """
    now, parent, first, last = tree.now, tree.parents[unit], tree.indptr[unit], tree.indptr[unit + 1] - 1
    place = first + int(rng.random() * (last - first))
    place = last if tree.neighbours[place] == parent else place
    neighbour = tree.neighbours[place]
    if neighbour == parent or tree.parents[neighbour] == unit:
        return False
    size = collect_subtree(tree, labels, unit, now.subtree_limit / rng.random(), True)
    if size == 0 or tree.marks[neighbour] >= now.clock:
        return False
    least = _lightest_exit(tree, size, tree.links[unit], tree.edges[place])
    if _heaviest(tree, _trace_path(tree, wide(parent), wide(neighbour))[1])[1] > least:
        return False
    now.graft = place
    if labels[neighbour] == labels[unit] or labels[parent] != labels[unit]:
        settle(tree, unit)
        return False
    now.size = collect_subtree(tree, labels, unit, math.inf, False)
    now.target, now.log_ratio = labels[neighbour], 0.0
    return True


@step
def _offer_cut(tree: Tree, labels: np.ndarray, unit: int, count: int, rng: np.random.Generator) -> bool:
    """Offer to cut a unit's link, or to mend it if it is cut. Return whether there is a move to price."""
    now, above = tree.now, labels[tree.parents[unit]]
    whole = above != labels[unit]
    now.size = collect_subtree(tree, labels, unit, math.inf if whole else now.cut_limit / rng.random(), False)
    if now.size == 0:
        return False
    change = -1 if whole else 1
    offered = now.cut_rate * min(1.0, now.cut_limit / now.size)
    now.log_ratio = tree.log_counts[count + change] - tree.log_counts[count] - change * math.log(offered)
    now.target, now.graft = above if whole else NEW, -1
    return True


@step
def next_move(tree: Tree, labels: np.ndarray, count: int, rng: np.random.Generator) -> bool:
    """Go on with the sweep, on `count` regions, until a move needs a price. Return False when it is over."""
    now, size = tree.now, len(labels)
    while now.stage < now.rounds * now.passes:
        cutting = now.stage % now.passes == 0
        if cutting and now.unit == 0:
            _rehang(tree, int(rng.random() * size), wide(NEW), wide(ROOT), wide(0))
            _exchange_edges(tree, labels, rng)
            _draw_weights(tree, rng)
        for unit in range(now.unit, size):
            if tree.parents[unit] == ROOT:
                continue
            if cutting:
                due = labels[tree.parents[unit]] != labels[unit] or rng.random() < now.cut_rate
                offered = due and _offer_cut(tree, labels, unit, count, rng)
            else:
                # A regraft never changes whether a unit is on a border, so it needs no Hastings factor.
                foreign = 0
                for place in range(tree.indptr[unit], tree.indptr[unit + 1]):
                    foreign += labels[tree.neighbours[place]] != labels[unit]
                due = foreign > 0 or rng.random() < now.interior_rate
                offered = due and _offer_graft(tree, labels, unit, rng)
            if offered:
                now.unit = unit + 1
                return True
        now.stage, now.unit = now.stage + 1, 0
    now.stage = 0
    return False
