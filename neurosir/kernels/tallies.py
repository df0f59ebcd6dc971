"""Clusters whose likelihood depends only on sums over their units, as in segmenting or denoising one map."""

from typing import Any, NamedTuple

import numpy as np

from .jit import step
from .regression import NULL
from .vectors import clear, copy


class Tally(NamedTuple):
    """U units with m statistics each, in up to C columns. What the priors read is named as in `Regression`.

    The label NULL is the last column, and is a cluster like any other.
    """

    statistics: np.ndarray  # (U, m)
    labels: np.ndarray  # (U,)
    sizes: np.ndarray  # (C,) units in each column
    totals: np.ndarray  # (C, m)
    notes: np.ndarray  # (C,) one number that the likelihood keeps for each cluster
    constants: np.ndarray  # any table that the likelihood needs
    block: np.ndarray  # (3, m) the totals of the block to be moved, then scratch
    work: np.ndarray  # (3, C + 1) scratch for the prior
    now: Any  # n_fixed unused columns, n_columns in all, and the likelihood's scalars


def allocate_tally(
    statistics: np.ndarray, labels: np.ndarray, room: int, constants: np.ndarray, now: Any
) -> Tally:
    """A tally with room for this many columns. It shares `labels`; `recount` fills it."""
    width = statistics.shape[1]
    totals, block, work = np.zeros((room, width)), np.zeros((3, width)), np.zeros((3, room + 1))
    return Tally(
        statistics, labels, np.zeros(room, np.int32), totals, np.zeros(room), constants, block, work, now
    )


@step
def _empty(tally: Tally, column: int) -> None:
    clear(tally.totals[column])
    tally.sizes[column] = 0


@step
def recount(tally: Tally) -> None:
    """Add up every column afresh, which clears the drift of the updates."""
    for column in range(NULL, tally.now.n_columns):
        _empty(tally, column)
    for unit, column in enumerate(tally.labels):
        tally.sizes[column] += 1
        for k in range(tally.totals.shape[1]):
            tally.totals[column, k] += tally.statistics[unit, k]


@step
def gather(tally: Tally, units: np.ndarray) -> None:
    """Add up the statistics of a block."""
    for k in range(tally.totals.shape[1]):
        total = 0.0
        for unit in units:
            total += tally.statistics[unit, k]
        tally.block[0, k] = total


@step
def spare_column(tally: Tally) -> int:
    """The first unused column, emptied."""
    _empty(tally, tally.now.n_columns)
    tally.notes[tally.now.n_columns] = 0.0
    return tally.now.n_columns


@step
def shift(tally: Tally, units: np.ndarray, source: int, target: int) -> None:
    """Move the gathered block, and keep the columns' numbers even if one is left empty."""
    tally.now.n_columns = max(tally.now.n_columns, target + 1)
    for unit in units:
        tally.labels[unit] = target
    tally.sizes[source] -= len(units)
    tally.sizes[target] += len(units)
    for k in range(tally.totals.shape[1]):
        tally.totals[source, k] -= tally.block[0, k]
        tally.totals[target, k] += tally.block[0, k]


@step
def close_if_empty(tally: Tally, column: int) -> None:
    """Drop a column that has no units; the last one takes its place."""
    if column == NULL or tally.sizes[column] > 0:
        return
    tally.now.n_columns -= 1
    last, labels = tally.now.n_columns, tally.labels
    if column != last:
        copy(tally.totals[column], tally.totals[last])
        tally.sizes[column], tally.notes[column] = tally.sizes[last], tally.notes[last]
        for unit in range(len(labels)):
            labels[unit] = column if labels[unit] == last else labels[unit]
