"""Covariates that the outcome does not follow in a straight line.

What a linear adjustment leaves over is credited to any part of the image that bends the same way, as much of
the brain does with age.
"""

import warnings

import numpy as np
from scipy import linalg

from ..cohort import CovariateEncoder
from ..cohort.messages import some
from ..families import Family
from . import glm

SURE = 3.5
"""In standard errors; a straight line passes it about once in 2,000 covariates."""
LEAST_SHARE = 0.002
"""Of what is left to explain. In a large study even the gap between probit and logit would be sure."""
SLIGHT = 0.03
"""A square is in the model already if less than this many of its covariate's variances are not."""
TINY = 1e-9


class CurvatureWarning(UserWarning):
    """The outcome is not linear in a covariate."""


def _adds(column: np.ndarray, residuals: np.ndarray, weights: np.ndarray, leverages: np.ndarray) -> bool:
    """Whether a column (n,), orthogonal to a weighted regression's others, surely explains its residuals.

    The variance is the larger of the usual and the HC3 one, so that neither one far-out person nor uneven
    noise decides.
    """
    information, score = column @ column, column @ residuals
    if information < SLIGHT**2 * weights @ weights:
        return False
    rest = residuals - column * score / information
    usual = information * np.average(rest**2, weights=weights**2)
    sandwich = np.sum((column * rest / (1 - leverages - column**2 / information).clip(TINY)) ** 2)
    return bool(score**2 > max(SURE**2, LEAST_SHARE * len(column)) * max(usual, sandwich))


def bent_covariates(encoder: CovariateEncoder, coded: np.ndarray, family: Family, y: np.ndarray) -> list[str]:
    """The numbers among `coded` (n, q) whose square would add to a regression on the covariates alone."""
    numbers = [j for j, term in enumerate(encoder.terms) if term.level is None]
    if not numbers:
        return []
    likelihood, own = glm.likelihood_for(family, y), ~encoder.shrunken
    design = np.hstack([linalg.orth(coded[:, own]), coded[:, ~own]])
    found = glm.fit(likelihood, design, y, np.full(design.shape[1], 1e-3 / len(y)))
    linear = design @ found.coef
    weights = np.sqrt(likelihood.curvature(y, linear, found.offsets).clip(TINY))
    basis = linalg.orth(np.column_stack([np.ones(len(y)), design]) * weights[:, None], 1e-8)
    slopes, squares = likelihood.loss(y, linear, found.offsets)[1], coded[:, numbers].T ** 2
    rows = np.vstack([slopes / weights, squares * weights])
    (residuals, *columns), leverages = rows - rows @ basis @ basis.T, np.sum(basis**2, axis=1)
    bent = [_adds(column, residuals, weights, leverages) for column in columns]
    return [encoder.terms[j].column for j in np.compress(bent, numbers)]


def describe_bend(names: list[str]) -> tuple[str, str]:
    """A heading and a text about bent covariates."""
    return f"The outcome is not linear in {some(names)}.", (
        "Parts of the image that bend the same way can become sure but false regions. "
        "Add the square as a covariate or, if it is there already, the cube."
    )


def check_curvature(encoder: CovariateEncoder, coded: np.ndarray, family: Family, y: np.ndarray) -> None:
    """Warn whoever called `fit` of any `bent_covariates`."""
    if names := bent_covariates(encoder, coded, family, y):
        warnings.warn(" ".join(describe_bend(names)), CurvatureWarning, stacklevel=4)
