"""The covariates' prior for levels and counts, which a small study can separate by chance."""

from collections.abc import Iterator

import numpy as np

EVENTS_PER_COVARIATE = 10
"""With so many events for each covariate, each may explain as much as the noise."""
CHANCE = 2.0
"""A covariate's prior widens once it goes with the outcome by more than so many standard errors."""
SLIGHT = 0.03
"""Columns that differ by less than this share of their spread, like two records of age, stay correlated."""
LEAST_CONTRAST = 2.0
"""In noise variances: the rarest category's effect still has this prior variance."""


def decorrelating(covariates: np.ndarray) -> np.ndarray:
    """(q, q) axes that turn centred columns into the nearest uncorrelated ones of the same spread."""
    lengths = np.linalg.norm(covariates, axis=0)
    _, values, vectors = np.linalg.svd(covariates / lengths, full_matrices=False)
    return vectors.T / values.clip(SLIGHT) @ vectors * lengths / lengths[:, None]


def _categories(covariates: np.ndarray, sources: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each covariate of k categories: its columns' values at each (k, q), and their sizes (k,)."""
    for source in np.unique(sources):
        own = sources == source
        values, sizes = np.unique(covariates[:, own], axis=0, return_counts=True)
        if len(sizes) == own.sum() + 1:
            yield values @ np.eye(len(own))[own], sizes


def small_study_prior(
    y: np.ndarray, covariates: np.ndarray, sources: np.ndarray, events: int, noise: float, widest: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `Family.covariate_prior`, given the variance of the noise and the most that an effect may have.

    Where an image separates the outcome, only the prior bounds the predictor, and q wide priors inflate it as
    size^q. It stays wide where a covariate plainly matters, or the image would take up what was shrunk away.

    The few people of a category can share an outcome by chance too, which would make its effect huge and
    sure. So the axes are shortened, until that effect's variance is about twice the events expected of them.
    """
    count, axes = max(covariates.shape[1], 1), decorrelating(covariates)
    columns = covariates @ axes
    scores = y @ columns / np.linalg.norm(columns, axis=0) / y.std()
    least = max(1 / count, (events / count / EVENTS_PER_COVARIATE) ** 2)
    shares = np.maximum((scores / CHANCE) ** 2 / count, least)
    variances = np.minimum(shares * noise / columns.var(axis=0), widest)
    spreads, precision = np.sqrt(variances), np.eye(len(axes))
    for values, sizes in _categories(covariates, sources):
        effects = values @ axes * spreads
        precision += effects.T / (noise * np.maximum(2 * sizes * events / len(y), LEAST_CONTRAST)) @ effects
    gains, vectors = np.linalg.eigh(precision)
    return axes * spreads @ (vectors / np.sqrt(gains) @ vectors.T) / spreads, variances
