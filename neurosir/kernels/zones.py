"""Sampling zones: flat effects wherever a smooth random field passes a level. They add up where they overlap.

A zone's field is a sum of bumps of several widths, with standard normal heights. Changing a height moves one
stretch of the border, so only the few units that it passes are priced.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel, step
from .regression import NULL, Regression
from .slots import SLOTS, begin_jump, offer
from .vectors import add_rows, clear, copy

LEVEL = 0.8
"""In standard deviations of the field."""
JUMPS = 5
"""Births or deaths that a sweep proposes."""
TOP_PACE, PACE_RANGE = 2.0, 2.5
"""The scale of a step is log-uniform: at most the first, over a range of the second in its log. At 1 or more
a height is drawn afresh."""


class Zones(NamedTuple):
    """M bumps on U units, J slots for zones, and the zone on trial."""

    bumps: np.ndarray  # (M, U); the squares of each unit's sum to 1
    heights: np.ndarray  # (J, M)
    fields: np.ndarray  # (J, U) heights × bumps
    field: np.ndarray  # (U,) on trial
    profile: np.ndarray  # (U,) on trial


@step
def _raise_bump(zones: Zones, field: np.ndarray, bump: np.ndarray, rise: float) -> bool:
    """Put field + rise × bump on trial, and say whether any unit crosses the level."""
    factor, level, crossed = np.float32(rise), np.float32(LEVEL), False
    for unit in range(len(field)):
        value = zones.field[unit] = field[unit] + factor * bump[unit]
        zones.profile[unit] = value > level
        crossed |= (value > level) != (field[unit] > level)
    return crossed


@step
def _draw_zone(zones: Zones, slot: int, rng: np.random.Generator) -> None:
    """Give an empty slot heights and a field from the prior, and put its profile on trial."""
    field = zones.fields[slot]
    clear(field)
    for k in range(len(zones.bumps)):
        zones.heights[slot, k] = rng.standard_normal()
    add_rows(field, zones.heights[slot], zones.bumps)
    for unit in range(len(field)):
        zones.profile[unit] = field[unit] > np.float32(LEVEL)


@step
def _reshape(zones: Zones, regression: Regression, slot: int, k: int, rng: np.random.Generator) -> None:
    """One Metropolis step on a height, by a proposal that leaves its prior as it is."""
    before, pace = zones.heights[slot, k], min(TOP_PACE * math.exp(-PACE_RANGE * rng.random()), 1.0)
    height = math.sqrt(1 - pace * pace) * before + pace * rng.standard_normal()
    crossed = _raise_bump(zones, zones.fields[slot], zones.bumps[k], height - before)
    if not crossed or offer(regression, slot, zones.profile, rng):
        zones.heights[slot, k] = height
        copy(zones.fields[slot], zones.field)


@kernel
def sweep_zones(zones: Zones, regression: Regression, rng: np.random.Generator) -> None:
    """Offer births and deaths, then move each zone's border."""
    for _ in range(JUMPS):
        slot = int(SLOTS * rng.random())
        if begin_jump(regression, slot, rng):
            _draw_zone(zones, slot, rng)
            offer(regression, slot, zones.profile, rng)
    for slot in range(SLOTS):
        if regression.slot_columns[slot] != NULL:
            for k in range(len(zones.bumps)):
                _reshape(zones, regression, slot, k, rng)
