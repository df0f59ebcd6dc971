"""What a fitted estimator offers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..cohort import Images
from ..posterior import Posterior
from ..priors import Prior
from ..sampling.convergence import MAX_RHAT, MIN_ESS
from .inputs import unpack


class SIRResults(BaseEstimator):
    """Maps, summaries and predictions, all derived from `posterior_` on demand."""

    posterior_: Posterior
    prior_: Prior
    seed_: int
    interrupted_: bool

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "posterior_")

    @property
    def _fitted(self) -> Posterior:
        check_is_fitted(self)
        return self.posterior_

    @property
    def _signed(self) -> Posterior:
        """The posterior, for results whose sign or direction matters."""
        return self._fitted

    def _new_people(self, X: Any, covariates: Any) -> tuple[Images, Any]:
        """Images on the fitted space, and their covariates."""
        images, covariates = unpack(X, self._fitted.space, covariates, type(self).__name__)
        return images, covariates

    def _expected(self, X: Any, covariates: Any) -> np.ndarray:
        return self._fitted.expected(*self._new_people(X, covariates))

    @property
    def n_features_in_(self) -> int:
        return self._fitted.space.size

    @property
    def effect_(self) -> np.ndarray:
        return self._signed.effect

    @property
    def coef_(self) -> np.ndarray:
        return self.effect_ * self._fitted.space.areas

    @property
    def intercept_(self) -> float:
        return self._signed.intercept

    @property
    def pip_(self) -> np.ndarray:
        return self._fitted.pip

    @property
    def covariate_effects_(self) -> pd.DataFrame:
        return self._signed.covariate_table()

    @property
    def converged_(self) -> bool:
        return self._fitted.convergence.converged

    def coef_interval(self, probability: float = 0.95) -> np.ndarray:
        """(p, 2) equal-tailed credible limits of `coef_`."""
        return self._signed.effect_interval(probability) * self._fitted.space.areas[:, None]

    def convergence_message(self) -> str:
        """Whether the chains converged, in a sentence or two."""
        found, sweeps = self._fitted.convergence, self._fitted.n_sweeps
        figures = (
            f"R-hat {found.rhat:.3f} (at most {MAX_RHAT} is wanted), ESS {found.ess:.0f} (at least {MIN_ESS})"
        )
        if found.converged:
            return f"The chains converged after {sweeps} sweeps: {figures}."
        cause = "were interrupted" if self.interrupted_ else "stopped at their cap"
        return (
            f"The chains had not converged when they {cause} after {sweeps} sweeps: {figures}. They disagree "
            "about part of the map, so PIPs and intervals there are rough. Raise max_sweeps (--max-sweeps)."
        )
