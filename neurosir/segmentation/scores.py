"""Scoring a segmentation against several accepted ones."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import adjusted_rand_score, rand_score

from ..errors import InputError


def _mean_score(score: Callable[..., float], truths: ArrayLike, labels: ArrayLike) -> float:
    try:
        references, found = np.asarray(truths), np.asarray(labels)
    except ValueError as error:
        raise InputError(f"The true segmentations must all have one shape: {error}") from error
    if found.shape not in (references.shape, references.shape[1:]) or not references.size:
        raise InputError(
            f"The labels have shape {found.shape}, but the true segmentations {references.shape}."
        )
    if any(
        values.dtype.kind not in "iubf" or np.any(values != np.round(values * 1.0))
        for values in (references, found)
    ):
        raise InputError("Labels must be whole numbers, with −1 for elements that are left out.")
    scores = []
    for truth in references.reshape(-1, found.size):
        both = (truth >= 0) & (found.ravel() >= 0)
        if both.sum() < 2:
            raise InputError("Fewer than two elements are labelled in both segmentations.")
        scores.append(score(truth[both], found.ravel()[both]))
    return float(np.mean(scores))


def probabilistic_rand_index(truths: ArrayLike, labels: ArrayLike) -> float:
    """PRI: the share of pairs of elements on which `labels` (p,) agree with a truth, averaged over (g, p).

    One truth may be given as (p,). Elements with a negative label on either side are left out.
    """
    return _mean_score(rand_score, truths, labels)


def probabilistic_adjusted_rand_index(truths: ArrayLike, labels: ArrayLike) -> float:
    """The PRI with each term adjusted for chance, the PARI of Teo (2023): 1 at best, about 0 for noise."""
    return _mean_score(adjusted_rand_score, truths, labels)


def normalised_probabilistic_rand_index(truths: ArrayLike, labels: ArrayLike, others: ArrayLike) -> float:
    """The NPR of Unnikrishnan, Pantofaru and Hebert (2007): (PRI − expected) / (1 − expected).

    The expected index is the mean PRI of `others` (m, p), accepted segmentations of all the images in
    the same space, so 0 is no better than borrowing one of those.
    """
    score, borrowed = probabilistic_rand_index(truths, labels), np.asarray(others)
    if borrowed.shape[1:] != np.shape(labels) or not len(borrowed):
        raise InputError(
            f"others must be a stack of shape {np.shape(labels)}, but has shape {borrowed.shape}."
        )
    expected = np.mean([probabilistic_rand_index(truths, other) for other in borrowed])
    if expected == 1:
        raise InputError("The other segmentations all equal the truth, so there is nothing to improve on.")
    return float((score - expected) / (1 - expected))
