"""People who are so far from the rest that one of them can create or erase a region."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ..cohort.messages import some
from ..errors import InputError
from ..families import Family
from ..spaces import Space, Superpixels
from ..spaces.graph import membership

FEWEST_PEOPLE = 20
CLEAR_OF_ZERO, FAR_OUTCOME, FAR_IMAGE, ABSURD = 2, 6, 10, 100
"""In robust standard deviations. An image has many patches, and so more chances to be far out."""
LEAST_SHARE = 0.1
"""Of the cohort's sum of squares."""
SKEWED = 1.5
"""Where a quantile of the gaps is this many times a normal's, as in lesion maps, large values are usual."""
PINHOLE, HOLE, VOID, BLANK = 0.005, 0.02, 0.5, 0.95
"""Shares of a part's area that are 0."""
SPARSE = 0.1
"""If the usual map has more zeros than this, as lesion masks and counts do, 0 is a value like any other."""
COMMON = 0.25
"""What more than this share of the people have is the nature of the maps, and no fault."""
SPECK = 1 / 64
"""Of the whole area."""
RISK = "One such person can create or erase a region: check them, and compare a fit without them."


def _distances(values: np.ndarray) -> np.ndarray:
    """(n, k) robust standard scores, in size; 0 in a column where most people are alike."""
    gaps = np.abs(values - np.median(values, axis=0))
    spread = np.median(gaps, axis=0) / stats.halfnorm.median()
    return np.divide(gaps, spread, out=np.zeros(gaps.shape), where=spread > 1e-9 * gaps.max(axis=0))


def _count_distances(y: np.ndarray) -> np.ndarray:
    """(n, 1) how far each count lies from those that are not 0, in robust standard scores of cube roots."""
    median, high = np.quantile(np.cbrt(y[y > 0]), [0.5, 0.95], method="lower")
    poisson = median**-0.5 / 3
    spread = max((high - median) / stats.norm.ppf(0.95), poisson)  # upwards, since counts are skewed
    return np.where(y > 0, np.abs(np.cbrt(y) - median) / spread, 0)[:, None]


def _if_weighty(distances: np.ndarray) -> np.ndarray:
    return distances * (distances**2 > LEAST_SHARE * np.sum(distances**2, axis=0))


def _if_normal(distances: np.ndarray, bulk: float) -> np.ndarray:
    return distances * (np.quantile(distances, bulk, axis=0) < SKEWED * stats.halfnorm.ppf(bulk))


def _patch_sums(sums: np.ndarray, patches: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """A speck of a patch counts with the largest."""
    sizes = np.bincount(patches, areas)
    owners = np.where(sizes < SPECK * sizes.sum(), sizes.argmax(), np.arange(len(sizes)))
    labels = np.unique(owners, return_inverse=True)[1][patches]
    return sums @ membership(labels).T


def _clear_of_zero(values: np.ndarray) -> np.ndarray:
    """(k,) whether 0 is far from the bulk of each column."""
    spread = stats.median_abs_deviation(values, scale="normal")
    return (np.abs(np.median(values, axis=0)) > CLEAR_OF_ZERO * spread) & (spread > 0)


def _holes_in_part(sums: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(n,) the share of a part in which someone is 0 where the others are far from it."""
    zeros = np.abs(sums) < 1e-6 * np.abs(sums.mean(axis=0))
    extents, some_zeros = zeros @ shares, zeros.any(axis=0)
    filled = extents < BLANK
    if not zeros.any() or not np.any(filled) or np.median(extents[filled]) > SPARSE:
        return np.zeros(len(sums))
    zeros[:, some_zeros] &= _clear_of_zero(sums[np.ix_(filled, some_zeros)])
    holes = (zeros @ shares) * (np.mean(zeros[filled] @ shares > PINHOLE) <= COMMON)  # or tissue less lesions
    return np.where(filled, holes, _clear_of_zero(sums.sum(axis=1)[filled, None]))


def _holes(sums: np.ndarray, space: Space, layout: Superpixels) -> np.ndarray:
    """(n,) each person's largest in any side and measure."""
    areas, owns = layout.graph.areas, (np.setdiff1d(layout.labels[part.slice], -1) for part in space.parts)
    return np.max([_holes_in_part(sums[:, own], areas[own] / areas[own].sum()) for own in owns], axis=0)


@dataclass(frozen=True)
class Influence:
    """How far each of n people is from the rest.

    Attributes
    ----------
    holes : (n,)
        The share of a part in which only they are 0.
    patches, outcomes : (n, k) and (n, 1)
        Robust standard scores of their sums over k patches, and of a score or count.
    """

    names: np.ndarray
    holes: np.ndarray
    patches: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(
        cls,
        sums: np.ndarray,
        space: Space,
        layout: Superpixels,
        patches: np.ndarray,
        family: Family,
        y: np.ndarray,
        names: Sequence[str],
    ) -> Influence:
        """From Σ area × x (n, U), the units' `patches` (U,), and the outcome `y` (n,)."""
        blank = np.zeros((len(names), 1))
        if len(names) < FEWEST_PEOPLE:
            return cls(np.array(names), blank[:, 0], blank, blank)
        images = _distances(_patch_sums(sums, patches, layout.graph.areas))
        outcomes = blank if family.latent else _distances(y[:, None])
        if family.log_link:
            outcomes = _count_distances(y)
        return cls(np.array(names), _holes(sums, space, layout), images, outcomes)

    def far_out(self) -> pd.DataFrame:
        """`who` is far out, in `what` ("image" or "outcome"), and `why` that is said."""
        images = _if_weighty(_if_normal(self.patches, 0.9)).max(axis=1) * (self.holes <= HOLE)
        away = "lies {:,.0f} robust standard deviations from the median"
        checks = [
            ("image", self.holes, HOLE, "{:.0%} of the map is 0, where the others are far from 0"),
            ("image", images, FAR_IMAGE, f"part of the map {away}"),
            ("outcome", _if_weighty(self.outcomes)[:, 0], FAR_OUTCOME, f"the outcome {away}"),
        ]
        rows = [
            (str(self.names[row]), what, why.format(values[row]))
            for what, values, limit, why in checks
            for row in np.flatnonzero(values > limit)
        ]
        return pd.DataFrame(rows, columns=["who", "what", "why"])

    def check(self) -> None:
        """Refuse images that are plainly faulty, and warn of the other people who are far out."""
        absurd = np.median(_if_normal(self.patches, 1 - COMMON), axis=1) > ABSURD
        for faulty, cause in [
            (self.holes > VOID, "is mostly 0 where the others are far from 0. Did its processing fail?"),
            (absurd, "is far outside the others' range. Is it in the same units?"),
        ]:
            if faulty.any():
                raise InputError(
                    f"The image of {some(self.names[faulty])} {cause} One such image can create or erase "
                    "a region, so mend it or leave that person out."
                )
        for what, who in self.far_out().groupby("what")["who"]:
            warnings.warn(f"The {what} of {some(who)} lies far from the others'. {RISK}", stacklevel=5)
