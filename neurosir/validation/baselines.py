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


def _under_prior(task: Task, train: np.ndarray, columns: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Orthogonal columns on which a penalty of 1 is the model's own prior for covariates.

    Under any other, a difference in shrinkage would pass for a gain from the image.
    """
    family = Logit() if isinstance(task.family, Ordinal) else task.family
    axes, variances = family.covariate_prior(task.y[train], columns[train], sources)
    scaled = columns @ axes * np.sqrt(variances)
    return scaled @ np.linalg.svd(scaled[train], full_matrices=False)[2].T


def _standard_means(task: Task, train: np.ndarray) -> np.ndarray:
    means = task.features.means
    spread = means[train].std(axis=0)
    # Maps that were normalised person by person have means that differ by rounding alone.
    varies = spread > 1e-6 * np.abs(means[train]).mean(axis=0)
    return (means - means[train].mean(axis=0))[:, varies] / spread[varies]


def predict_baselines(task: Task, fold: Fold, seed: int) -> dict[str, np.ndarray]:
    """Each baseline's (m,) expected outcomes or (m, levels) probabilities for the fold's test rows."""
    cohort, train, y = task.cohort, fold.train, task.y[fold.train]
    learner = _Learner(glm.likelihood_for(task.family, y), y, fold, inner_folds(task, train, seed))
    encoder = CovariateEncoder.fit(cohort[train].covariates, len(train), site=cohort.site)
    coded = encoder.transform(cohort.covariates, len(cohort))
    sites, own = coded[:, encoder.shrunken], coded[:, ~encoder.shrunken]
    sources, means = encoder.sources[~encoder.shrunken], _standard_means(task, train)
    covariates = _under_prior(task, train, own, sources)
    site_penalties = np.full(sites.shape[1], np.nan)

    def beside_sites(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.column_stack([sites, columns]), np.append(site_penalties, np.ones(columns.shape[1]))

    if sites.size:
        site_penalties = learner.tune(*beside_sites(covariates))[1][: sites.shape[1]]

    def tuned_ridge(standardise: bool) -> tuple[float, np.ndarray]:
        components = task.features.components(train, standardise=standardise)
        design, penalties = beside_sites(np.column_stack([covariates, components]))
        penalties[sites.shape[1] + covariates.shape[1] :] = np.nan
        loss, chosen = learner.tune(design, penalties)
        return loss, learner.predict(design, chosen)

    with_means = _under_prior(task, train, np.hstack([own, means]), np.r_[sources, -means.shape[1] : 0])
    simple = [learner.predict(*beside_sites(columns)) for columns in (covariates, with_means)]
    _, ridge = min(map(tuned_ridge, (False, True)), key=lambda found: found[0])
    return dict(zip(BASELINES, [*simple, ridge], strict=True))
