"""Penalised regression for scores, counts and ordered levels, with a penalty of its own for each column.

scikit-learn has neither the ordinal model nor columns that escape the penalty.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..families import Family, NegativeBinomial, Ordinal

TINY, STEP = 1e-12, 1e-3


class Likelihood(ABC):
    """An outcome's dependence on a linear predictor (n,) and a few offsets, such as an intercept."""

    @abstractmethod
    def start(self, y: np.ndarray) -> tuple[np.ndarray, float]:
        """The offsets of a model with no columns, and the information that one person carries there."""

    @abstractmethod
    def loss(
        self, y: np.ndarray, linear: np.ndarray, offsets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The negative log likelihood, and its gradients in `linear` and `offsets`."""

    @abstractmethod
    def mean(self, linear: np.ndarray, offsets: np.ndarray, variances: ArrayLike = 0) -> np.ndarray:
        """(n,) expected outcomes, or (n, levels) probabilities, which `variances` of `linear` moderate."""

    def curvature(self, y: np.ndarray, linear: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """(n,) the second derivative of the loss in `linear`."""
        above, below = (self.loss(y, linear + step, offsets)[1] for step in (STEP, -STEP))
        return (above - below) / (2 * STEP)


@dataclass(frozen=True)
class Normal(Likelihood):
    """Least squares, with the linear predictor in standard deviations of the outcome."""

    center: float
    scale: float

    def start(self, y: np.ndarray) -> tuple[np.ndarray, float]:
        return np.zeros(1), 1.0

    def loss(
        self, y: np.ndarray, linear: np.ndarray, offsets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        errors = linear + offsets - (y - self.center) / self.scale
        return errors @ errors / 2, errors, errors.sum(keepdims=True)

    def mean(self, linear: np.ndarray, offsets: np.ndarray, variances: ArrayLike = 0) -> np.ndarray:
        return self.center + self.scale * (linear + offsets)


@dataclass(frozen=True)
class Counts(Likelihood):
    """A negative binomial with a log link and a fixed shape."""

    shape: float

    def start(self, y: np.ndarray) -> tuple[np.ndarray, float]:
        mean = (y.sum() + 0.5) / len(y)
        return np.log([mean]), mean / (1 + mean / self.shape)

    def loss(
        self, y: np.ndarray, linear: np.ndarray, offsets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        odds = linear + offsets - np.log(self.shape)
        slopes = (y + self.shape) * expit(odds) - y
        return (y + self.shape) @ np.logaddexp(0, odds) - y @ odds, slopes, slopes.sum(keepdims=True)

    def mean(self, linear: np.ndarray, offsets: np.ndarray, variances: ArrayLike = 0) -> np.ndarray:
        return np.exp(linear + offsets)


@dataclass(frozen=True)
class Levels(Likelihood):
    """Proportional odds; logistic regression for two levels. Offsets are the first cut-point and log gaps."""

    count: int

    def start(self, y: np.ndarray) -> tuple[np.ndarray, float]:
        shares = (np.bincount(y, minlength=self.count) + 0.5) / (len(y) + self.count / 2)
        cuts = logit(np.cumsum(shares)[:-1])
        return np.r_[cuts[0], np.log(np.diff(cuts))], (1 - np.sum(shares**3)) / 3

    def _bounds(self, offsets: np.ndarray) -> np.ndarray:
        steps = np.concatenate([offsets[:1], np.exp(offsets[1:].clip(max=30))])
        return np.concatenate([[-np.inf], np.cumsum(steps), [np.inf]])

    def loss(
        self, y: np.ndarray, linear: np.ndarray, offsets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        bounds = self._bounds(offsets)
        # F(high) − F(low) = F(high) F(−low) (1 − exp(low − high)), which is accurate in both tails.
        low, high = bounds[y] - linear, bounds[y + 1] - linear
        share = np.maximum(-np.expm1(low - high), TINY)
        value = np.sum(np.logaddexp(0, -high) + np.logaddexp(0, low) - np.log(share))
        by_low, by_high = expit(low) + 1 / share - 1, 1 - 1 / share - expit(-high)
        by_bound = np.bincount(y, by_low, self.count + 1) + np.bincount(y + 1, by_high, self.count + 1)
        by_offset = np.cumsum(by_bound[-2:0:-1])[::-1]
        by_offset[1:] *= np.diff(bounds[1:-1])
        return value, -by_low - by_high, by_offset

    def mean(self, linear: np.ndarray, offsets: np.ndarray, variances: ArrayLike = 0) -> np.ndarray:
        widths = np.sqrt(1 + np.pi / 8 * np.reshape(variances, (-1, 1)))  # the logistic is nearly a probit
        return np.diff(expit((self._bounds(offsets) - linear[:, None]) / widths), axis=1)


def likelihood_for(family: Family, y: np.ndarray) -> Likelihood:
    """The counterpart of a model's family, scaled to the training outcomes `y`."""
    if isinstance(family, Ordinal):
        return Levels(family.n_levels)
    if isinstance(family, NegativeBinomial):
        return Counts(float(y.mean() ** 2 / max(y.var() - y.mean(), y.mean() / 10)))
    return Normal(float(y.mean()), float(y.std()))


@dataclass(frozen=True)
class Fit:
    """The coefficients (k,) and offsets of a regression."""

    coef: np.ndarray
    offsets: np.ndarray


def fit(
    likelihood: Likelihood, design: np.ndarray, y: np.ndarray, penalties: np.ndarray, start: Fit | None = None
) -> Fit:
    """Minimise the loss + Σ penalty × coefficient² / 2, for an (n, k) design of centred columns."""
    offsets, information = likelihood.start(y)
    start, k = start or Fit(np.zeros(design.shape[1]), offsets), design.shape[1]
    # The columns are nearly orthogonal, so in these units the problem is nearly round.
    curvature = information * np.einsum("ij,ij->j", design, design) + penalties
    units = np.concatenate([curvature, np.full(len(offsets), information * len(y))]) ** -0.5

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        point = point * units
        value, by_linear, by_offset = likelihood.loss(y, design @ point[:k], point[k:])
        pull = penalties * point[:k]
        return value + pull @ point[:k] / 2, units * np.concatenate([by_linear @ design + pull, by_offset])

    first = np.concatenate([start.coef, start.offsets]) / units
    options = {"gtol": 1e-3, "ftol": 1e-12, "maxiter": 500}
    best = minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x * units
    return Fit(best[:k], best[k:])
