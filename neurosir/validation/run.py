"""Fitting models and baselines in every fold."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..estimators.base import SIREstimator, check_count
from ..estimators.inputs import as_seed
from ..kernels.interrupts import Errand
from ..sampling.progress import display
from ..threads import one_core_job
from . import tables
from .baselines import BASELINES, predict_baselines
from .fitting import fit_fold
from .folds import Fold
from .result import Validation
from .task import Task

REPEATS = 2
MODEL = "neurosir"


def validate(
    model: SIREstimator,
    X: Any,
    y: Any = None,
    *,
    covariates: Any = None,
    site: str | None = None,
    folds: int = 5,
    repeats: int = REPEATS,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int | None = None,
) -> Validation:
    """Cross-validate a model against covariates alone, covariates plus the image's mean, and tuned ridge.

    Parameters
    ----------
    model : SIRClassifier or SIRRegressor
        It is left as it is; each fold fits a copy, until its predictions or its map have converged.
    X, y, covariates, site
        As for `fit`. A Cohort brings its own outcome, covariates and site.
    folds, repeats : int
        Of stratified K-fold. With no more groups than folds, each group is held out once.
    groups : "person", "site", a column of the Cohort's table, or (n,) array, optional
        What to hold out whole. Rows with one ID are always kept on one side of a split.
    n_jobs : int, optional
        Folds to fit at once, in threads unless `joblib.parallel_config` says otherwise. It does not change
        the result.
    random_state : int, generator or None
    verbose : int, optional
        0 hides the progress bar. These last three are the model's own by default.
    """
    model = with_options(model, n_jobs=n_jobs, random_state=random_state, verbose=verbose)
    return Plan.of({MODEL: model}, X, y, covariates, site, groups, folds, repeats).run()


def with_options(model: Any, **options: Any) -> SIREstimator:
    """An unfitted copy of the model, with those of the options that are not None."""
    if not isinstance(model, SIREstimator):
        raise InputError(f"model must be a SIRClassifier or SIRRegressor, but got {type(model).__name__}.")
    return clone(model).set_params(**{name: value for name, value in options.items() if value is not None})


@dataclass(frozen=True)
class Plan:
    """Models with different priors, and the folds that they share. The first sets the jobs and verbosity."""

    models: Mapping[str, SIREstimator]
    task: Task
    folds: list[Fold]
    seed: int

    @classmethod
    def of(
        cls,
        models: Mapping[str, SIREstimator],
        X: Any,
        y: Any,
        covariates: Any,
        site: str | None,
        groups: Any,
        n_folds: int,
        repeats: int,
    ) -> Plan:
        """Check the study and split it. Nothing is fitted yet."""
        check_count("folds", n_folds, 2)
        check_count("repeats", repeats, 1)
        lead = next(iter(models.values()))
        seed = as_seed(lead.random_state)
        with threadpool_limits(1):
            task = Task.of(lead, X, y, covariates, site, groups, n_folds)
        return cls(models, task, task.folds(n_folds, repeats, seed), seed)

    def run(self) -> Validation:
        """Fit and score every model and baseline in every fold."""
        models, task, folds, seed = self.models, self.task, self.folds, self.seed
        first, *others = models
        lead = models[first]
        # The limit is the whole process's, so it must outlast the fits that set and restore it in threads.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            errand = Errand()
            jobs = (one_core_job(_predict_fold, models, task, fold, seed, errand) for fold in folds)
            parallel = Parallel(lead.n_jobs, prefer="threads", batch_size=1, return_as="generator")
            try:
                results = list(_counted(parallel(jobs), len(folds), lead.verbose > 0))
            finally:
                errand.abandoned = True
            predicted = {
                name: tables.gathered(folds, [found[name] for found, _ in results])
                for name in [*models, *BASELINES]
            }
            numbers = tables.gathered(folds, [np.full(len(fold.test), fold.number) for fold in folds])
            resampled = tables.resampled_scores(task, predicted, numbers, seed)
        pairs = [(name, baseline) for name in models for baseline in BASELINES] + [
            (name, first) for name in others
        ]
        result = Validation(
            scores=resampled.scores(),
            differences=resampled.differences(pairs),
            predictions=tables.prediction_table(task, predicted, numbers),
            calibration=tables.calibration_table(task, predicted),
            fits=pd.DataFrame([fit for _, fits in results for fit in fits]),
            levels=task.levels,
            outcome=task.outcome,
            covariates=() if task.cohort.covariates is None else tuple(task.cohort.covariates.columns),
            grouped_by=task.grouped_by,
            n_groups=resampled.n_groups,
            seed=seed,
            effective_groups=round(resampled.freedom + 1),
        )
        if not result.converged:
            warnings.warn(result.convergence_message(), ConvergenceWarning, stacklevel=3)
        return result


def _predict_fold(
    models: Mapping[str, SIREstimator], task: Task, fold: Fold, seed: int, errand: Errand
) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """Every model's and baseline's predictions for the test rows, and a record of each model's fit."""
    seed = int(np.random.SeedSequence([seed, fold.repeat, fold.number]).generate_state(1)[0])
    settings: dict[str, Any] = {"random_state": seed, "n_jobs": 1, "verbose": 0, "checkpoint": None}
    if task.levels:
        settings["levels"] = tuple(range(len(task.levels)))
    where = {"repeat": fold.repeat, "fold": fold.number, "train": len(fold.train), "test": len(fold.test)}
    predicted, fits, known, new = {}, [], task.cohort[fold.train], task.cohort[fold.test]
    with errand.heeded():
        for name, model in models.items():
            fitted, record = fit_fold(clone(model).set_params(**settings), known, task.y[fold.train], new)
            fits.append({"model": name} | where | record)
            predicted[name] = fitted.predict_proba(new) if task.levels else fitted.predict(new)
        return predicted | predict_baselines(task, fold, seed), fits


def _counted(results: Iterable[Any], total: int, shown: bool) -> Iterator[Any]:
    """The results, with a progress bar on standard error."""
    if not shown:
        yield from results
        return
    from rich.progress import BarColumn, MofNCompleteColumn, TimeElapsedColumn, TimeRemainingColumn

    columns = ("folds", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with display(*columns) as bar:
        yield from bar.track(results, total=total)
