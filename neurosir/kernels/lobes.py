"""Sampling lobes: broad flat effects with smooth borders.

A lobe covers the units of its piece of the graph at which a smooth Gaussian field exceeds a level. The field
is a sum of basis fields with standard normal weights, which take Metropolis steps along fixed directions.
"""

import math
from typing import NamedTuple

import numpy as np

from .blocks import has_room
from .jit import kernel, step
from .regression import NULL, Regression
from .slots import offer_emptying, offer_profile, pace
from .vectors import add, copy, dot

LEVEL, DEPTH = 0.5, 1.0
"""Somewhere the field must exceed the level by the depth. Narrow lobes would be too sure of their width."""
ABSENCE = 4.0
"""The share of the slots that hold a lobe is beta(1, this), before shallow lobes are ruled out."""
JUMPS, RESHAPES = 3, 100
"""What a sweep proposes for each slot: births or deaths, and changes to its lobe."""


class Lobes(NamedTuple):
    """Fields on U units, J slots for lobes, and the lobe on trial."""

    directions: np.ndarray  # (D, M) of length 1, among the weights; the first M are the axes
    fields: np.ndarray  # (D, U) what a step of 1 along each adds to the field
    floors: np.ndarray  # (J, U) −LEVEL in each slot's piece, and −∞ elsewhere
    usual_variance: float  # see `pace`
    weights: np.ndarray  # (J, M)
    excess: np.ndarray  # (U,) of the trial's field over the level
    profile: np.ndarray  # (U,) on trial


@step
def _raise_field(lobes: Lobes, slot: int) -> None:
    copy(lobes.excess, lobes.floors[slot])
    for k, weight in enumerate(lobes.weights[slot]):
        add(lobes.excess, weight, lobes.fields[k])


@step
def _trace(lobes: Lobes, size: float, field: np.ndarray, before: np.ndarray) -> int:
    """Set the trial's profile after a step of this size.

    Return how many units differ from `before`, or −1 if the lobe is not deep enough.
    """
    factor, changes, deep = np.float32(size), 0, 0
    for unit in range(len(field)):
        excess = lobes.excess[unit] + factor * field[unit]
        lobes.profile[unit] = excess > 0
        changes += lobes.profile[unit] != before[unit]
        deep += excess > np.float32(DEPTH)
    return changes if deep else -1


@step
def draw_trial(lobes: Lobes, slot: int, rng: np.random.Generator) -> bool:
    """Put a draw of the field on trial for an empty slot, and return whether it is deep enough."""
    for k in range(lobes.weights.shape[1]):
        lobes.weights[slot, k] = rng.standard_normal()
    _raise_field(lobes, slot)
    return _trace(lobes, 0.0, lobes.fields[0], lobes.floors[slot]) >= 0


@step
def _reshape(lobes: Lobes, regression: Regression, slot: int, rng: np.random.Generator) -> None:
    """One Metropolis step on the weights. The prior has its say first, since it costs nothing."""
    k, weights = int(len(lobes.fields) * rng.random()), lobes.weights[slot]
    spread = 2 * math.exp(-2.5 * rng.random()) * pace(regression, slot, lobes.usual_variance)
    size = spread * rng.standard_normal()
    if rng.standard_exponential() > size * (dot(weights, lobes.directions[k]) + size / 2):
        changes = _trace(lobes, size, lobes.fields[k], regression.profiles[slot])
        if changes == 0 or (changes > 0 and offer_profile(regression, slot, lobes.profile, ABSENCE, rng)):
            add(weights, size, lobes.directions[k])
            add(lobes.excess, size, lobes.fields[k])


@kernel
def sweep_lobes(lobes: Lobes, regression: Regression, rng: np.random.Generator) -> None:
    """For each slot, offer births and deaths, then move its lobe's border."""
    for slot in range(len(lobes.weights)):
        for _ in range(JUMPS):
            if regression.slot_columns[slot] != NULL:
                offer_emptying(regression, slot, ABSENCE, rng)
            elif has_room(regression) and draw_trial(lobes, slot, rng):
                offer_profile(regression, slot, lobes.profile, ABSENCE, rng)
        if regression.slot_columns[slot] != NULL:
            _raise_field(lobes, slot)
            for _ in range(RESHAPES):
                _reshape(lobes, regression, slot, rng)
