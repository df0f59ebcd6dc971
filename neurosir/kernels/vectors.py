"""Loops over short vectors. They compile in a fraction of the time of NumPy's calls, and allocate nothing."""

import math

import numpy as np

from .jit import ordered_step, step


@step
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """a'b in single precision."""
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@step
def weighted_dot(a: np.ndarray, weights: np.ndarray, b: np.ndarray) -> float:
    """a' diag(weights) b in double precision."""
    total = 0.0
    for i in range(len(a)):
        total += np.float64(a[i]) * np.float64(weights[i]) * np.float64(b[i])
    return total


@step
def add(target: np.ndarray, scale: float, source: np.ndarray) -> None:
    """target += scale × source, in single precision."""
    factor = np.float32(scale)
    for i in range(len(target)):
        target[i] += factor * source[i]


@ordered_step
def add_four(
    target: np.ndarray, rows: np.ndarray, picks: tuple[int, ...], scales: tuple[np.float32, ...]
) -> None:
    """`add` four of the rows in turn. One pass over the target takes half the time of four."""
    a, b, c, d = rows[picks[0]], rows[picks[1]], rows[picks[2]], rows[picks[3]]
    for i in range(len(target)):
        target[i] = target[i] + scales[0] * a[i] + scales[1] * b[i] + scales[2] * c[i] + scales[3] * d[i]


@step
def add_rows(target: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    """target += weights @ rows, in single precision. A row whose weight is 0 is not read."""
    a = b = c = held = 0
    for d in range(len(weights)):
        if weights[d]:
            if held == 3:
                first, second = np.float32(weights[a]), np.float32(weights[b])
                add_four(
                    target,
                    rows,
                    (a, b, c, d),
                    (first, second, np.float32(weights[c]), np.float32(weights[d])),
                )
            a, b, c, held = b, c, d, (held + 1) % 4
    for k in range(3 - held, 3):
        row = (a, b, c)[k]
        add(target, weights[row], rows[row])


@step
def copy(target: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@step
def clear(target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = 0


@step
def choose(log_weights: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """Draw an index below `count` in proportion to exp(log_weights), which it overwrites."""
    top = -math.inf
    for k in range(count):
        top = max(top, log_weights[k])
    total = 0.0
    for k in range(count):
        gap = log_weights[k] - top
        total += math.exp(gap) if gap > -40 else 0.0
        log_weights[k] = total
    target = rng.random() * total
    for k in range(count - 1):
        if target < log_weights[k]:
            return k
    return count - 1
