"""Overlapping patches of many sizes: the candidates for regions."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..spaces import Graph, patches
from ..spaces.seeds import central_nodes, first_of_each, jitter

CENTRES = 256
"""In each part; so the smallest balls, which about tile it, cover 1/256 of its area."""
AT_ONCE = 32
GROWTH = 2**0.5
"""From one area of ball to the next."""
CORE = 1 / 16
"""A ball whose centre lies in this innermost share of another of its size is too like it to try."""


def _centres(graph: Graph) -> np.ndarray:
    """Evenly spread units; one for each piece at least."""
    labels = patches(graph, CENTRES)
    if graph.positions.size:
        return central_nodes(labels, graph.areas, graph.positions)
    return first_of_each(labels, np.zeros(graph.size))


def _nearest_first(graph: Graph) -> list[np.ndarray]:
    """For each centre, the units that it can reach, in the order of their distance along the graph."""
    steps = graph.matrix(graph.distances * (1 + jitter(len(graph.distances))))
    centres, orders = _centres(graph), []
    alone = np.diff(graph.indptr)[centres] == 0
    linked = centres[~alone]
    for start in range(0, len(linked), AT_ONCE):
        for reach in csgraph.dijkstra(steps, indices=linked[start : start + AT_ONCE]):
            within = np.flatnonzero(np.isfinite(reach)).astype(np.int32)
            orders.append(within[np.argsort(reach[within])])
    return orders + list(centres[alone, None])


def balls(graph: Graph) -> Iterator[sparse.csr_array]:
    """Connected balls on the graph of one part, one size after another, from the smallest up.

    Each (balls, U) matrix holds the areas of its balls' units. The first balls are single units,
    and the last are whole pieces.
    """
    yield sparse.diags_array(graph.areas).tocsr()
    orders = _nearest_first(graph)
    covered = [np.cumsum(graph.areas[order]) for order in orders]
    counts = np.ones(len(orders), int)
    totals = np.array([len(order) for order in orders])
    area = graph.areas.sum() / CENTRES
    while (counts < totals).any():
        rows, crowded = [], np.zeros(graph.size, bool)
        for k in np.flatnonzero(counts < totals):
            # The margin keeps rounding, and so the unit of area, from deciding ties on a regular grid.
            count = max(1, int(np.searchsorted(covered[k], area * (1 + 1e-9))))
            if count > counts[k] and not crowded[orders[k][0]]:
                rows.append(orders[k][:count])
                crowded[orders[k][: count if count == totals[k] else int(CORE * count)]] = True
            counts[k] = count
        area *= GROWTH
        if rows:
            indices, indptr = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
            yield sparse.csr_array((graph.areas[indices], indices, indptr), shape=(len(rows), graph.size))
