"""People who are so far from the rest that one of them can create or erase a region."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.stats import median_abs_deviation

from ..cohort.messages import some
from ..errors import InputError
from ..sampling.study import Reduction

FEWEST_PEOPLE = 20
UNUSUAL, FAR, ABSURD = 5, 10, 100
"""In robust standard deviations."""
LEAST_SHARE = 0.1
"""Of the cohort's sum of squares."""


def _distances(values: np.ndarray) -> np.ndarray:
    """(n, k) robust standard scores, in size; 0 for whoever holds little of a column's variance."""
    gaps, spread = np.abs(values - np.median(values, axis=0)), median_abs_deviation(values, scale="normal")
    weighty = (gaps**2 > LEAST_SHARE * np.sum(gaps**2, axis=0)) & (spread > 1e-9 * gaps.max(axis=0))
    return np.divide(gaps, spread, out=np.zeros(gaps.shape), where=weighty)


def check_influence(reduction: Reduction, scores: np.ndarray | None, names: Sequence[str]) -> None:
    """Refuse images that are plainly faulty, and warn of other images and `scores` that are far out."""
    if len(names) < FEWEST_PEOPLE:
        return
    sums, who = reduction.patch_sums(), np.array(names)
    distances = _distances(sums)
    empty = (distances > UNUSUAL) & (np.abs(sums) < 1e-6 * np.abs(np.median(sums, axis=0)))
    for faulty, cause in [
        (
            empty.any(axis=1),
            "is 0 over a wide area where the others are far from 0. Did its processing fail?",
        ),
        (np.median(distances, axis=1) > ABSURD, "is far outside the others' range. Is it in the same units?"),
    ]:
        if faulty.any():
            raise InputError(
                f"The image of {some(who[faulty])} {cause} One such image can create or erase a region, so "
                "mend it or leave that person out."
            )
    found = {"image": distances} | ({} if scores is None else {"outcome": _distances(scores[:, None])})
    for what, values in found.items():
        if (far := (values > FAR).any(axis=1)).any():
            warnings.warn(
                f"The {what} of {some(who[far])} lies over {FAR} standard deviations from the others'. One "
                "such person can create or erase a region: check it, and compare a fit without them.",
                stacklevel=5,
            )
