"""Noise that grows with how unusual a person's image is, as a score's does with the size of a lesion.

Those people have the most say in the map, so under one variance their noise would be fitted as sure regions.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ..priors.base import Arrays
from ..priors.design import Design

SHARES = (0.3, 0.5, 0.7)
"""How much of the noise's variance may be in proportion to the image's energy. With more, a score that
bends, as at a ceiling, would be fitted to the usual people alone."""
EVIDENCE = 3.0
"""The gain in log likelihood that it takes to give up one variance."""
ALIKE = 0.5
"""If energies vary by less than this share of their mean, a map's variance is at most a fifth too low."""
SIGNALS = np.geomspace(1e-3, 1e6, 60)
"""The variances, in units of the noise's, that the image may add."""
RESIDUAL_DRAWS = 100
PREDICTIVE_SHARES = np.linspace(0, 0.95, 20)
"""A prediction's share does not touch the map, so it may be larger."""


def relative_variances(share: float | np.ndarray, energy: np.ndarray) -> np.ndarray:
    """Each person's variance of the noise, over that of someone with an `energy` of 1."""
    return 1 - share + share * energy


def _evidence(images: np.ndarray, covariates: np.ndarray, y: np.ndarray, variances: np.ndarray) -> float:
    """The restricted log likelihood of ridge regression at its best penalty, given the noise's variances."""
    weights = variances[:, None] ** -0.5
    basis, triangle = linalg.qr(covariates * weights, mode="economic")
    images, y = (x - basis @ (basis.T @ x) for x in (images * weights, y[:, None] * weights))
    if len(y) <= images.shape[1]:
        values, vectors = np.linalg.eigh(images @ images.T)
        products = values * (vectors.T @ y)[:, 0] ** 2
    else:
        values, vectors = np.linalg.eigh(images.T @ images)
        products = (vectors.T @ (images.T @ y))[:, 0] ** 2
    growth = 1 + np.outer(SIGNALS, values.clip(0))
    squares = np.sum(y**2) - SIGNALS * np.sum(products / growth, axis=1)
    fits = (len(y) - basis.shape[1]) * np.log(squares.clip(1e-12)) + np.log(growth).sum(axis=1)
    return float(-fits.min() / 2 - np.log(variances).sum() / 2 - np.linalg.slogdet(triangle)[1])


@dataclass(frozen=True)
class UnevenNoise:
    """Person i's noise has a variance in proportion to 1 − share + share × energy[i]; `energy` averages 1."""

    share: float
    energy: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        return relative_variances(self.share, self.energy)

    @property
    def weights(self) -> np.ndarray:
        return self.variances**-0.5

    @classmethod
    def find(cls, design: Design) -> UnevenNoise | None:
        """The likeliest share for a score, or None if one variance will do."""
        energy = np.einsum("ij,ij,j->i", design.units, design.units, 1 / design.areas)
        if not energy.std() > ALIKE * energy.mean():
            return None
        images, covariates = design.units / np.sqrt(design.areas), linalg.orth(design.fixed, 1e-9)
        if np.allclose(covariates @ (covariates.T @ design.outcome), design.outcome, atol=1e-4):
            return None
        best = cls(0.0, energy / energy.mean())
        highest = even = _evidence(images, covariates, design.outcome, best.variances)
        for share in SHARES:
            noise = replace(best, share=share)
            if (score := _evidence(images, covariates, design.outcome, noise.variances)) <= highest:
                break
            best, highest = noise, score
        return best if highest - even > EVIDENCE else None

    def evened(self, design: Design) -> Design:
        """The design with each person's row divided by the standard deviation of their noise."""
        units, fixed = (columns * self.weights[:, None] for columns in (design.units, design.fixed))
        return replace(design, units=units, fixed=fixed, outcome=design.outcome * self.weights)

    def predictive(self, design: Design, draws: Arrays, energy: np.ndarray) -> tuple[float, float]:
        """The share, and the multiple of the sampled σ, that best fit the residuals of (T, …) draws.

        `energy` (n,) is measured as it will be in new people, whose site's mean image is not known.
        """
        rows = slice(None, None, len(draws["coef"]) // RESIDUAL_DRAWS + 1)
        fits = draws["coef"][rows] @ design.units.T + draws["fixed"][rows] @ design.fixed.T
        squares = np.mean((design.outcome - fits) ** 2, axis=0)
        variances = relative_variances(PREDICTIVE_SHARES[:, None], energy)
        scales = np.mean(squares / variances, axis=1)
        best = np.argmin(np.log(scales) + np.log(variances).mean(axis=1))
        return float(PREDICTIVE_SHARES[best]), float(
            np.sqrt(scales[best] / np.mean(squares / self.variances))
        )
