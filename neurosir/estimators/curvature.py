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
FIRM = 0.01
"""No bend but a number's first may halve the `firmness` and take it below this: chains would hardly mix."""
TINY = 1e-9

type Ids = list[str] | None


@dataclass(frozen=True, eq=False)
class Regression:
    """The outcome on the covariates (n, q) and the sites' indicators alone.

    The average row is one of `repeats` of its person, which are taken to say no more than one does.
    """

    family: Family
    y: np.ndarray
    covariates: np.ndarray
    sites: np.ndarray
    repeats: float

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

    @property
    def firmness(self) -> float:
        """The information in a row about the covariates' least known combination, at unit spread.

        It nears 0 as they settle the outcomes of all the people in whom that combination varies.
        """
        weights, axes = self._linearised[0] ** 2, linalg.orth(self.covariates)
        centred = axes - weights @ axes / weights.sum()
        return float(np.linalg.eigvalsh(centred.T * weights @ centred)[0])

    def limit(self, errors: float) -> float:
        """The score that is as unlikely as so many standard errors are in a large study."""
        weights, basis, _ = self._linearised
        # People whose outcome the covariates all but settle count for little.
        people = np.sum(weights**2) ** 2 / np.sum(weights**4)
        freedom = people * (1 / self.repeats - (basis.shape[1] + 1) / len(weights))
        return self.repeats * special.stdtrit(freedom, special.ndtr(errors)) ** 2 if freedom >= 3 else np.inf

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
    """Add the best of the rows (k, n), and then others that help."""
    chosen = [int(regression.scores(rows).argmax())]
    regression, unsafe = regression.beside(rows[chosen[0]]), np.zeros(len(rows), bool)
    least = min(FIRM, regression.firmness / 2)
    while len(chosen) < MOST_BENDS:
        scores = regression.scores(rows) * ~unsafe
        if not scores[best := int(scores.argmax())] > regression.limit(LIKELY):
            break
        if (wider := regression.beside(rows[best])).firmness < least:
            unsafe[best] = True
        else:
            regression, chosen = wider, [*chosen, best]
    return regression, chosen


def add_bends(
    encoder: CovariateEncoder, coded: np.ndarray, family: Family, y: np.ndarray, ids: Ids
) -> CovariateEncoder:
    """The coding with the bends that its columns (n, q) need, taking the most plainly bent number first."""
    visits = np.ones(1) if ids is None else np.unique(ids, return_counts=True)[1]
    own, sites = coded[:, ~encoder.shrunken], coded[:, encoder.shrunken]
    regression = Regression(family, y, own, sites, repeats=float(visits @ visits / visits.sum()))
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


def fit_encoder(
    covariates: Any, site: str | None, family: Family, y: np.ndarray, ids: Ids = None
) -> CovariateEncoder:
    """The coding of a fit's covariates. Rows with one of the `ids` are visits of one person."""
    encoder = CovariateEncoder.fit(covariates, len(y), site=site)
    return add_bends(encoder, encoder.transform(covariates, len(y)), family, y, ids)
