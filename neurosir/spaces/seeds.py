"""Evenly spread starting points on a graph."""

import numpy as np
from scipy.sparse import csgraph

from neurosir.spaces.graph import Graph, group_means, lengths


def jitter(*shape: int) -> np.ndarray:
    """Fixed numbers within a thousandth of 0.

    Regular grids are full of exact ties, which rounding would break differently in other units.
    Added to lengths and areas, these break them first, and always the same way.
    """
    return np.random.default_rng(0).uniform(-1e-3, 1e-3, shape)


def apportion(count: int, areas: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Share a count in proportion to areas, by largest remainder; then give each from 1 to its limit."""
    ideal = count * areas / areas.sum() + 1e-6 * np.linspace(1, 0.5, len(areas)) / len(areas)
    shares = ideal.astype(np.int64)
    shares[np.argsort(shares - ideal, kind="stable")[: count - shares.sum()]] += 1
    return np.minimum(np.maximum(shares, 1), limits)


def first_of_each(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each label, the node with the lowest score."""
    lowest = np.full(labels.max() + 1, np.inf)
    np.minimum.at(lowest, labels, scores)
    winners = np.flatnonzero(scores == lowest[labels])
    return winners[np.unique(labels[winners], return_index=True)[1]]


def central_nodes(labels: np.ndarray, areas: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """For each label, its node nearest to its centre of mass."""
    centres = group_means(labels, areas, positions, labels.max() + 1)
    return first_of_each(labels, lengths(positions - centres[labels]))


def landmark_positions(graph: Graph, steps: np.ndarray) -> np.ndarray:
    """Coordinates for a graph that has none: path lengths to four far-apart nodes of each piece."""
    matrix = graph.matrix(steps)
    landmarks = first_of_each(graph.pieces, np.zeros(graph.size))
    columns = []
    for _ in range(5):
        columns.append(csgraph.dijkstra(matrix, indices=landmarks, min_only=True))
        landmarks = first_of_each(graph.pieces, -np.min(columns[1:] or columns, axis=0))
    return np.column_stack(columns[1:])


def bisect(cells: np.ndarray, quotas: np.ndarray, areas: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Cut cell c into quotas[c] cells of equal area, halving along the widest axis again and again.

    No quota may exceed its cell's number of nodes. The new cells need not be connected.
    """
    nodes = np.arange(len(cells))
    while quotas.max() > 1:
        offsets = positions - group_means(cells, areas, positions, len(quotas))[cells]
        spreads = group_means(cells, areas, offsets**2, len(quotas))
        along = offsets[nodes, spreads.argmax(axis=1)[cells]]
        order = np.argsort(cells + along / (3 * np.abs(along).max()))
        sizes, totals = np.bincount(cells), np.bincount(cells, areas)
        owner, lower = cells[order], quotas // 2
        upper = quotas - lower
        passed = np.cumsum(areas[order]) - areas[order] / 2 - (np.cumsum(totals) - totals)[owner]
        cut = np.bincount(owner, passed < (totals * lower / quotas)[owner]).clip(lower, sizes - upper)
        beyond = nodes - (np.cumsum(sizes) - sizes)[owner] >= cut[owner]
        quotas = np.column_stack([lower, upper]).ravel()
        cells = np.empty_like(cells)
        cells[order] = (np.cumsum(quotas > 0) - 1)[2 * owner + beyond]
        quotas = quotas[quotas > 0]
    return cells
