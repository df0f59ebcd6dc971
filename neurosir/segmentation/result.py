"""From drawn partitions to labels and their probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..posterior.partitions import distances, spaced
from ..priors import Prior
from ..priors.base import Arrays
from ..sampling.convergence import Convergence
from ..spaces import Superpixels
from .overfitted import Overfitted

PIVOT_DRAWS = 16
MATCHED_DRAWS = 500


def _matched(draws: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(K, U) how often each unit's class stands for each class of the reference: the one it overlaps most."""
    reference = np.unique(reference, return_inverse=True)[1]
    sizes, units = np.bincount(reference), np.arange(len(reference))
    counts = np.zeros((len(sizes), len(reference)), np.float32)
    for draw in draws:
        cells = draw.astype(np.intp) * len(sizes) + reference
        overlaps = np.bincount(cells, minlength=(int(draw.max()) + 1) * len(sizes)).reshape(-1, len(sizes))
        counts[np.argmax(overlaps / np.sqrt(sizes), axis=1)[draw], units] += 1
    return counts / len(draws)


def class_probabilities(draws: np.ndarray, n_classes: np.ndarray) -> np.ndarray:
    """(K, U) probabilities from partitions (T, U) whose labels may switch, and their numbers of classes (T,).

    The first reference is the draw, of those with the commonest number of classes, that is nearest to the
    others in variation of information. Each unit's likeliest class then makes a better one.
    """
    typical, weights = draws[n_classes == np.bincount(n_classes).argmax()], np.ones(draws.shape[1])
    few, draws = draws[spaced(len(draws), PIVOT_DRAWS)], draws[spaced(len(draws), MATCHED_DRAWS)]
    pivot = min(
        typical[spaced(len(typical), PIVOT_DRAWS)], key=lambda draw: distances(draw, few, weights).mean()
    )
    probabilities = _matched(draws, _matched(draws, pivot).argmax(axis=0))
    return probabilities[probabilities.any(axis=1)]


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """K classes of an image of p elements with d contrasts, numbered from 0 by their mean of the first.

    Attributes
    ----------
    prior : Overfitted or Prior
        With the settings that were used.
    unit_probabilities : (K, U)
    means, covariances : (K, d) and (K, d, d)
        Of the superpixels' features in each class, in the units of the input.
    draws : dict of (T, …) arrays
        `n_classes`; for the overfitted mixture also `root_rate`, and `swapped` for each rung of its ladder.
    convergence : Convergence
        Of the chains, or of the samples if the image was too large to fit whole.
    """

    superpixels: Superpixels
    prior: Overfitted | Prior
    unit_probabilities: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    draws: Arrays
    convergence: Convergence

    def __repr__(self) -> str:
        return (
            f"Segmentation({self.n_classes} classes of {len(self.labels)} elements, {self.prior.name} prior)"
        )

    @property
    def n_classes(self) -> int:
        """K."""
        return len(self.means)

    @cached_property
    def labels(self) -> np.ndarray:
        """(p,) each element's likeliest class, or −1 if it was left out."""
        return self.superpixels.project(self.unit_probabilities.argmax(axis=0).astype(np.int32), -1)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(K, p) the probability of each class; NaN at elements that were left out."""
        return self.superpixels.project(self.unit_probabilities, np.nan)

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """(p,) the probability that an element's label is wrong; NaN if it was left out."""
        return self.superpixels.project(1 - self.unit_probabilities.max(axis=0), np.nan)

    @property
    def class_counts(self) -> pd.Series:
        """The posterior probability of each number of filled classes."""
        counts = pd.Series(self.draws["n_classes"], name="classes").value_counts(normalize=True)
        return counts.sort_index().rename("probability")

    @property
    def converged(self) -> bool:
        """Whether the chains met the stopping rule."""
        return self.convergence.converged
