"""Coding covariates, with a curve for each number that the outcome does not follow in a straight line.

What a linear adjustment leaves over is credited to any part of the image that bends the same way, as much of
the brain does with age.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, special

from ..cohort import CovariateEncoder
from ..cohort.terms import Shapes
from ..families import Family
from . import glm

SURE, LIKELY = 3.7, 2.5
"""In standard errors, and more in a small study: what a number's first bend must pass, and its others."""
LEAST_SHARE = 0.002
"""Of what is left to explain. In a large study even the gap between probit and logit would be sure."""
MOST_BENDS = 8
SLIGHT = 0.03
"""A shape is in the model already if less than this share of its spread is not."""
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Regression:
    """The outcome on the covariates (n, q) and the sites' indicators alone."""

    family: Family
    y: np.ndarray
    covariates: np.ndarray
    sites: np.ndarray

    def beside(self, column: np.ndarray) -> Regression:
        return replace(self, covariates=np.column_stack([self.covariates, column]))

    @cached_property
    def _linearised(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The roots of the people's weights (n,) at the fit, its weighted columns' basis, and residuals."""
        y, likelihood = self.y, glm.likelihood_for(self.family, self.y)
        design = np.hstack([linalg.orth(self.covariates), self.sites])
        found = glm.fit(likelihood, design, y, np.full(design.shape[1], 1e-3 / len(y)))
        linear = design @ found.coef
        weights = np.sqrt(likelihood.curvature(y, linear, found.offsets).clip(TINY))
        basis = linalg.orth(np.column_stack([np.ones(len(y)), design]) * weights[:, None], 1e-8)
        residuals = likelihood.loss(y, linear, found.offsets)[1] / weights
        return weights, basis, residuals - basis @ (residuals @ basis)

    def limit(self, errors: float) -> float:
        """The score that is as unlikely as so many standard errors are in a large study."""
        weights, basis, _ = self._linearised
        people = np.sum(weights**2) ** 2 / np.sum(
            weights**4
        )  # few, if the covariates all but settle most outcomes
        freedom = people * (1 - (basis.shape[1] + 1) / len(weights))
        return special.stdtrit(freedom, special.ndtr(errors)) ** 2 if freedom >= 3 else np.inf

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(k,) the squared score statistic for adding each of the rows (k, n).

        The variance is the larger of the usual and the HC3 one, so that neither one far-out person nor uneven
        noise decides.
        """
        weights, basis, residuals = self._linearised
        rows = rows * weights
        rows -= rows @ basis @ basis.T
        information, scores = np.sum(rows**2, axis=1, keepdims=True).clip(TINY), rows @ residuals[:, None]
        rest = residuals - rows * scores / information
        usual = information[:, 0] * np.average(rest**2, axis=1, weights=weights**2)
        free = (1 - np.sum(basis**2, axis=1) - rows**2 / information).clip(TINY)
        variances = np.maximum(usual, np.sum((rows * rest / free) ** 2, axis=1)).clip(TINY)
        return scores[:, 0] ** 2 / variances * (information[:, 0] > SLIGHT**2 * weights @ weights)


def _choose(regression: Regression, rows: np.ndarray) -> tuple[Regression, list[int]]:
    """Add the rows (k, n) that help, the best first."""
    chosen: list[int] = []
    while len(chosen) < MOST_BENDS and (scores := regression.scores(rows)).max() > regression.limit(LIKELY):
        chosen.append(int(scores.argmax()))
        regression = regression.beside(rows[chosen[-1]])
    return regression, chosen


def add_bends(
    encoder: CovariateEncoder, coded: np.ndarray, family: Family, y: np.ndarray
) -> CovariateEncoder:
    """The coding with the bends that its columns (n, q) need, taking the most plainly bent number first."""
    regression = Regression(family, y, coded[:, ~encoder.shrunken], coded[:, encoder.shrunken])
    straight = {j: Shapes.of(term, coded[:, j]) for j, term in enumerate(encoder.terms) if term.level is None}
    while straight:
        best = {j: regression.scores(shapes.at(coded[:, j])).max(initial=0) for j, shapes in straight.items()}
        j = max(best, key=best.__getitem__)
        if not best[j] > max(regression.limit(SURE), LEAST_SHARE * len(y)):
            break
        shapes = straight.pop(j)
        regression, chosen = _choose(regression, shapes.at(coded[:, j]))
        encoder = encoder.with_bends(shapes.bends(chosen))
    return encoder


def fit_encoder(covariates: Any, site: str | None, family: Family, y: np.ndarray) -> CovariateEncoder:
    """The coding of a fit's covariates."""
    encoder = CovariateEncoder.fit(covariates, len(y), site=site)
    return add_bends(encoder, encoder.transform(covariates, len(y)), family, y)
