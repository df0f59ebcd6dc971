"""Coding covariates, with a curve for each number that the outcome does not follow in a straight line.

What a linear adjustment leaves over is credited to any part of the image that bends the same way, as much of
the brain does with age.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import linalg, special

from ..cohort import CovariateEncoder
from ..cohort.terms import KNOTS
from ..families import Family
from . import glm

SURE = 3.5
"""In standard errors, and more in a small study. A straight line passes it about once in 2,000 bends."""
LEAST_SHARE = 0.002
"""Of what is left to explain. In a large study even the gap between probit and logit would be sure."""
SLIGHT = 0.03
"""A bend is in the model already if less than this share of its spread is not."""
TINY = 1e-9


def _score(column: np.ndarray, residuals: np.ndarray, weights: np.ndarray, leverages: np.ndarray) -> float:
    """The squared score statistic of a column (n,) that is orthogonal to a weighted regression's others.

    The variance is the larger of the usual and the HC3 one, so that neither one far-out person nor uneven
    noise decides.
    """
    information, score = column @ column, column @ residuals
    if information < SLIGHT**2 * weights @ weights:
        return 0.0
    rest = residuals - column * score / information
    usual = information * np.average(rest**2, weights=weights**2)
    sandwich = np.sum((column * rest / (1 - leverages - column**2 / information).clip(TINY)) ** 2)
    return float(score**2 / max(usual, sandwich, TINY))


def _needs(
    coded: np.ndarray, shrunken: np.ndarray, candidates: np.ndarray, family: Family, y: np.ndarray
) -> np.ndarray:
    """(k,) over 1 for each of the candidates (n, k) that surely adds to a regression on `coded` (n, q)."""
    likelihood = glm.likelihood_for(family, y)
    design = np.hstack([linalg.orth(coded[:, ~shrunken]), coded[:, shrunken]])
    found = glm.fit(likelihood, design, y, np.full(design.shape[1], 1e-3 / len(y)))
    linear = design @ found.coef
    weights = np.sqrt(likelihood.curvature(y, linear, found.offsets).clip(TINY))
    basis = linalg.orth(np.column_stack([np.ones(len(y)), design]) * weights[:, None], 1e-8)
    rows = np.vstack([likelihood.loss(y, linear, found.offsets)[1] / weights, candidates.T * weights])
    (residuals, *columns), leverages = rows - rows @ basis @ basis.T, np.sum(basis**2, axis=1)
    freedom = len(y) - basis.shape[1] - (KNOTS - 2)
    sure = special.stdtrit(freedom, special.ndtr(SURE)) if freedom > 0 else np.inf
    scores = np.array([_score(column, residuals, weights, leverages) for column in columns])
    return scores / max(sure**2, LEAST_SHARE * len(y))


def fit_encoder(covariates: Any, site: str | None, family: Family, y: np.ndarray) -> CovariateEncoder:
    """The coding of a fit's covariates. Numbers get their bends one by one, the most plainly bent first."""
    n = len(y)
    encoder = CovariateEncoder.fit(covariates, n, site=site)
    offered = encoder.possible_bends(covariates, n)
    while offered:
        candidates = replace(encoder, terms=tuple(offered)).transform(covariates, n)
        needs = _needs(encoder.transform(covariates, n), encoder.shrunken, candidates, family, y)
        if needs.max() <= 1:
            break
        column = offered[needs.argmax()].column
        encoder = encoder.with_bends([bend for bend in offered if bend.column == column], covariates, n)
        offered = [bend for bend in offered if bend.column != column]
    return encoder
