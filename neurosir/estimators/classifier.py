"""Scalar-on-image regression for diagnoses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from ..cohort import Cohort
from ..cohort.alignment import check_alignment
from ..errors import InputError
from ..families import Family, Logit, Ordinal, Probit
from ..posterior import Posterior
from ..priors import Prior
from ..spaces import Space
from .base import SIREstimator
from .levels import rank_classes

FAMILIES: dict[str, type[Ordinal]] = {"probit": Probit, "logit": Logit}


class SIRClassifier(ClassifierMixin, SIREstimator):
    """Bayesian regression of a binary or ordered outcome on an image, adjusted for covariates.

    The parameters and attributes are those of `SIRRegressor`, and these.

    Parameters
    ----------
    levels : sequence, optional
        The outcome's labels in order; a positive effect points to the later ones. Numbers, and two
        text labels, are sorted by default, but a usual name for controls, such as CN, comes first.
        Three or more text labels need their order given.
    family : "probit" or "logit"

    Attributes
    ----------
    classes_ : array
        The labels, sorted, as are the columns of `predict_proba`.
    levels_ : array
        The labels in the order of the model.
    """

    def __init__(
        self,
        space: Space | None = None,
        *,
        levels: Sequence[Any] | None = None,
        family: str = "probit",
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
        self.levels = levels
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
                f"SIRClassifier's family must be {' or '.join(FAMILIES)}, but got {self.family!r}."
            )
        levels = X.levels if self.levels is None and isinstance(X, Cohort) else self.levels
        try:
            self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        except TypeError:
            raise InputError("The outcome mixes text and numbers; write every label the same way.") from None
        ranks, self._order_guessed = rank_classes(y, self.classes_, levels)
        self.levels_ = self.classes_[np.argsort(ranks)]
        return FAMILIES[self.family](len(ranks)), ranks[codes]

    def _check_order(self) -> None:
        if self._order_guessed:
            raise InputError(
                "The outcome was coded 0, 1, … while levels names other labels, so the direction of the "
                "effects is ambiguous. Fit with the labels themselves, or give levels as the numbers."
            )

    @property
    def _signed(self) -> Posterior:
        posterior = self._fitted
        self._check_order()
        return posterior

    def predict_proba(self, X: Any, covariates: Any = None) -> np.ndarray:
        """(n, classes) probabilities, in the order of `classes_`."""
        return self._expected(X, covariates)[:, np.argsort(self.levels_)]

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """(n,) each person's most probable label."""
        most_probable = self.predict_proba(X, covariates).argmax(axis=1)
        return self.classes_[most_probable]

    def score(self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None) -> float:
        """The share of labels predicted right. They match in any spelling, but one at least must be known."""
        check_alignment(outcome=y, images=X, covariates=covariates)
        predicted, labels = self.predict(X, covariates), pd.Series(np.ravel(y)).rename("row {}".format)
        codes = self._level_codes(labels)
        if (codes < 0).all():
            self._coded(labels)  # says which labels were expected
        return float(np.average((predicted == self.levels_[codes]) & (codes >= 0), weights=sample_weight))
