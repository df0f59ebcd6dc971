"""The inverse V of a positive definite matrix that gains and loses one row and column at a time.

Only the leading `count` rows and columns of `inverse` are in use. Each step costs O(count²).
"""

import numpy as np

from .jit import step


@step
def explained(inverse: np.ndarray, count: int, border: np.ndarray, solved: np.ndarray) -> float:
    """Set w = Vu for a new border u, and return u'w. The new diagonal entry less this is the pivot."""
    for i in range(count):
        solved[i] = 0.0
    for k in range(count):
        if border[k] != 0:
            row, weight = inverse[k], border[k]
            for i in range(count):
                solved[i] += weight * row[i]
    total = 0.0
    for i in range(count):
        total += border[i] * solved[i]
    return total


@step
def _add_outer(inverse: np.ndarray, count: int, scale: float, vector: np.ndarray) -> None:
    for k in range(count):
        if vector[k] != 0:
            row, weight = inverse[k], scale * vector[k]
            for i in range(count):
                row[i] += weight * vector[i]


@step
def grow(inverse: np.ndarray, count: int, solved: np.ndarray, pivot: float) -> None:
    """Add the border whose w and pivot came from `explained`, in the last place."""
    reciprocal = 1 / pivot
    _add_outer(inverse, count, reciprocal, solved)
    for i in range(count):
        inverse[count, i] = inverse[i, count] = -solved[i] * reciprocal
    inverse[count, count] = reciprocal


@step
def shrink(inverse: np.ndarray, count: int, slot: int, scratch: np.ndarray) -> None:
    """Remove a row and column; the last take their place."""
    last = count - 1
    for i in range(count):
        scratch[i] = inverse[slot, i]
    _add_outer(inverse, count, -1 / scratch[slot], scratch)
    for i in range(last):
        inverse[slot, i] = inverse[i, slot] = inverse[last, i]
    inverse[slot, slot] = inverse[last, last]
