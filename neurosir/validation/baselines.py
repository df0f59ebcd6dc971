"""The simpler models that a map has to beat, each fitted and tuned on a fold's training rows."""

from dataclasses import dataclass

import numpy as np

from ..cohort import CovariateEncoder
from ..families import Logit, Ordinal
from . import glm
from .folds import Fold, split
from .task import Task

BASELINES = ("covariates", "covariates + mean", "ridge")
INNER_FOLDS = 5
WEAK = 2.5**-2
"""The penalty on a standardised covariate. It only keeps a rare category from giving certain predictions."""
PENALTIES = np.logspace(3, -5, 25)
"""From strong to weak, for columns whose variances sum to about 1."""
PATIENCE = 4
"""The search ends once the inner loss has been clearly above its best for this many penalties."""


@dataclass(frozen=True)
class _Learner:
    """Regressions on the training rows. Designs have a row for everyone in the study."""

    likelihood: glm.Likelihood
    y: np.ndarray
    fold: Fold
    inner: list[Fold]

    def predict(self, design: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        found = glm.fit(self.likelihood, design[self.fold.train], self.y, penalties)
        return self.likelihood.mean(design[self.fold.test] @ found.coef, found.offsets)

    def tune(self, design: np.ndarray, penalties: np.ndarray) -> tuple[float, np.ndarray]:
        """The least inner loss, and `penalties` with the value that gives it in place of each NaN."""
        known, worse = design[self.fold.train], 0
        fits: list[glm.Fit | None] = [None] * len(self.inner)
        best = np.inf, penalties
        for value in PENALTIES:
            tried, loss = np.nan_to_num(penalties, nan=value), 0.0
            for i, fold in enumerate(self.inner):
                fits[i] = found = glm.fit(
                    self.likelihood, known[fold.train], self.y[fold.train], tried, fits[i]
                )
                loss += self.likelihood.loss(self.y[fold.test], known[fold.test] @ found.coef, found.offsets)[
                    0
                ]
            if loss < best[0]:
                best = loss, tried
            worse = worse + 1 if loss > best[0] + 1 else 0
            if worse == PATIENCE:
                break
        return best


def inner_folds(task: Task, train: np.ndarray, seed: int) -> list[Fold]:
    """Folds of the training rows, grouped as the outer ones are while two groups or more are left."""
    people = task.people[train]
    for groups in (task.groups[train], people):
        folds = split(task.strata(train, INNER_FOLDS), groups, people, INNER_FOLDS, 1, seed)
        if folds := [fold for fold in folds if len(fold.train)]:
            break
    return folds


def predict_baselines(task: Task, fold: Fold, seed: int) -> dict[str, np.ndarray]:
    """Each baseline's (m,) expected outcomes or (m, levels) probabilities for the fold's test rows."""
    cohort, train, y = task.cohort, fold.train, task.y[fold.train]
    learner = _Learner(glm.likelihood_for(task.family, y), y, fold, inner_folds(task, train, seed))
    encoder = CovariateEncoder.fit(cohort[train].covariates, len(train), site=cohort.site)
    covariates = encoder.transform(cohort.covariates, len(cohort))
    penalties, own = np.where(encoder.shrunken, np.nan, WEAK), ~encoder.shrunken
    if isinstance(task.family, Ordinal):  # or shrinking the covariates would pass for a gain from the image
        axes, variances = Logit().covariate_prior(y, covariates[train][:, own])
        covariates[:, own], penalties[own] = covariates[:, own] @ axes, np.maximum(1 / variances, WEAK)
    if encoder.shrunken.any():
        _, penalties = learner.tune(covariates, penalties)

    def beside(columns: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        return np.column_stack([covariates, columns]), np.append(
            penalties, np.full(columns.shape[1], penalty)
        )

    def tuned_ridge(standardise: bool) -> tuple[float, np.ndarray]:
        design, unknown = beside(task.features.components(train, standardise=standardise), np.nan)
        loss, chosen = learner.tune(design, unknown)
        return loss, learner.predict(design, chosen)

    means = task.features.means
    spread = means[train].std(axis=0)
    # Maps that were normalised person by person have means that differ by rounding alone.
    varies = spread > 1e-6 * np.abs(means[train]).mean(axis=0)
    means = (means - means[train].mean(axis=0))[:, varies] / spread[varies]
    _, ridge = min(map(tuned_ridge, (False, True)), key=lambda found: found[0])
    predictions = learner.predict(covariates, penalties), learner.predict(*beside(means, WEAK)), ridge
    return dict(zip(BASELINES, predictions, strict=True))
