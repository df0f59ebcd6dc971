"""What an outcome's family must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..kernels.working import Arrays, Working


@dataclass(frozen=True)
class Family(ABC):
    """How an outcome depends on the linear predictor.

    A family turns its outcome into a weighted Gaussian regression, so that no move knows the family.
    Where `parameters` describe T draws, they have T rows and `predictor` is (T, n).
    """

    name: ClassVar[str]
    covariate_variance: ClassVar[float] = 100.0
    """Prior variance of the intercept, and at most of a standardised covariate's effect, in units of σ²."""
    latent: ClassVar[bool] = True
    """Whether the working response changes from sweep to sweep."""
    latent_scale: ClassVar[bool] = False
    """Whether it has no scale of its own; see `Working`."""
    log_link: ClassVar[bool] = False
    """Whether the mean is exp(predictor). The sites' spread is too poorly known to be exponentiated."""

    def location_scale(self, y: np.ndarray) -> tuple[float, float]:
        """The sampler's linear predictor is (the user's − location) / scale."""
        return 0.0, 1.0

    def covariate_prior(
        self, y: np.ndarray, covariates: np.ndarray, sources: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Axes (q, q) and variances (q,): the effects of centred covariates (n, q) are axes @ θ.

        Each θ is normal, with its variance in units of σ². `sources` (q,) numbers each column's covariate.
        """
        return np.eye(covariates.shape[1]), np.full(covariates.shape[1], self.covariate_variance)

    def check(self, y: np.ndarray, names: Sequence[str]) -> None:  # noqa: B027 (most families take any)
        """Refuse values that the family cannot give. `names` says whose each is."""

    def encode(self, y: np.ndarray) -> np.ndarray:
        """The outcome as `update` takes it."""
        return y

    @abstractmethod
    def start(self, outcome: np.ndarray) -> tuple[np.ndarray, Arrays]:
        """A starting linear predictor (n,) and the family's starting parameters."""

    @abstractmethod
    def update(
        self, outcome: np.ndarray, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator
    ) -> Working:
        """Update the family's parameters in place, and draw the working response."""

    def rescale(self, parameters: Arrays, sigma: float) -> None:  # noqa: B027
        """Follow a rescaling of the latent response, which divides it by `sigma`."""

    @abstractmethod
    def log_likelihood(self, y: np.ndarray, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        """(T, n) log density of each person's outcome."""

    def log_predictive(
        self, y: np.ndarray, mean: np.ndarray, variances: np.ndarray, parameters: Arrays
    ) -> np.ndarray | None:
        """(n,) log density of each outcome under one draw, if its predictor is N(mean, σ² × variances).

        None if the family has no such formula.
        """
        return None

    @abstractmethod
    def mean(self, predictor: np.ndarray, parameters: Arrays) -> np.ndarray:
        """The expected outcome over the draws: (n,), or (n, levels) probabilities."""

    @abstractmethod
    def sample(self, predictor: np.ndarray, parameters: Arrays, rng: np.random.Generator) -> np.ndarray:
        """(T, n) outcomes."""
