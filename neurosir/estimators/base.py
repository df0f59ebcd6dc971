"""Fitting, which the regressor and the classifier share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ..cohort import CovariateEncoder
from ..errors import InputError
from ..families import Family
from ..posterior import Posterior
from ..priors import Prior, as_prior
from ..sampling.checkpoint import stored_seed
from ..sampling.criteria import CRITERIA
from ..sampling.fit import Options, sample
from ..sampling.search import Choice, ChoosesSuperpixels, search
from ..sampling.study import Reduction, Study
from .curvature import fit_encoder
from .influence import Influence
from .inputs import as_outcome, as_seed, check_size, outcome_of, training_inputs, unit_limit
from .results import SIRResults


def check_count(name: str, value: Any, least: int, *words: str | None) -> None:
    """Refuse a setting that is neither a whole number from `least` up nor one of the words."""
    if value not in words and (isinstance(value, bool) or not isinstance(value, Integral) or value < least):
        allowed = " or ".join([f"a whole number from {least} up", *map(repr, words)])
        raise InputError(f"{name} must be {allowed}, but got {value!r}.")


def _influence(study: Study, reduction: Reduction) -> Influence:
    sums = reduction.deviations + reduction.means
    layout, patches = reduction.superpixels, reduction.design.patch_labels
    return Influence.of(sums, study.space, layout, patches, study.family, study.y, study.images.names)


class SIREstimator(SIRResults, ABC):
    """Scalar-on-image regression. `SIRRegressor` describes the parameters and attributes."""

    space: Any
    prior: str | Prior
    n_superpixels: int | str | None
    criterion: str
    n_chains: int
    max_sweeps: int | None
    tempering: int
    checkpoint: str | Path | None
    n_jobs: int | None
    random_state: Any
    verbose: int

    @abstractmethod
    def _code_outcome(self, y: pd.Series, X: Any) -> tuple[Family, np.ndarray]:
        """The family, and the outcome as numbers or as levels coded from 0."""

    def _check_order(self) -> None:
        """Refuse to go on where `_code_outcome` had to guess the direction of the effects."""

    def fit(self, X: Any, y: Any = None, covariates: Any = None, site: str | None = None) -> Self:
        """Sample the posterior until it has converged.

        Parameters
        ----------
        X : (n, p) array, list of images or paths, or Cohort
        y : (n,) array
            A Cohort that has an outcome supplies it by default.
        covariates : DataFrame or (n, q) array, optional
            Numbers or categories to adjust for. A Cohort brings its own.
        site : str, optional
            The covariate whose effects are shrunken together, such as a scanning site.
        """
        self._fit(X, y, covariates, site)
        return self

    def _fit(
        self,
        X: Any,
        y: Any,
        covariates: Any = None,
        site: str | None = None,
        onlooker: Callable[[np.ndarray], None] | None = None,
        keep_checkpoint: bool = False,
    ) -> Reduction:
        """Fit, and return the reduced study, which the model does not keep. See `Study` for `onlooker`."""
        self.__dict__.pop("posterior_", None)  # a refit that fails must not leave the old maps behind
        prior, options = as_prior(self.prior), replace(self._options(), keep_checkpoint=keep_checkpoint)
        study, encoder = self._study(X, y, covariates, site)
        # One BLAS thread: the chains are the parallel work, and a seed gives one result on any core count.
        with threadpool_limits(1):
            reduction, choice = self._choose(prior, replace(study, onlooker=onlooker), options)
            run = sample(choice.prior, study.family, reduction.weighted, options)
            self.posterior_ = Posterior.from_run(run, study, reduction, encoder, options.seed)
        if isinstance(name := getattr(outcome_of(X, y), "name", None), str):
            self.posterior_.record["metadata"] = {"outcome": name}
        self.prior_, self.search_ = choice.prior, choice.table
        self.seed_, self.interrupted_ = options.seed, run.interrupted
        if not self.converged_:
            warnings.warn(self.convergence_message(), ConvergenceWarning, stacklevel=3)
        return reduction

    def _study(self, X: Any, y: Any, covariates: Any, site: str | None) -> tuple[Study, CovariateEncoder]:
        images, space, covariates, site = training_inputs(X, self.space, covariates, site)
        family, coded = self._code_outcome(as_outcome(outcome_of(X, y), images, covariates, X), X)
        family.check(coded, images.names)
        with threadpool_limits(1):
            encoder = fit_encoder(covariates, site, family, coded, images.ids)
        design = encoder.transform(covariates, len(images))
        return Study(images, space, design, encoder.shrunken, encoder.sources, family, coded), encoder

    def _options(self) -> Options:
        check_count("n_chains", self.n_chains, 1)
        check_count("tempering", self.tempering, 1)
        check_count("max_sweeps", self.max_sweeps, 10, None)
        check_count("n_superpixels", self.n_superpixels, 1, "auto", None)
        if not isinstance(self.criterion, str) or self.criterion not in CRITERIA:
            raise InputError(f"criterion must be one of {', '.join(CRITERIA)}, but got {self.criterion!r}.")
        checkpoint = None if self.checkpoint is None else Path(self.checkpoint).expanduser()
        settings = (self.n_chains, self.max_sweeps, self.tempering, self.n_jobs, self.verbose)
        seed = stored_seed(checkpoint) if checkpoint and self.random_state is None else self.random_state
        return Options(as_seed(seed), *settings, checkpoint)

    def _superpixel_counts(self, prior: Prior, study: Study) -> list[int | None]:
        """The counts to choose among; None is full resolution."""
        if not isinstance(self.n_superpixels, str):
            return [self.n_superpixels]
        shape = len(study.y), int(study.images.included.sum())
        if isinstance(prior, ChoosesSuperpixels):
            return prior.superpixel_counts(*shape)
        return [prior.auto_superpixels(*shape)]

    def _most_units(self, prior: Prior, study: Study) -> int:
        """The most superpixels that the fit asks for, found without reading an image."""
        n_elements = int(study.images.included.sum())
        return max(min(count or n_elements, n_elements) for count in self._superpixel_counts(prior, study))

    def _choose(self, prior: Prior, study: Study, options: Options) -> tuple[Reduction, Choice]:
        """Fill in whatever was left to the data: the superpixels, and the prior's settings."""
        check_size(prior, len(study.y), self._most_units(prior, study))
        most = min(prior.atlas_units, unit_limit(prior, len(study.y))) if self.n_superpixels == "auto" else 0
        with parallel_config("threading", n_jobs=options.n_jobs):  # for reading the images
            reductions = study.reductions(self._superpixel_counts(prior, study), most)
        if prior.atlas_units and reductions[0].superpixels.cross_labels(study.space):
            warnings.warn(
                "There are too few superpixels to keep within the atlas's labels, so an effect can spill "
                "into the sums of its neighbours. Raise n_superpixels (--superpixels), or merge labels.",
                stacklevel=4,
            )
        _influence(study, reductions[0]).check()
        designs = [reduction.weighted for reduction in reductions]
        choice = search(prior, study.family, designs, self.criterion, options)
        return reductions[choice.layout], choice
