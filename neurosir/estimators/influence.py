"""People who are so far from the rest that one of them can create or erase a region."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from ..cohort.messages import some
from ..errors import InputError
from ..spaces.graph import group_sums

FEWEST_PEOPLE = 20
UNUSUAL, ABSURD = 5, 100
FAR = {"image": 10, "outcome": 6}
"""In robust standard deviations. An image has many patches, and so more chances to be far out."""
LEAST_SHARE = 0.1
"""Of the cohort's sum of squares."""
SPECK = 1 / 64
"""Of the whole area."""
RISK = "One such person can create or erase a region: check them, and compare a fit without them."


def _distances(values: np.ndarray) -> np.ndarray:
    """(n, k) robust standard scores, in size; 0 for whoever holds little of a column's variance."""
    if len(values) < FEWEST_PEOPLE:
        return np.zeros(values.shape)
    gaps, spread = np.abs(values - np.median(values, axis=0)), median_abs_deviation(values, scale="normal")
    weighty = (gaps**2 > LEAST_SHARE * np.sum(gaps**2, axis=0)) & (spread > 1e-9 * gaps.max(axis=0))
    return np.divide(gaps, spread, out=np.zeros(gaps.shape), where=weighty)


def patch_sums(sums: np.ndarray, patches: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Add up (n, U) sums by the units' (U,) patches. A speck of a patch counts with the largest."""
    sizes = np.bincount(patches, areas)
    owners = np.where(sizes < SPECK * sizes.sum(), sizes.argmax(), np.arange(len(sizes)))
    labels = np.unique(owners, return_inverse=True)[1][patches]
    return sums @ group_sums(labels, np.ones(len(labels)), labels.max() + 1).T


@dataclass(frozen=True)
class Influence:
    """The `patch_sums` (n, k) of the named people, and their outcomes (n,) if those are continuous."""

    sums: np.ndarray
    scores: np.ndarray | None
    names: Sequence[str]

    @cached_property
    def far_out(self) -> pd.DataFrame:
        """`who` is far out in `what`, "image" or "outcome", and the `distance`."""
        values = {"image": self.sums} | ({} if self.scores is None else {"outcome": self.scores[:, None]})
        rows = [
            (who, what, distance)
            for what, own in values.items()
            for who, distance in zip(self.names, _distances(own).max(axis=1), strict=True)
            if distance > FAR[what]
        ]
        return pd.DataFrame(rows, columns=["who", "what", "distance"])

    def check(self) -> None:
        """Refuse images that are plainly faulty, and warn of the other people who are far out."""
        distances = _distances(self.sums)
        empty = (distances > UNUSUAL) & (np.abs(self.sums) < 1e-6 * np.abs(np.median(self.sums, axis=0)))
        absurd = np.median(distances, axis=1) > ABSURD
        for faulty, cause in [
            (
                empty.any(axis=1),
                "is 0 over a wide area where the others are far from 0. Did its processing fail?",
            ),
            (absurd, "is far outside the others' range. Is it in the same units?"),
        ]:
            if faulty.any():
                raise InputError(
                    f"The image of {some(np.array(self.names)[faulty])} {cause} One such image can create "
                    "or erase a region, so mend it or leave that person out."
                )
        for what, who in self.far_out.groupby("what")["who"]:
            distance = f"over {FAR[str(what)]} standard deviations"
            warnings.warn(f"The {what} of {some(who)} lies {distance} from the others'. {RISK}", stacklevel=5)
