"""SLIC on a graph: k-means with distances measured along paths."""

from numbers import Integral

import numpy as np
from scipy.sparse import csgraph

from neurosir.errors import InputError
from neurosir.spaces.graph import Graph
from neurosir.spaces.seeds import apportion, bisect, central_nodes, jitter, landmark_positions

ROUNDS = 8
# The last rounds keep the centres still and only even out the areas.
SETTLING_ROUNDS = 3
BALANCE = 0.5
# Crossing a unit jump in the features costs this many patch radii.
FEATURE_WEIGHT = 6.0


def checked_count(count: int) -> int:
    """The count, if it is a positive whole number."""
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of superpixels must be a whole number of at least 1, got {count!r}.")
    return int(count)


def patches(graph: Graph, count: int, features: np.ndarray | None = None) -> np.ndarray:
    """Divide a graph into compact, connected patches of about equal area.

    Each round gives every node to the centre with the shortest path to it, which keeps patches connected,
    moves the centres to the middle of their patches, and gives small patches a head start in the next.
    The result is deterministic and does not depend on the unit of length.

    Parameters
    ----------
    graph : Graph
    count : int
        Patches wanted. Each piece of the graph that is too small to earn one adds one more.
    features : (size, k) array, optional
        On the scale of correlations. Borders are drawn to where they change sharply.

    Returns
    -------
    (size,) int32 array
        Labels from 0, in the order of the patches' centres.
    """
    if checked_count(count) >= graph.size:
        return np.arange(graph.size, dtype=np.int32)
    pieces = graph.pieces
    quotas = apportion(count, np.bincount(pieces, graph.areas), np.bincount(pieces))
    if quotas.max() == 1:
        return pieces.astype(np.int32)
    areas = graph.areas / graph.areas.mean() * (1 + jitter(graph.size))
    unit = graph.distances.mean()
    steps = graph.distances / unit * (1 + jitter(len(graph.distances)))
    positions = graph.positions / unit if graph.positions.size else landmark_positions(graph, steps)
    positions = positions + jitter(*positions.shape)
    labels = bisect(pieces, quotas, areas, positions)
    centres = central_nodes(labels, areas, positions)
    targets = (np.bincount(pieces, areas) / quotas)[pieces[centres]]
    labels, reach = _grow(graph, steps, centres)
    radius = max(np.average(reach, weights=areas), 0.5)
    if features is not None:
        steps = np.hypot(steps, FEATURE_WEIGHT * radius * _jumps(graph, features))
    delays, sources = np.zeros(graph.size), graph.sources
    handicaps = np.zeros(len(centres))
    for remaining in range(ROUNDS, 0, -1):
        if remaining > SETTLING_ROUNDS:
            centres = central_nodes(labels, areas, positions)
        handicaps += BALANCE * radius * np.log(np.bincount(labels, areas) / targets).clip(-0.5, 0.5)
        # Every path from a centre begins with one of its own edges, so a handicap can be put on those.
        delays[:] = 0
        delays[centres] = handicaps - handicaps.min()
        labels, _ = _grow(graph, steps + delays[sources], centres)
    return np.argsort(np.argsort(centres)).astype(np.int32)[labels]


def _grow(graph: Graph, steps: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of each node's nearest centre, and the length of the path to it."""
    reach, _, nearest = csgraph.dijkstra(
        graph.matrix(steps), indices=centres, min_only=True, return_predecessors=True
    )
    numbers = np.empty(graph.size, dtype=np.int64)
    numbers[centres] = np.arange(len(centres))
    return numbers[nearest], reach


def _jumps(graph: Graph, features: np.ndarray) -> np.ndarray:
    """How far the change of features along each edge exceeds the usual change, which is mostly noise."""
    sources = graph.sources
    change = np.sqrt(sum((column[sources] - column[graph.indices]) ** 2 for column in features.T.copy()))
    return np.maximum(change - np.median(change), 0)
