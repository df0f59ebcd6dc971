"""Counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from polyagamma import random_polyagamma
from scipy.special import gammaln, log_expit

from ..cohort.messages import some
from ..errors import InputError
from ..kernels.working import KNOWN, Working
from .base import Arrays, Family
from .covariates import small_study_prior

MOST_EXCESS = 10
"""No draw of an expected count weighs in above this many times the median: a heavy tail has no mean."""


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """Counts with mean μ = exp(predictor) and variance μ + μ²/shape.

    The shape is log-normal, with median `typical_shape` and log-scale standard deviation `shape_spread`.
    """

    name: ClassVar[str] = "negative-binomial"
    log_link: ClassVar[bool] = True
    typical_shape: float = 5.0
    shape_spread: float = 1.5

    def check(self, y: np.ndarray, names: Sequence[str]) -> None:
        if odd := np.flatnonzero((y < 0) | (y != np.round(y))).tolist():
            found = some(f"{y[row]:g} for {names[row]}" for row in odd)
            raise InputError(
                f"The negative-binomial family takes whole numbers from 0 up, but the outcome is {found}. "
                "Use the gaussian family for a continuous score."
            )

    def covariate_prior(
        self, y: np.ndarray, covariates: np.ndarray, sources: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return small_study_prior(y, covariates, sources, int(np.sum(y > 0)), 1.0, self.covariate_variance)

    def start(self, outcome: np.ndarray) -> tuple[np.ndarray, Arrays]:
        return np.full(len(outcome), np.log(outcome.mean() + 0.1)), {"shape": np.array(self.typical_shape)}

    def log_likelihood(self, y: np.ndarray, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        shape = parameters["shape"][:, None]
        odds = predictor - np.log(shape)
        return (
            gammaln(y + shape)
            - gammaln(shape)
            - gammaln(y + 1)
            + (y + shape) * log_expit(odds)
            - shape * odds
        )

    def update(
        self, outcome: np.ndarray, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator
    ) -> Working:
        # Metropolis on the log shape, with the weights integrated out.
        step = np.exp(rng.uniform(1, 3)) / np.sqrt(len(outcome) + 20)
        shapes = parameters["shape"] * np.exp([0, step * rng.standard_normal()])
        scores = self.log_likelihood(outcome, predictor, {"shape": shapes}).sum(axis=1)
        scores -= (np.log(shapes / self.typical_shape) / self.shape_spread) ** 2 / 2
        shape = parameters["shape"][()] = shapes[int(-rng.standard_exponential() < scores[1] - scores[0])]
        weights = random_polyagamma(outcome + shape, predictor - np.log(shape), random_state=rng)
        return Working(np.log(shape) + (outcome - shape) / (2 * weights), weights, KNOWN, 0.0)

    def mean(self, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        return np.exp(np.minimum(predictor, np.median(predictor, axis=0) + np.log(MOST_EXCESS))).mean(axis=0)

    def sample(self, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator) -> np.ndarray:
        shape = parameters["shape"][:, None]
        return rng.poisson(np.minimum(rng.gamma(shape, np.exp(predictor) / shape), 1e15)).astype(float)
