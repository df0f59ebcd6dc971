"""Partition moves under the Ewens-Pitman attraction prior: single units, and whole branches.

Each costs O(U) a unit beside the likelihood, for all clusters together.
"""

import math

import numpy as np

from .blocks import has_room, is_whole
from .epa_attraction import OWN, TOTAL, Attraction, attach, detach, reset_sums
from .jit import kernel, step
from .reassign import reassign
from .regression import Regression

FIRST_CHILD, NEXT_SIBLING, BRANCH = 0, 1, 2
ROOT = -2
"""The next sibling of a unit that has no parent."""
LARGE = 1e30
"""A running product is folded into its logarithm here, before one more factor can overflow it."""


@step
def _score_joining(epa: Attraction, regression: Regression, position: int, opened: int) -> None:
    """Put in `work[2]` the log factor of the unit at this position, if it joins each earlier cluster."""
    scores, unit, total = regression.work[2], epa.order[position], 0.0
    for column in range(regression.now.n_columns):
        scores[column] = 0.0
    for earlier in epa.order[:position]:
        scores[regression.labels[earlier]] += epa.similarities[unit, earlier]
        total += epa.similarities[unit, earlier]
    for column in range(regression.now.n_columns):
        weight = (position - epa.now.discount * opened) * scores[column]
        scores[column] = math.log(weight / total) if weight > 0 else -math.inf


@step
def _log_opening(epa: Attraction, regression: Regression, source: int, size: int) -> float:
    """log(α + δM) for the M clusters that remain without the block."""
    rest = regression.now.n_columns - regression.now.n_fixed - is_whole(regression, source, size)
    return math.log(epa.now.concentration + epa.now.discount * rest) if rest else 0.0


@step
def _score_unit(epa: Attraction, regression: Regression, position: int, opened: int) -> None:
    """The full conditional of a detached unit: its own factor, and what it does to every later one."""
    scores, products, labels = regression.work[2], epa.scores, regression.labels
    unit, discount, count = epa.order[position], epa.now.discount, regression.now.n_columns
    _score_joining(epa, regression, position, opened)
    for column in range(regression.now.n_fixed, count):
        products[column - regression.now.n_fixed] = 1.0
    crowding = 1.0  # what the units passed so far lose if this one opens a cluster
    for place in range(position + 1, len(labels)):
        later = epa.order[place]
        own, similarity, room = epa.sums[OWN, later], epa.similarities[unit, later], place - discount * opened
        if own == 0:  # the unit would take over as the first of this cluster
            share = similarity / epa.sums[TOTAL, later]
            scores[labels[later]] = math.log(crowding * (room - discount) * share)
            opened += 1
            continue
        cluster = labels[later] - regression.now.n_fixed
        products[cluster] *= 1 + similarity / own
        if products[cluster] > LARGE:
            scores[labels[later]] += math.log(products[cluster])
            products[cluster] = 1.0
        crowding *= 1 - discount / room
    for column in range(regression.now.n_fixed, count):
        scores[column] += math.log(products[column - regression.now.n_fixed])
    scores[count] = _log_opening(epa, regression, labels[unit], 1) + math.log(crowding)


@kernel
def sweep_units(epa: Attraction, regression: Regression, rng: np.random.Generator) -> None:
    """Redraw each unit's cluster from its exact full conditional. It leaves the sums current."""
    labels, opened = regression.labels, 0
    for position in range(len(labels)):
        reset_sums(epa, labels, position)
    for position, unit in enumerate(epa.order):
        if not has_room(regression):
            return
        detach(epa, labels, position, OWN)
        _score_unit(epa, regression, position, opened)
        reassign(regression, epa.order[position : position + 1], regression.work[2], rng)
        attach(epa, labels, position, OWN)
        reset_sums(epa, labels, position)
        opened += epa.sums[OWN, unit] == 0


@step
def _draw_trees(epa: Attraction, labels: np.ndarray, rng: np.random.Generator) -> None:
    """Give each unit a parent among the earlier units of its cluster, in proportion to their similarity."""
    for position, unit in enumerate(epa.order):
        reset_sums(epa, labels, position)
        epa.links[FIRST_CHILD, unit], epa.links[NEXT_SIBLING, unit] = -1, ROOT
        left, parent = rng.random() * epa.sums[OWN, unit], -1
        for earlier in epa.order[:position]:
            if labels[earlier] == labels[unit]:
                left, parent = left - epa.similarities[unit, earlier], earlier
                if left < 0:
                    break
        if parent >= 0:
            epa.links[NEXT_SIBLING, unit] = epa.links[FIRST_CHILD, parent]
            epa.links[FIRST_CHILD, parent] = unit


@step
def _gather_branch(epa: Attraction, unit: int) -> int:
    """List the unit and all its descendants in `links[BRANCH]`, and return their number."""
    members, size, done = epa.links[BRANCH], 1, 0
    members[0] = unit
    while done < size:
        child = epa.links[FIRST_CHILD, members[done]]
        while child >= 0:
            members[size], child = child, epa.links[NEXT_SIBLING, child]
            size += 1
        done += 1
    return size


@step
def _log_crowding(epa: Attraction, position: int, opened: int) -> float:
    """What the later units that have parents lose if the one at this position opens a cluster."""
    discount, crowding = epa.now.discount, 1.0
    if discount > 0:
        for place in range(position + 1, len(epa.order)):
            if epa.links[NEXT_SIBLING, epa.order[place]] == ROOT:
                opened += 1
            else:
                crowding *= 1 - discount / (place - discount * opened)
    return math.log(crowding)


@kernel
def sweep_branches(epa: Attraction, regression: Regression, rng: np.random.Generator) -> None:
    """Split, merge and shift clusters by moving branches. It leaves the sums stale.

    Joining a cluster in proportion to summed similarity is choosing one earlier unit as a parent. Given
    the later units' parents, a unit's new parent takes its whole branch along. Going down the order, a
    parent is never needed again once it has been redrawn, so only its cluster is drawn.
    """
    scores, opened = regression.work[2], 0
    _draw_trees(epa, regression.labels, rng)
    for position, unit in enumerate(epa.order):
        if not has_room(regression):
            return
        branch = epa.links[BRANCH][: _gather_branch(epa, unit)]
        _score_joining(epa, regression, position, opened)
        opening = _log_opening(epa, regression, regression.labels[unit], len(branch))
        scores[regression.now.n_columns] = opening + _log_crowding(epa, position, opened)
        reassign(regression, branch, scores, rng)
        opened += is_whole(regression, regression.labels[unit], len(branch))
