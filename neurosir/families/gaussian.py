"""Continuous outcomes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..kernels.working import Working
from .base import Arrays, Family


@dataclass(frozen=True)
class Gaussian(Family):
    """y ~ N(predictor, σ²), with σ² ~ inverse gamma(`noise_shape`, `noise_rate`) for standardised y.

    The default is flat in log σ: a prior that leans towards small σ makes small studies fit their noise.
    The draws of `sigma` are (T,), or (T, n) if each person has their own.
    """

    name: ClassVar[str] = "gaussian"
    covariate_variance: ClassVar[float] = 1e4
    latent: ClassVar[bool] = False
    noise_shape: float = 0.0
    noise_rate: float = 1e-4

    def location_scale(self, y: np.ndarray) -> tuple[float, float]:
        return float(y.mean()), float(y.std())

    def encode(self, y: np.ndarray) -> np.ndarray:
        location, scale = self.location_scale(y)
        return (y - location) / scale

    def start(self, outcome: np.ndarray) -> tuple[np.ndarray, Arrays]:
        return np.zeros(len(outcome)), {}

    def update(
        self, outcome: np.ndarray, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator
    ) -> Working:
        return Working(outcome, None, self.noise_shape, self.noise_rate)

    def log_likelihood(self, y: np.ndarray, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        sigma = parameters["sigma"].reshape(len(predictor), -1)
        return -(((y - predictor) / sigma) ** 2) / 2 - np.log(sigma * np.sqrt(2 * np.pi))

    def log_predictive(
        self, y: np.ndarray, mean: np.ndarray, variances: np.ndarray, parameters: Arrays
    ) -> np.ndarray:
        return self.log_likelihood(y, mean[None], {"sigma": parameters["sigma"] * np.sqrt(1 + variances)})[0]

    def mean(self, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        return predictor.mean(axis=0)

    def sample(self, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(predictor, parameters["sigma"].reshape(len(predictor), -1))
