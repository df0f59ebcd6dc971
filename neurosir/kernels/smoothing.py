"""Smoothing many maps with one sparse factor.

SuperLU's own solver is several times slower on many right-hand sides, and slower still from two threads.
"""

from typing import NamedTuple

import numpy as np

from .jit import kernel, step

BATCH = 32


class Smoother(NamedTuple):
    """The map x ↦ (LDL')⁻¹ diag(masses) x. All is in the factor's order of the U units."""

    order: np.ndarray  # (U,) the unit at each place
    masses: np.ndarray  # (U,)
    pivots: np.ndarray  # (U,) D
    indptr: np.ndarray  # L below its diagonal of ones, in CSC form
    rows: np.ndarray
    entries: np.ndarray


@step
def _solve(smoother: Smoother, batch: np.ndarray) -> None:
    width = batch.shape[1]  # loops up to a constant would be unrolled, and then not vectorised
    for j in range(len(batch)):
        for k in range(width):
            batch[j, k] *= smoother.masses[j]
    for j in range(len(batch)):
        source = batch[j]
        for place in range(smoother.indptr[j], smoother.indptr[j + 1]):
            target, entry = batch[smoother.rows[place]], smoother.entries[place]
            for k in range(width):
                target[k] -= entry * source[k]
    for j in range(len(batch) - 1, -1, -1):
        target = batch[j]
        for k in range(width):
            target[k] /= smoother.pivots[j]
        for place in range(smoother.indptr[j], smoother.indptr[j + 1]):
            source, entry = batch[smoother.rows[place]], smoother.entries[place]
            for k in range(width):
                target[k] -= entry * source[k]


@kernel
def smooth_rows(smoother: Smoother, values: np.ndarray, times: int, batch: np.ndarray) -> None:
    """Apply the smoother to each row of `values` (T, U) in place. `batch` is (U, BATCH) zeros."""
    for first in range(0, len(values), BATCH):
        count = min(BATCH, len(values) - first)
        for j, unit in enumerate(smoother.order):
            for k in range(count):
                batch[j, k] = values[first + k, unit]
        for _ in range(times):
            _solve(smoother, batch)
        for j, unit in enumerate(smoother.order):
            for k in range(count):
                values[first + k, unit] = batch[j, k]
