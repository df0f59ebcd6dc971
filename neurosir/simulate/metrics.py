"""Scores for an estimate against a simulated truth: those of Teo (2023), section 5.5, and relative ones.

The truth always comes first. scikit-learn is imported on use.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosir.errors import InputError


class Classification(NamedTuple):
    """Scores of a binary prediction. The cross entropy is summed over people, in nats."""

    sensitivity: float
    specificity: float
    accuracy: float
    cross_entropy: float


class Discoveries(NamedTuple):
    """The share of flagged elements that are false, and of non-zero elements flagged with the right sign."""

    false_share: float
    power: float


def adjusted_rand_index(truth: ArrayLike, labels: ArrayLike) -> float:
    """Agreement of two partitions (p,): 1 if they are the same, about 0 by chance."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(*_vectors(truth, labels)))


def variation_of_information(truth: ArrayLike, labels: ArrayLike) -> float:
    """Distance between two partitions (p,) in bits: 0 if they are the same, at most log₂ p."""
    from sklearn.metrics import mutual_info_score as shared

    first, second = _vectors(truth, labels)
    return max(shared(first, first) + shared(second, second) - 2 * shared(first, second), 0.0) / np.log(2)


def mean_squared_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """The MSE of a map (p,), or the mean squared prediction error (MSPE) of outcomes (n,)."""
    from sklearn import metrics

    return float(metrics.mean_squared_error(*_vectors(truth, estimate)))


def coverage(truth: ArrayLike, intervals: ArrayLike) -> float:
    """The share of true values (m,) that lie in their closed intervals (m, 2)."""
    limits = np.asarray(intervals)
    if limits.ndim != 2 or limits.shape[1] != 2:
        raise InputError(f"intervals must have shape (m, 2), got {limits.shape}.")
    values, lower, upper = _vectors(truth, *limits.T)
    return float(np.mean((lower <= values) & (values <= upper)))


def negative_log_likelihood(y: ArrayLike, predicted: ArrayLike, noise: float) -> float:
    """Gaussian NLL of outcomes (n,), summed over people, given the estimated standard deviation ``noise``."""
    from scipy.stats import norm

    if not noise > 0:
        raise InputError(f"noise must be a positive standard deviation, got {noise!r}.")
    return float(-norm.logpdf(*_vectors(y, predicted), noise).sum())


def classification(y: ArrayLike, probability: ArrayLike) -> Classification:
    """Score the probabilities (n,) of class 1 against outcomes of 0 or 1. From 0.5 up, class 1 is called."""
    from sklearn.metrics import accuracy_score, log_loss, recall_score

    y, probability = _vectors(y, probability)
    if not np.isin(y, (0, 1)).all() or probability.min() < 0 or probability.max() > 1:
        raise InputError("y must be 0 or 1, and probability between 0 and 1.")
    y, called = y.astype(int), (probability >= 0.5).astype(int)
    recalls = recall_score(y, called, labels=[1, 0], average=None, zero_division=np.nan)
    entropy = log_loss(y, probability, labels=[0, 1], normalize=False)
    return Classification(
        float(recalls[0]), float(recalls[1]), float(accuracy_score(y, called)), float(entropy)
    )


def relative_map_error(truth: ArrayLike, coef: ArrayLike, areas: ArrayLike | None = None) -> float:
    """Squared error of a coefficient map (p,) over that of a map of zeros; NaN if the truth is all zero.

    Pass ``space.areas`` where elements differ in size: the error is then that of the effect per unit area,
    integrated over the space.
    """
    truth, coef, areas = _vectors(truth, coef, np.ones(np.shape(truth)) if areas is None else areas)
    return _ratio(np.sum((coef - truth) ** 2 / areas), np.sum(truth**2 / areas))


def relative_prediction_error(truth: ArrayLike, coef: ArrayLike, X: ArrayLike) -> float:
    """Variance of the error in ``X @ coef`` over that of the true signal, for test images X (n, p)."""
    truth, coef = _vectors(truth, coef)
    signal, fitted = _signals(X, truth, coef)
    return _ratio(np.sum((fitted - signal) ** 2), signal @ signal)


def best_scale(truth: ArrayLike, coef: ArrayLike, X: ArrayLike) -> float:
    """The factor, never negative, that brings ``X @ coef`` closest to the true signal.

    Multiply a classifier's map by it before scoring, to compare methods whose links differ.
    """
    signal, fitted = _signals(X, *_vectors(truth, coef))
    return max(float(signal @ fitted / (fitted @ fitted)), 0.0) if fitted.any() else 1.0


def discoveries(truth: ArrayLike, coef: ArrayLike, pip: ArrayLike, threshold: float = 0.95) -> Discoveries:
    """Score the elements with a PIP of at least ``threshold``. A true zero or a wrong sign is false.

    The false share is 0 if nothing is flagged, and the power NaN if there is nothing to find.
    """
    truth, coef, pip = _vectors(truth, coef, pip)
    right = (np.sign(truth) * np.sign(coef) > 0)[pip >= threshold]
    return Discoveries(
        float(np.mean(~right)) if right.size else 0.0, _ratio(int(right.sum()), int(np.count_nonzero(truth)))
    )


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _signals(images: ArrayLike, *maps: np.ndarray) -> np.ndarray:
    """What each map adds to each person's predictor, centred: (maps, n)."""
    images = np.asarray(images)
    if images.ndim != 2 or images.shape[1] != len(maps[0]):
        raise InputError(f"X must have shape (n, {len(maps[0])}), got {images.shape}.")
    signals = np.array([np.array(maps) @ image for image in images])
    return (signals - signals.mean(axis=0)).T


def _vectors(*values: ArrayLike) -> list[np.ndarray]:
    """Arrays of one length. Broadcasting or a NaN would give a wrong score without a word."""
    arrays = [np.asarray(value) for value in values]
    shapes = [array.shape for array in arrays]
    if len(set(shapes)) > 1 or len(shapes[0]) != 1 or not shapes[0][0]:
        raise InputError(f"A metric needs vectors of one length, got shapes {shapes}.")
    if any(array.dtype.kind == "f" and np.isnan(array).any() for array in arrays):
        raise InputError("A metric was given NaN values.")
    return arrays
