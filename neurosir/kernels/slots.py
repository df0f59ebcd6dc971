"""Slots for the terms of a map that is a sum. Each is empty, or has a profile over the units and a column.

A term's column in the regression is the image weighted by its profile, and a change of the profile is priced
as a block that moves in from NULL.
"""

import math

import numpy as np

from .blocks import close_column, has_room, inspect_column, inspect_sum, new_column, price, shift
from .jit import step
from .regression import NULL, Regression
from .vectors import add_rows, clear, copy

SLOTS = 12
"""The most terms that a map can have."""
ABSENCE = 12.0
"""The share of the slots that are filled is beta(1, this)."""


@step
def _log_odds(regression: Regression, slot: int) -> float:
    """The prior's, that the slot is filled, given the others."""
    others = regression.now.n_columns - regression.now.n_fixed - (regression.slot_columns[slot] != NULL)
    return math.log((1 + others) / (ABSENCE + SLOTS - 1 - others))


@step
def _inspect(regression: Regression, slot: int, profile: np.ndarray) -> None:
    """Inspect what the slot's column would gain with this profile."""
    before, changes = regression.profiles[slot], regression.changes
    for unit in range(len(changes)):
        changes[unit] = profile[unit] - before[unit]
    clear(regression.block[0])
    add_rows(regression.block[0], changes, regression.images)
    inspect_sum(regression)


@step
def offer(regression: Regression, slot: int, profile: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the slot takes this profile. If it is empty, that must be a draw from the prior."""
    _inspect(regression, slot, profile)
    column, log_odds = regression.slot_columns[slot], 0.0
    if column == NULL:
        column, log_odds = new_column(regression, rng), _log_odds(regression, slot)
    if not -rng.standard_exponential() < price(regression, NULL, column) + log_odds:
        return False
    shift(regression, NULL, column)
    copy(regression.profiles[slot], profile)
    regression.slot_columns[slot] = column
    return True


@step
def begin_jump(regression: Regression, slot: int, rng: np.random.Generator) -> bool:
    """Offer to empty a filled slot. True for an empty one, which is then due a draw from the prior."""
    column = regression.slot_columns[slot]
    if column == NULL:
        return has_room(regression)
    inspect_column(regression, column)
    if -rng.standard_exponential() < price(regression, column, NULL) - _log_odds(regression, slot):
        shift(regression, column, NULL)
        clear(regression.profiles[slot])
        regression.slot_columns[slot] = NULL
        close_column(regression, column)
    return False
