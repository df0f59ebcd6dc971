"""Descent on the expected variation of information between one partition and many drawn ones.

With f(x) = x log x, the loss is Σ f(cluster sizes) − 2 mean over draws of Σ f(sizes of intersections).
It differs from N times the expected VI by a term that depends on the draws alone. Sizes are whole
numbers, so f is the table `xlogx`. `cells` (U, T) numbers each unit's cluster in each draw, with no
number shared between draws, and `table` (cells, K) holds the intersections.
"""

import numpy as np

from .jit import kernel, step

TOLERANCE = 1e-7


@step
def _add(cells: np.ndarray, weight: int, cluster: int, table: np.ndarray, sizes: np.ndarray) -> None:
    sizes[cluster] += weight
    for cell in cells:
        table[cell, cluster] += weight


@step
def _reassign(
    cells: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    table: np.ndarray,
    sizes: np.ndarray,
    xlogx: np.ndarray,
) -> bool:
    """Move each unit to the cluster, old or new, where the loss is least. True if any moved."""
    moved = False
    for unit in range(len(labels)):
        weight, own = weights[unit], labels[unit]
        least, best, stay = np.inf, own, 0.0
        for cluster in range(len(sizes)):
            present = weight if cluster == own else 0
            size, shared = sizes[cluster] - present, 0.0
            if size == 0:
                cost = -xlogx[weight]
            else:
                for cell in cells[unit]:
                    count = table[cell, cluster] - present
                    shared += xlogx[np.uint32(count + weight)] - xlogx[np.uint32(count)]
                cost = xlogx[size + weight] - xlogx[size] - 2 * shared / cells.shape[1]
            if cluster == own:
                stay = cost
            if cost < least:
                least, best = cost, cluster
        if least < stay - TOLERANCE:
            _add(cells[unit], -weight, own, table, sizes)
            _add(cells[unit], weight, best, table, sizes)
            labels[unit], moved = best, True
    return moved


@step
def _merge(n_draws: int, labels: np.ndarray, table: np.ndarray, sizes: np.ndarray, xlogx: np.ndarray) -> bool:
    """Join any two clusters whose union lowers the loss. True if some were joined."""
    merged = False
    for first in range(len(sizes)):
        for second in range(first):
            if sizes[first] == 0 or sizes[second] == 0:
                continue
            shared = 0.0
            for row in table:
                shared += xlogx[row[first] + row[second]] - xlogx[row[first]] - xlogx[row[second]]
            cost = xlogx[sizes[first] + sizes[second]] - xlogx[sizes[first]] - xlogx[sizes[second]]
            if cost - 2 * shared / n_draws < -TOLERANCE:
                for row in table:
                    row[second], row[first] = row[first] + row[second], 0
                sizes[second], sizes[first] = sizes[first] + sizes[second], 0
                for unit in range(len(labels)):
                    if labels[unit] == first:
                        labels[unit] = second
                merged = True
    return merged


@kernel
def descend(
    cells: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    table: np.ndarray,
    sizes: np.ndarray,
    xlogx: np.ndarray,
    rounds: int,
) -> float:
    """Improve `labels` (U,) in place for at most this many rounds, and return their loss.

    `table` and `sizes` (K,) must come in as zeros.
    """
    for unit in range(len(labels)):
        _add(cells[unit], weights[unit], labels[unit], table, sizes)
    for _ in range(rounds):
        moved = _reassign(cells, weights, labels, table, sizes, xlogx)
        if not (_merge(cells.shape[1], labels, table, sizes, xlogx) or moved):
            break
    loss = 0.0
    for cluster in range(len(sizes)):
        loss += xlogx[sizes[cluster]]
        for row in table:
            loss -= 2 * xlogx[row[cluster]] / cells.shape[1]
    return loss
