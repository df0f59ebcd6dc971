"""Scalar-on-image regression for scores and counts."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from ..cohort.alignment import check_alignment
from ..cohort.messages import some
from ..errors import InputError
from ..families import Family, Gaussian, NegativeBinomial
from ..priors import Prior
from ..spaces import Space
from .base import SIREstimator

FAMILIES = {family.name: family for family in (Gaussian(), NegativeBinomial())}


class SIRRegressor(RegressorMixin, SIREstimator):
    """Bayesian regression of a score or a count on an image, adjusted for covariates.

    Parameters
    ----------
    space : Surface, Volume, Grid, Joined or Network, optional
        What the images lie on. A Cohort brings its own.
    family : "gaussian" or "negative-binomial"
    prior : str or an object from `neurosir.priors`
    n_superpixels : "auto", int or None
        None is full resolution.
    criterion : "kfold", "loo" or "waic"
        How the prior's open settings, and under the thesis's priors the superpixels, are chosen.
    n_chains : int
    max_sweeps : int, optional
        Where the chains stop if they have not converged. Each prior has its own default.
    tempering : int
        Replicas of each chain for parallel tempering, which helps where chains stick; gaussian family only.
    checkpoint : path, optional
        A file that the chains' state is kept in, and that a killed fit resumes from.
    n_jobs : int, optional
        Chains to run at once, as in scikit-learn. It does not change the result.
    random_state : int, generator or None
    verbose : int
        0 hides the progress bar.

    Attributes
    ----------
    coef_ : (p,)
        Posterior mean in the units of the input: the image adds ``X @ coef_`` to the linear predictor.
    effect_ : (p,)
        `coef_` per unit of area or volume.
    pip_ : (p,)
        The larger of P(effect > 0) and P(effect < 0). 0.5 means no evidence.
    intercept_ : float
    covariate_effects_ : DataFrame
    converged_ : bool
    prior_ : Prior
        The prior with the settings that were used.
    search_ : DataFrame or None
        The candidate settings and their scores, best first; None if there was nothing to choose.
    posterior_ : Posterior
        The draws.
    """

    def __init__(
        self,
        space: Space | None = None,
        *,
        family: str = "gaussian",
        prior: str | Prior = "forest",
        n_superpixels: int | str | None = "auto",
        criterion: str = "kfold",
        n_chains: int = 4,
        max_sweeps: int | None = None,
        tempering: int = 1,
        checkpoint: str | Path | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 1,
    ) -> None:
        self.space = space
        self.family = family
        self.prior = prior
        self.n_superpixels = n_superpixels
        self.criterion = criterion
        self.n_chains = n_chains
        self.max_sweeps = max_sweeps
        self.tempering = tempering
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _code_outcome(self, y: pd.Series, X: Any) -> tuple[Family, np.ndarray]:
        if self.family not in FAMILIES:
            raise InputError(
                f"SIRRegressor's family must be {' or '.join(FAMILIES)}, but got {self.family!r}."
            )
        values = pd.to_numeric(y.astype(object), errors="coerce").astype(float)
        if len(odd := y[~np.isfinite(values)]):
            found = some(f"{value!r} for {who}" for who, value in odd.items())
            raise InputError(f"The outcome must be numbers, but is {found}. For diagnoses use SIRClassifier.")
        if values.nunique() == 1:
            raise InputError(f"The outcome is {values.iloc[0]:g} for everyone.")
        return FAMILIES[self.family], values.to_numpy()

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """(n,) the expected outcome of each person."""
        return self._expected(X, covariates)

    def score(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> float:
        """R² of the predictions."""
        check_alignment(outcome=y, images=X, covariates=covariates)
        return float(r2_score(y, self.predict(X, covariates), sample_weight=sample_weight))
