"""Summaries of drawn partitions, after Wade and Ghahramani (2018).

Draws are (T, U) labels, with −1 for null. All null units of a draw count as one cluster. Each unit
has a whole-number weight, the number of its elements.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ..errors import InputError
from ..kernels.partitions import descend

MAX_SIMILARITY_UNITS = 5000
MAX_CLUSTERS = 128
SPARE_CLUSTERS = 3
MAX_ENTRIES = 20_000_000
"""The search thins the draws so that none of its arrays is larger."""
SCOUT_DRAWS = 96
STARTS = 6
GRAFTS = 12


def spaced(total: int, count: int) -> np.ndarray:
    """At most `count` evenly spread positions below `total`."""
    return np.linspace(0, total - 1, min(total, count)).round().astype(int)


def _compact(labels: np.ndarray) -> np.ndarray:
    """The same clusters, numbered from 0 without gaps."""
    labels = labels.astype(np.intp) - labels.min()
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _by_size(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same clusters, numbered from 0 by falling weight."""
    labels = _compact(labels)
    return np.argsort(np.argsort(-np.bincount(labels, weights), kind="stable"))[labels]


def similarity_matrix(draws: np.ndarray) -> np.ndarray:
    """(U, U) float32 share of the draws in which two units are in one cluster."""
    size = draws.shape[1]
    if size > MAX_SIMILARITY_UNITS:
        raise InputError(
            f"A similarity matrix takes at most {MAX_SIMILARITY_UNITS:,} superpixels, but this fit has "
            f"{size:,}. Use partition_ and credible_ball(), or fit with a smaller n_superpixels."
        )
    by_unit, shares = np.ascontiguousarray(draws.T), np.empty((size, size), np.float32)
    for unit, own in enumerate(by_unit):
        shares[unit, unit:] = shares[unit:, unit] = (by_unit[unit:] == own).sum(axis=1, dtype=np.int32)
    shares /= len(draws)
    return shares


def distances(labels: np.ndarray, draws: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(T,) variation of information between a partition and each draw, in bits."""
    shares, own = weights / weights.sum(), _compact(labels)

    def entropy(clusters: np.ndarray) -> float:
        sizes = np.bincount(clusters, shares)
        return -xlogy(sizes, sizes).sum() / np.log(2)

    count = own.max() + 1
    found = [2 * entropy(draw * count + own) - entropy(draw) for draw in map(_compact, draws)]
    return np.maximum(np.array(found) - entropy(own), 0).round(12)


class _Search:
    """Local search for the partition nearest to some draws."""

    def __init__(self, draws: np.ndarray, weights: np.ndarray) -> None:
        self.weights = weights.astype(np.int32)
        self.cells, self.count = np.empty(draws.shape[::-1], np.uint32), 0
        for column, draw in zip(self.cells.T, map(_compact, draws), strict=True):
            column[:] = draw + self.count
            self.count += int(draw.max()) + 1
        sizes = np.arange(2 * int(weights.sum()) + 1)
        self.xlogx = xlogy(sizes, sizes)

    def improve(self, start: np.ndarray, rounds: int) -> tuple[float, np.ndarray]:
        """The loss and labels that descent from `start` reaches."""
        labels = np.minimum(_by_size(start, self.weights), MAX_CLUSTERS - 1)
        room = min(labels.max() + 1 + SPARE_CLUSTERS, MAX_CLUSTERS)
        table, sizes = np.zeros((self.count, room), np.int32), np.zeros(room, np.int64)
        return descend(self.cells, self.weights, labels, table, sizes, self.xlogx, rounds), labels


def minimum_vi(draws: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(U,) labels with the least expected VI that the search finds; see `numbered` for their order.

    On a few of the draws, it descends from the best of them and from a single cluster, and then grafts
    clusters of other draws onto the best result. It finishes by descending on all of the draws.
    """
    rng = np.random.default_rng(0)
    few = draws[spaced(len(draws), SCOUT_DRAWS)]
    scout = _Search(few, weights)
    starts = sorted(few, key=lambda draw: scout.improve(draw, 0)[0])[:STARTS]
    found = [scout.improve(start, 3) for start in [*starts, np.zeros(draws.shape[1], int)]]
    for _ in range(GRAFTS):
        best = min(found, key=lambda result: result[0])[1]
        draw = _compact(few[rng.integers(len(few))])
        found.append(scout.improve(np.where(draw == rng.integers(draw.max() + 1), -1, best), 2))
    found.sort(key=lambda result: result[0])
    clusters = max(labels.max() for _, labels in found) + 1 + SPARE_CLUSTERS
    per_draw = max(draws.shape[1], clusters * scout.count // len(few))
    search = _Search(draws[spaced(len(draws), max(MAX_ENTRIES // per_draw, SCOUT_DRAWS))], weights)
    # The few draws can favour the wrong one of two close optima, so all of the draws choose among them.
    optima = {round(loss, 6): labels for loss, labels in found}
    best = min(optima.values(), key=lambda labels: search.improve(labels, 0)[0])
    return numbered(search.improve(best, 20)[1], (draws < 0).mean(axis=0), weights)


def numbered(labels: np.ndarray, null: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Number clusters from 1 by falling size, with 0 for all that are more likely null than not.

    `null` (U,) is each unit's probability of being null.
    """
    labels = _by_size(labels, weights)
    live = np.bincount(labels, weights * (null - 0.5)) <= 0
    return (np.cumsum(live) * live).astype(np.int32)[labels]


@dataclass(frozen=True, eq=False)
class CredibleBall:
    """The smallest ball around a partition that holds a given share of the draws.

    Attributes
    ----------
    probability : float
    radius, expected_distance : float
        The ball's radius and the mean distance of all draws, as variation of information in bits.
    farthest, coarsest, finest : label arrays
        The draws that bound the ball: the farthest from its centre (the horizontal bound), and the
        farthest of those with the fewest and with the most clusters (the upper and lower vertical bounds).
    """

    probability: float
    radius: float
    expected_distance: float
    farthest: np.ndarray
    coarsest: np.ndarray
    finest: np.ndarray


def credible_ball(
    centre: np.ndarray, draws: np.ndarray, weights: np.ndarray, probability: float
) -> CredibleBall:
    """The ball around `centre` (U,), with bounds (U,) numbered as by `numbered`."""
    found = distances(centre, draws, weights)
    radius = float(np.quantile(found, probability, method="inverted_cdf"))
    inside = np.flatnonzero(found <= radius)
    inside = inside[np.argsort(-found[inside], kind="stable")]
    counts = np.array([_compact(draws[row]).max() for row in inside])
    bounds = draws[inside[[0, int(counts.argmin()), int(counts.argmax())]]]
    return CredibleBall(
        probability, radius, float(found.mean()), *(numbered(draw, draw < 0, weights) for draw in bounds)
    )
