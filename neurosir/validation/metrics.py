"""Scores of out-of-fold predictions, under any weighting of the rows.

Each scorer maps (B, n) weights to B values of each metric, averaged over the repeats. An ordinal outcome is
scored as the question "this level or later?" at each cut between levels, and averaged over the cuts; only
the log loss takes the levels as they are.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from ..estimators import glm

type Scorer = Callable[[np.ndarray], dict[str, np.ndarray]]

SMALLEST = 1e-12
"""Probabilities are kept this far from 0 and 1, so that one sure mistake has a finite loss."""


def score_values(y: np.ndarray, predicted: np.ndarray) -> Scorer:
    """R² and RMSE of (repeats, n) predictions."""
    errors, centred = np.mean((predicted - y) ** 2, axis=0), y - y.mean()

    def scorer(weights: np.ndarray) -> dict[str, np.ndarray]:
        error = _mean(errors, weights)
        variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
        return {"r2": 1 - error / variance, "rmse": np.sqrt(error)}

    return scorer


def score_levels(y: np.ndarray, probabilities: np.ndarray, folds: np.ndarray) -> Scorer:
    """The scores of (repeats, n, levels) probabilities; `folds` (repeats, n) says where each was held out."""
    losses = -np.log(np.maximum(probabilities[:, np.arange(len(y)), y], SMALLEST)).mean(axis=0)
    cuts = [_score_cut(events, chances, folds) for events, chances in at_cuts(y, probabilities)]

    def scorer(weights: np.ndarray) -> dict[str, np.ndarray]:
        found = [cut(weights) for cut in cuts]
        means = {name: np.mean([scores[name] for scores in found], axis=0) for name in found[0]}
        return {"auc": means.pop("auc"), "log_loss": _mean(losses, weights)} | means

    return scorer


def at_cuts(y: np.ndarray, probabilities: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each level but the first: who is at it or later (n,), and the chances of that (repeats, n)."""
    return [(y >= cut, probabilities[..., cut:].sum(axis=-1)) for cut in range(1, probabilities.shape[-1])]


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum(axis=1)


def _score_cut(events: np.ndarray, chances: np.ndarray, folds: np.ndarray) -> Scorer:
    errors, called = np.mean((chances - events) ** 2, axis=0), np.mean(chances > 0.5, axis=0)
    odds = logit(chances.clip(SMALLEST, 1 - SMALLEST))
    slope, intercept = _calibration_slope(events, odds, folds), _calibration_intercept(events, odds)

    def scorer(weights: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "auc": _auc(events, chances, folds, weights),
            "brier": _mean(errors, weights),
            "sensitivity": _mean(called[events], weights[:, events]),
            "specificity": _mean(1 - called[~events], weights[:, ~events]),
            "calibration_slope": _mean(slope, weights),
            "calibration_intercept": _mean(intercept, weights),
        }

    return scorer


def _auc(events: np.ndarray, chances: np.ndarray, folds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of pairs in the right order, among pairs that were held out together.

    A fold with more cases leaves fewer to train on, so pairs across folds would pull a null AUC below 0.5.
    """
    right, pairs = np.zeros((2, len(weights)))
    for chance, fold in zip(chances.round(12), folds, strict=True):
        for number in np.unique(fold):
            cases, controls = (np.flatnonzero((fold == number) & side) for side in (events, ~events))
            controls = controls[np.argsort(chance[controls])]
            below = np.zeros((len(weights), len(controls) + 1))
            np.cumsum(weights[:, controls], axis=1, out=below[:, 1:])
            under = np.searchsorted(chance[controls], chance[cases], "left")
            up_to = np.searchsorted(chance[controls], chance[cases], "right")
            right += np.sum(weights[:, cases] * (below[:, under] + below[:, up_to]), axis=1) / 2
            pairs += weights[:, cases].sum(axis=1) * below[:, -1]
    return right / np.where(pairs > 0, pairs, np.nan)


def _calibration_intercept(events: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The shift of the log odds that gives the observed share of events, plus each row's influence on it."""
    shift = brentq(lambda shift: expit(odds + shift).mean() - events.mean(), -60, 60)
    fitted = expit(odds + shift)
    return shift + (events - fitted.mean(axis=0)) / np.mean(fitted * (1 - fitted))


def _calibration_slope(events: np.ndarray, odds: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The logistic slope of the events on the log odds, plus each row's influence on it.

    It is NaN where there is none: a fold's predictions are all the same, or no case lies below a control.
    """
    flat = all(np.ptp(odds[0, folds[0] == number]) < 1e-9 for number in np.unique(folds[0]))
    cases, controls = odds[:, events], odds[:, ~events]
    if flat or cases.min() >= controls.max() or cases.max() <= controls.min():
        return np.full(len(events), np.nan)
    column = (odds - odds.mean()).reshape(-1, 1)
    found = glm.fit(glm.Levels(2), column, np.tile(events.astype(int), len(odds)), np.zeros(1))
    fitted = expit(column @ found.coef - found.offsets).reshape(odds.shape)
    spread = fitted * (1 - fitted)
    centred = odds - np.average(odds, weights=spread)
    influence = np.mean(centred * (events - fitted), axis=0) / np.mean(spread * centred**2)
    return found.coef[0] + influence - influence.mean()
