"""Pieces of the covariates' prior, for outcomes that a covariate can separate."""

import numpy as np
from scipy import linalg

SLIGHT = 0.03
"""Columns that differ by less than this share of their spread, like two records of age, stay correlated."""
LEAST_CONTRAST = 2.0
"""In noise variances: the rarest category's effect still has this prior variance."""


def decorrelating(covariates: np.ndarray) -> np.ndarray:
    """(q, q) axes that turn centred columns into the nearest uncorrelated ones of the same spread."""
    lengths = np.linalg.norm(covariates, axis=0)
    _, values, vectors = np.linalg.svd(covariates / lengths, full_matrices=False)
    return vectors.T / values.clip(SLIGHT) @ vectors * lengths / lengths[:, None]


def bounding_rare_categories(
    axes: np.ndarray, variances: np.ndarray, covariates: np.ndarray, events: int, noise_variance: float = 1.0
) -> np.ndarray:
    """The axes, shortened so that a category's effect has a variance of about twice its expected events.

    A few people often share an outcome by chance. Only the prior then bounds their category's effect, and a
    wide one makes it huge and sure. Leverage finds them, whichever category is the reference: in the columns
    that have two values, each of k people has about 1/k.
    """
    two_valued = np.all((covariates == covariates.min(axis=0)) | (covariates == covariates.max(axis=0)), 0)
    if not two_valued.any():
        return axes
    leverage = np.sum(linalg.orth(covariates[:, two_valued]) ** 2, axis=1)
    weights = leverage * np.minimum(leverage * len(leverage) / (2 * max(events, 1)), 1 / LEAST_CONTRAST)
    spreads = np.sqrt(variances)
    parts = covariates[:, two_valued] @ axes[two_valued] * spreads
    values, vectors = np.linalg.eigh(np.eye(len(axes)) + parts.T * weights @ parts / noise_variance)
    return axes * spreads @ (vectors / np.sqrt(values) @ vectors.T) / spreads
