"""Binary and ordered outcomes: a latent variable, cut into levels."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from polyagamma import random_polyagamma
from scipy import special

from ..kernels.probit import draw_latents
from ..kernels.working import Working
from .base import Arrays, Family
from .covariates import small_study_prior


def _bounds(cutpoints: np.ndarray) -> np.ndarray:
    """The limits of each level, from the free cut-points on the last axis: −∞, 0, the cut-points, ∞."""
    bounds = np.empty((*cutpoints.shape[:-1], cutpoints.shape[-1] + 3))
    bounds[..., 0], bounds[..., 1], bounds[..., 2:-1], bounds[..., -1] = -np.inf, 0, cutpoints, np.inf
    return bounds


@dataclass(frozen=True)
class Ordinal(Family):
    """P(y ≤ level) = F(cut-point − predictor), for levels coded 0, 1, …

    The first cut-point is 0. The others are ordered half-normals with scale `cutpoint_scale`.
    """

    latent_scale: ClassVar[bool] = True
    noise_variance: ClassVar[float] = 1.0
    n_levels: int = 2
    cutpoint_scale: float = 10.0

    @staticmethod
    @abstractmethod
    def log_cdf(x: np.ndarray) -> np.ndarray: ...

    @staticmethod
    @abstractmethod
    def quantile(log_probability: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def latents(
        self, outcome: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        """A draw of the latent responses, with the `weights` and `limits` of `Working`."""

    def covariate_prior(
        self, y: np.ndarray, covariates: np.ndarray, sources: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        events = len(y) - int(np.bincount(y).max())
        return small_study_prior(y, covariates, sources, events, self.noise_variance, self.covariate_variance)

    def _interval(
        self, y: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, widths: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each person's noise lies, mirrored into the lower tail, in which F is accurate.

        Returns the mirror's sign, log F(upper limit), and the share of F(upper limit) in the interval.
        Each person's noise is `widths` times as large as usual.
        """
        if self.n_levels == 2:
            sign = 1.0 - 2 * y
            return sign, self.log_cdf(-sign * predictor / widths), np.ones(1)
        bounds = _bounds(cutpoints)
        low, high = (bounds[..., y] - predictor) / widths, (bounds[..., y + 1] - predictor) / widths
        log_high = self.log_cdf(np.minimum(high, -low))
        return (
            np.where(high > -low, -1.0, 1.0),
            log_high,
            -np.expm1(self.log_cdf(np.minimum(low, -high)) - log_high),
        )

    def log_likelihood(
        self, y: np.ndarray, predictor: np.ndarray, parameters: Arrays, widths: np.ndarray | float = 1.0
    ) -> np.ndarray:
        _, log_high, share = self._interval(y, predictor, parameters["cutpoints"], widths)
        return log_high + np.log(np.maximum(share, 1e-300))

    def log_predictive(
        self, y: np.ndarray, mean: np.ndarray, variances: np.ndarray, parameters: Arrays
    ) -> np.ndarray:
        """The noise widens to take in the variances, which is exact for the probit."""
        return self.log_likelihood(y, mean, parameters, np.sqrt(1 + variances / self.noise_variance))

    def start(self, outcome: np.ndarray) -> tuple[np.ndarray, Arrays]:
        counts = np.bincount(outcome, minlength=self.n_levels) + 0.5
        limits = self.quantile(np.log(np.cumsum(counts)[:-1] / counts.sum()))
        return np.full(len(outcome), -limits[0]), {"cutpoints": limits[1:] - limits[0]}

    def _update_cutpoints(
        self, outcome: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, rng: np.random.Generator
    ) -> None:
        """For each cut-point, weigh a randomly placed comb of values with the latents integrated out."""
        for k in range(len(cutpoints)):
            near = (outcome == k + 1) | (outcome == k + 2)
            spacing = np.exp(rng.uniform(0, 1.5)) / np.sqrt(1 + near.sum())
            values = cutpoints[k] + spacing * (np.arange(5) - rng.integers(5))
            below, above = _bounds(cutpoints)[[k + 1, k + 3]]
            options = np.tile(cutpoints, (5, 1))
            options[:, k] = values
            options = options[(below < values) & (values < above)]
            scores = self.log_likelihood(outcome[near], predictor[near], {"cutpoints": options}).sum(axis=1)
            scores -= (options[:, k] / self.cutpoint_scale) ** 2 / 2
            cutpoints[k] = options[np.argmax(scores + rng.gumbel(size=len(scores))), k]

    def update(
        self, outcome: np.ndarray, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator
    ) -> Working:
        cutpoints = parameters["cutpoints"]
        self._update_cutpoints(outcome, predictor, cutpoints, rng)
        response, weights, limits = self.latents(outcome, predictor, cutpoints, rng)
        # The cut-points are rescaled with the latents, so their prior acts as that of σ².
        rate = float(cutpoints @ cutpoints) / self.cutpoint_scale**2 / 2
        return Working(response, weights, len(cutpoints) / 2, rate, self.latent_scale, limits)

    def rescale(self, parameters: Arrays, sigma: float) -> None:
        parameters["cutpoints"] /= sigma

    def mean(self, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        levels = (np.full(predictor.shape[1], level) for level in range(self.n_levels))
        return np.stack(
            [np.exp(self.log_likelihood(y, predictor, parameters)).mean(axis=0) for y in levels], 1
        )

    def sample(self, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator) -> np.ndarray:
        latent = predictor + self.quantile(-rng.standard_exponential(predictor.shape))
        return np.sum(latent[..., None] > _bounds(parameters["cutpoints"])[:, None, 1:-1], axis=-1)


@dataclass(frozen=True)
class Probit(Ordinal):
    """Normal latent noise (Albert and Chib 1993)."""

    name: ClassVar[str] = "probit"
    log_cdf = staticmethod(special.log_ndtr)
    quantile = staticmethod(special.ndtri_exp)

    def latents(
        self, outcome: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, None, np.ndarray]:
        response, limits = draw_latents(outcome, predictor, cutpoints, rng)
        return response, None, limits


@dataclass(frozen=True)
class Logit(Ordinal):
    """Logistic latent noise, made Gaussian by Pólya-Gamma weights (Polson, Scott and Windle 2013)."""

    name: ClassVar[str] = "logit"
    noise_variance: ClassVar[float] = np.pi**2 / 3
    log_cdf = staticmethod(special.log_expit)

    @staticmethod
    def quantile(log_probability: np.ndarray) -> np.ndarray:
        return log_probability - np.log(-np.expm1(log_probability))

    def latents(
        self, outcome: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, None]:
        sign, log_high, share = self._interval(outcome, predictor, cutpoints)
        noise = sign * self.quantile(log_high + np.log1p(-share * rng.random(len(outcome))))
        return predictor + noise, random_polyagamma(2, noise, method="devroye", random_state=rng), None
