"""The state of the Ewens-Pitman attraction prior, and the moves that leave the partition alone.

Units arrive in an order. The one that t others precede, in M clusters, opens a cluster with probability
(α + δM) / (α + t), and joins one with probability (t − δM) / (α + t) × own / total, where `total` is its
summed similarity to the earlier units and `own` the part of that from the cluster.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import kernel, step
from .vectors import choose

OWN, TOTAL = 0, 1
DEEPEST_DECAY = 600.0
"""Similarities are exp(−min(τd, this)), so that they and their ratios stay within double precision."""
CANCELLATION = 1e-6
"""A sum that falls to this share of its peak has lost too many digits, and is added up again."""

ATTRACTION = np.dtype(
    [("concentration", np.float64), ("discount", np.float64), ("temperature", np.float64)],
)
CONCENTRATION_PRIOR = (1.0, 1.0)
"""Shape and rate of the gamma prior of a learned α."""
DISCOUNT_PRIOR = 4.0
"""A learned δ is beta(1, this)."""
TEMPERATURE_PRIOR = (4.0, 1.0)
"""Shape and rate of the gamma prior of a learned τ."""


class Attraction(NamedTuple):
    """The prior's state for U units, and scratch."""

    distances: np.ndarray  # (U, U)
    similarities: np.ndarray  # (U, U)
    order: np.ndarray  # (U,) the units as they arrive
    sums: np.ndarray  # (2, U) OWN and TOTAL by unit; OWN is exactly 0 for the first of a cluster
    peaks: np.ndarray  # (2, U) the most that each sum has been since it was last added up
    scores: np.ndarray  # (U + 1,)
    links: np.ndarray  # (3, U) integers
    now: Any  # ATTRACTION


@step
def _similarity(temperature: float, distance: float) -> float:
    return math.exp(-min(temperature * distance, DEEPEST_DECAY))


@kernel
def fill_similarities(epa: Attraction) -> None:
    for j in range(len(epa.order)):
        for k in range(j + 1):
            value = _similarity(epa.now.temperature, epa.distances[j, k])
            epa.similarities[j, k] = epa.similarities[k, j] = value


@step
def add_up(epa: Attraction, labels: np.ndarray, position: int, skipped: int) -> tuple[float, float]:
    """The own and total attraction of the unit at this position, to all earlier units but one."""
    unit, own, total = epa.order[position], 0.0, 0.0
    for earlier in epa.order[:position]:
        value = epa.similarities[unit, earlier] if earlier != skipped else 0.0
        total += value
        own += value if labels[earlier] == labels[unit] else 0.0
    return own, total


@step
def reset_sums(epa: Attraction, labels: np.ndarray, position: int) -> None:
    unit = epa.order[position]
    own, total = add_up(epa, labels, position, -1)
    epa.sums[OWN, unit] = epa.peaks[OWN, unit] = own
    epa.sums[TOTAL, unit] = epa.peaks[TOTAL, unit] = total


@step
def detach(epa: Attraction, labels: np.ndarray, position: int, kind: int) -> None:
    """Take the unit at this position out of the later units' sums of one kind."""
    unit, sums, peaks = epa.order[position], epa.sums[kind], epa.peaks[kind]
    for place in range(position + 1, len(labels)):
        later = epa.order[place]
        if kind == TOTAL or labels[later] == labels[unit]:
            sums[later] -= epa.similarities[unit, later]
            if sums[later] < CANCELLATION * peaks[later]:
                sums[later] = peaks[later] = add_up(epa, labels, place, unit)[kind]


@step
def attach(epa: Attraction, labels: np.ndarray, position: int, kind: int) -> None:
    """Undo `detach`, for the unit's present position and cluster."""
    unit, sums, peaks = epa.order[position], epa.sums[kind], epa.peaks[kind]
    for later in epa.order[position + 1 :]:
        if kind == TOTAL or labels[later] == labels[unit]:
            sums[later] += epa.similarities[unit, later]
            peaks[later] = max(peaks[later], sums[later])


@step
def _score_places(epa: Attraction, labels: np.ndarray, unit: int) -> None:
    """Log prior of each place for a detached unit, which is last in `order`, as it moves from the front."""
    discount, own, total = epa.now.discount, 0.0, 0.0
    opened, passed = 0, 0.0  # clusters before the place; the log change in the factors of the units passed
    for place in range(len(labels)):
        epa.scores[place] = passed + (math.log((place - discount * opened) * own / total) if own > 0 else 0.0)
        other = epa.order[place]
        if other == unit:
            return
        similarity, together = epa.similarities[unit, other], labels[other] == labels[unit]
        its_own, its_total = epa.sums[OWN, other], epa.sums[TOTAL, other]
        ahead = (place - discount * opened) * its_own / its_total if its_own > 0 else 1.0
        joined, behind = its_own + (similarity if together else 0.0), 1.0
        if joined > 0:
            behind = (place + 1 - discount * (opened + (own == 0))) * joined / (its_total + similarity)
        passed += math.log(ahead / behind)
        opened += its_own == 0
        own += similarity if together else 0.0
        total += similarity


@kernel
def shuffle_order(epa: Attraction, labels: np.ndarray, count: int, rng: np.random.Generator) -> None:
    """Take `count` random units out of the order in turn, and put each back by Gibbs sampling, in O(U)."""
    order, size = epa.order, len(labels)
    for position in range(size):
        reset_sums(epa, labels, position)
    for _ in range(count):
        position = int(rng.random() * size)
        unit = order[position]
        for kind in (OWN, TOTAL):
            detach(epa, labels, position, kind)
        for place in range(position, size - 1):
            order[place] = order[place + 1]
        order[size - 1] = unit
        _score_places(epa, labels, unit)
        position = choose(epa.scores, size, rng)
        for place in range(size - 1, position, -1):
            order[place] = order[place - 1]
        order[position] = unit
        reset_sums(epa, labels, position)
        for kind in (OWN, TOTAL):
            attach(epa, labels, position, kind)


@step
def _log_openings(epa: Attraction, concentration: float, discount: float) -> float:
    """The log prior's terms in α and δ, with their own priors, on the scale of log α and δ."""
    shape, rate = CONCENTRATION_PRIOR
    total = shape * math.log(concentration) - rate * concentration
    total += (DISCOUNT_PRIOR - 1) * math.log(1 - discount)
    opened = 1
    for position in range(1, len(epa.order)):
        opens = epa.sums[OWN, epa.order[position]] == 0
        weight = concentration + discount * opened if opens else position - discount * opened
        total += math.log(weight / (concentration + position))
        opened += opens
    return total


@kernel
def learn_openings(
    epa: Attraction, learn_concentration: bool, learn_discount: bool, rng: np.random.Generator
) -> None:
    """Metropolis steps for α and δ. The sums must be current."""
    now = epa.now
    current = _log_openings(epa, now.concentration, now.discount)
    for turn in range(4):
        concentration, discount, stride = (
            now.concentration,
            now.discount,
            rng.random() * rng.standard_normal(),
        )
        if turn % 2 == 0 and learn_concentration:
            concentration *= math.exp(2 * stride)
        elif turn % 2 == 1 and learn_discount:
            discount += 0.3 * stride
        if 0 <= discount < 1:
            proposed = _log_openings(epa, concentration, discount)
            if -rng.standard_exponential() < proposed - current:
                now.concentration, now.discount, current = concentration, discount, proposed


@kernel
def learn_temperature(epa: Attraction, labels: np.ndarray, rng: np.random.Generator) -> bool:
    """A Metropolis step for log τ, from current sums. If it is taken, the similarities must be refilled."""
    now, (shape, rate) = epa.now, TEMPERATURE_PRIOR
    stride = rng.random() * rng.standard_normal() * 0.7
    proposed = now.temperature * math.exp(stride)
    gain = shape * stride - rate * (proposed - now.temperature)
    for position, unit in enumerate(epa.order):
        if epa.sums[OWN, unit] > 0:
            own, total = 0.0, 0.0
            for earlier in epa.order[:position]:
                value = _similarity(proposed, epa.distances[unit, earlier])
                total += value
                own += value if labels[earlier] == labels[unit] else 0.0
            gain += math.log(own / total) - math.log(epa.sums[OWN, unit] / epa.sums[TOTAL, unit])
    if -rng.standard_exponential() < gain:
        now.temperature = proposed
    return now.temperature == proposed
