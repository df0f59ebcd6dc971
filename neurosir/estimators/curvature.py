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
"""In standard errors; a straight line passes it once in 2,000 covariates."""
LEAST_SHARE = 0.002
"""Of what is left to explain. In a large study even the gap between probit and logit would be sure."""
SLIGHT = 0.03
"""A square is in the model already if less than this share of its spread is not."""


def bent_covariates(encoder: CovariateEncoder, coded: np.ndarray, family: Family, y: np.ndarray) -> list[str]:
    """The numbers among `coded` (n, q) whose square would add to a regression on the covariates alone.

    It is a score test with the larger of the usual and the sandwich variance, so that neither one far-out
    person nor uneven noise decides it.
    """
    numbers = [j for j, term in enumerate(encoder.terms) if term.level is None]
    if not numbers:
        return []
    likelihood, own = glm.likelihood_for(family, y), ~encoder.shrunken
    design = np.hstack([linalg.orth(coded[:, own]), coded[:, ~own]])
    found = glm.fit(likelihood, design, y, np.full(design.shape[1], 1e-3 / len(y)))
    linear = design @ found.coef
    slopes = likelihood.loss(y, linear, found.offsets)[1]
    weights = np.sqrt(likelihood.curvature(y, linear, found.offsets).clip(0))[:, None]
    design, squares = np.column_stack([np.ones(len(y)), design]), coded[:, numbers] ** 2
    new = squares - design @ linalg.lstsq(design * weights, squares * weights, cond=1e-8)[0]
    usual = weights[:, 0] ** 2 * np.sum(slopes**2) / np.sum(weights**2)
    variances = np.maximum(usual @ new**2, slopes**2 @ new**2)
    bent = (slopes @ new) ** 2 > max(SURE**2, LEAST_SHARE * len(y)) * variances
    bent &= new.std(axis=0) > SLIGHT * np.maximum(squares.std(axis=0), SLIGHT)
    return [encoder.terms[j].column for j in np.compress(bent, numbers)]


def advice(names: list[str]) -> str:
    """What follows from bent covariates, and the remedy."""
    return (
        "Parts of the image that bend the same way can become sure but false regions. "
        f"Add the square of {some(names)} as a covariate."
    )


def point_out_curvature(names: list[str]) -> None:
    """Warn whoever called `fit` of any bent covariates."""
    if names:
        warnings.warn(f"The outcome is not linear in {some(names)}. {advice(names)}", stacklevel=4)
