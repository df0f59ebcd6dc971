"""The simpler models that a map has to beat, each fitted and tuned on a fold's training rows."""

from dataclasses import dataclass, replace

import numpy as np

from ..estimators import glm
from ..estimators.curvature import fit_encoder
from ..families import Logit, Ordinal
from .folds import Fold, split
from .task import Task

BASELINES = ("covariates", "covariates + mean", "ridge")
INNER_FOLDS = 5
TIE = 0.1
"""Inner losses tie within this share of one person's, or of 1 if that is less."""
PENALTIES = np.logspace(3, -5, 25)
"""From strong to weak, for columns whose variances sum to about 1. The loss can have several minima."""
SITE_PENALTIES = np.append(1e15, np.logspace(2, -3, 11))
"""The first leaves no effect at all: however slight, one would set the order that an AUC is taken from."""


@dataclass(frozen=True)
class _Regression:
    """Columns with a row for everyone in the study, and the penalties of those that are tuned."""

    sites: np.ndarray
    covariates: np.ndarray
    components: np.ndarray
    site_penalty: float = SITE_PENALTIES[0]
    ridge_penalty: float = PENALTIES[0]

    @property
    def design(self) -> np.ndarray:
        return np.hstack([self.covariates, self.sites, self.components])

    @property
    def penalties(self) -> np.ndarray:
        widths = [columns.shape[1] for columns in (self.covariates, self.sites, self.components)]
        return np.repeat([1.0, self.site_penalty, self.ridge_penalty], widths)


@dataclass(frozen=True)
class _Learner:
    """Regressions on the training rows, whose outcomes are `y`."""

    likelihood: glm.Likelihood
    y: np.ndarray
    fold: Fold
    inner: list[Fold]

    def predict(self, regression: _Regression) -> np.ndarray:
        """Averaged over the covariates' effects, as the model's predictions are."""
        design = regression.design
        known, new = design[self.fold.train], design[self.fold.test]
        found = glm.fit(self.likelihood, known, self.y, regression.penalties)
        count = regression.covariates.shape[1]
        weights = self.likelihood.curvature(self.y, known @ found.coef, found.offsets)
        precision = known[:, :count].T * weights @ known[:, :count] + np.eye(count)
        variances = np.sum(new[:, :count].T * np.linalg.solve(precision, new[:, :count].T), axis=0)
        return self.likelihood.mean(new @ found.coef, found.offsets, variances)

    def _best(self, candidates: list[_Regression]) -> tuple[float, _Regression]:
        """The best one's inner loss, and that one. Their penalties must go from strong to weak."""
        known, losses = candidates[0].design[self.fold.train], np.zeros(len(candidates))
        for fold in self.inner:
            seen, unseen, found = known[fold.train], known[fold.test], None
            for k, candidate in enumerate(candidates):
                found = glm.fit(self.likelihood, seen, self.y[fold.train], candidate.penalties, found)
                losses[k] += self.likelihood.loss(self.y[fold.test], unseen @ found.coef, found.offsets)[0]
        # Among near ties the strongest: a weak one that suits the inner folds can blow up on more rows.
        chosen = np.argmax(losses <= losses.min() + TIE * min(losses.min() / len(self.y), 1))
        return losses[chosen], candidates[chosen]

    def tune_sites(self, regression: _Regression) -> _Regression:
        """Each baseline needs its own: the sites must also cancel what their scanners add to its images."""
        if not regression.sites.size:
            return regression
        return self._best([replace(regression, site_penalty=value) for value in SITE_PENALTIES])[1]

    def tune_ridge(self, regression: _Regression) -> tuple[float, _Regression]:
        return self._best([replace(regression, ridge_penalty=value) for value in PENALTIES])


def inner_folds(task: Task, train: np.ndarray, seed: int) -> list[Fold]:
    """Folds of the training rows, grouped as the outer ones are while two groups or more are left."""
    people = task.people[train]
    for groups in (task.blocks[train], people):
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
    known = cohort[train]
    encoder = fit_encoder(known.covariates, cohort.site, task.family, y, known.images.ids)
    coded = encoder.transform(cohort.covariates, len(cohort))
    sites, own = coded[:, encoder.shrunken], coded[:, ~encoder.shrunken]
    sources, means = encoder.sources[~encoder.shrunken], _standard_means(task, train)
    covariates = _under_prior(task, train, own, sources)
    with_means = _under_prior(task, train, np.hstack([own, means]), np.r_[sources, -means.shape[1] : 0])
    plain, mean = (learner.tune_sites(_Regression(sites, x, own[:, :0])) for x in (covariates, with_means))
    scalings = (task.features.components(train, standardise=standardise) for standardise in (False, True))
    ridges = (learner.tune_ridge(_Regression(sites, covariates, x, mean.site_penalty)) for x in scalings)
    ridge = learner.tune_sites(min(ridges, key=lambda found: found[0])[1])
    if ridge.site_penalty != mean.site_penalty:
        ridge = learner.tune_ridge(ridge)[1]
    return dict(zip(BASELINES, map(learner.predict, (plain, mean, ridge)), strict=True))
