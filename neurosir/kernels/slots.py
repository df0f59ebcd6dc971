"""Slots for effects that add up where they overlap: foci or lobes.

A filled slot has a profile over the units, and its column in the regression is the image weighted by it.
A change of profile is priced as a block that moves in from NULL.
"""

import math

import numpy as np

from .blocks import close_column, inspect_column, inspect_sum, new_column, price, shift
from .jit import step
from .regression import NULL, Regression, prior_variance
from .vectors import add, clear, copy


@step
def _inspect_profile(regression: Regression, slot: int, profile: np.ndarray) -> None:
    """Inspect what the slot's column would gain if this profile took its place."""
    clear(regression.block[0])
    for unit, weight in enumerate(regression.profiles[slot]):
        if profile[unit] != weight:
            add(regression.block[0], profile[unit] - weight, regression.images[unit])
    inspect_sum(regression)


@step
def _log_odds(regression: Regression, others: int, absence: float) -> float:
    """The prior's, that one more slot is filled. The share of filled slots is beta(1, absence)."""
    return math.log((1 + others) / (absence + len(regression.slot_columns) - 1 - others))


@step
def offer_emptying(regression: Regression, slot: int, absence: float, rng: np.random.Generator) -> None:
    now, column = regression.now, regression.slot_columns[slot]
    log_odds = _log_odds(regression, now.n_columns - now.n_fixed - 1, absence)
    inspect_column(regression, column)
    if -rng.standard_exponential() < price(regression, column, NULL) - log_odds:
        shift(regression, column, NULL)
        clear(regression.profiles[slot])
        regression.slot_columns[slot] = NULL
        close_column(regression, column)


@step
def offer_profile(
    regression: Regression, slot: int, profile: np.ndarray, absence: float, rng: np.random.Generator
) -> bool:
    """Offer a slot this profile, whose own prior has had its say. Return whether the slot took it."""
    now, column, log_odds = regression.now, regression.slot_columns[slot], 0.0
    _inspect_profile(regression, slot, profile)
    if column == NULL:
        log_odds = _log_odds(regression, now.n_columns - now.n_fixed, absence)
        column = new_column(regression, rng)
    taken = -rng.standard_exponential() < price(regression, NULL, column) + log_odds
    if taken:
        shift(regression, NULL, column)
        copy(regression.profiles[slot], profile)
        regression.slot_columns[slot] = column
    return taken


@step
def pace(regression: Regression, slot: int, usual_variance: float) -> float:
    """At most 1. Steps shrink by this where a slot's coefficient has more than the usual prior variance."""
    strength = regression.now.heat * prior_variance(regression, regression.slot_columns[slot])
    return 1 / math.sqrt(max(strength / usual_variance, 1.0))
