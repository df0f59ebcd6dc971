"""Sampling parcels: flat effects on whole labels of an atlas."""

import numpy as np

from .jit import kernel, step
from .regression import NULL, Regression
from .slots import SLOTS, begin_jump, offer

FEWEST_TRIES, MOST_TRIES = 20, 500
"""Between these, a sweep makes one try for each parcel."""


@step
def _draw_parcel(parcels: np.ndarray, count: int, profile: np.ndarray, rng: np.random.Generator) -> None:
    chosen = int(count * rng.random())
    for unit, parcel in enumerate(parcels):
        profile[unit] = parcel == chosen


@kernel
def sweep_parcels(
    parcels: np.ndarray, count: int, profile: np.ndarray, regression: Regression, rng: np.random.Generator
) -> None:
    """Offer births, deaths and exchanges. `parcels` (U,) are below `count`, and `profile` (U,) is scratch."""
    for attempt in range(2 * min(max(count, FEWEST_TRIES), MOST_TRIES)):
        slot = int(SLOTS * rng.random())
        if regression.slot_columns[slot] != NULL if attempt % 2 else begin_jump(regression, slot, rng):
            _draw_parcel(parcels, count, profile, rng)
            offer(regression, slot, profile, rng)
