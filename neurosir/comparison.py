"""Several priors on one study: does a finding depend on the model?"""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from .cohort.columns import listed
from .errors import InputError
from .estimators.base import SIREstimator
from .estimators.inputs import as_seed, outcome_of
from .priors import Prior, as_prior
from .validation import BASELINES, Validation
from .validation.fitting import fit_record
from .validation.run import Plan, with_options

THRESHOLD = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Fits of one study under several priors. `neurosir.plotting.plot_comparison` draws their maps.

    Attributes
    ----------
    models : dict of str to estimator
        Each prior's fit to all the data.
    table : DataFrame
        A row for each prior: the cpu_seconds, converged, rhat, ess and sweeps of that fit, the area whose PIP
        reaches 0.95 (flagged_area), and, if people were held out, the scores and the folds that converged.
    agreement : DataFrame
        A row for each pair of priors (first, second): see `map_agreement`.
    validation : Validation or None
        The held-out scores with intervals, and each prior's differences from the baselines and the first.
    """

    models: dict[str, SIREstimator]
    table: pd.DataFrame
    agreement: pd.DataFrame
    validation: Validation | None

    def __repr__(self) -> str:
        frames = (frame for frame in (self.table, self.agreement) if len(frame))
        return "\n\n".join(frame.to_string(index=False, float_format="{:.4g}".format) for frame in frames)


def compare(
    model: SIREstimator,
    priors: Sequence[str | Prior] | Mapping[str, str | Prior],
    X: Any,
    y: Any = None,
    *,
    covariates: Any = None,
    site: str | None = None,
    folds: int | None = 5,
    repeats: int = 1,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int | None = None,
) -> Comparison:
    """Fit a study under each prior, and cross-validate them all on the same folds.

    Parameters
    ----------
    model : SIRClassifier or SIRRegressor
        Gives every setting but the prior. It is left as it is.
    priors : sequence of names or priors, or a mapping from labels to them
    folds : int or None
        None holds nobody out, and compares only the maps.

    The other parameters are those of `validate`.
    """
    model = with_options(model, n_jobs=n_jobs, random_state=random_state, verbose=verbose)
    model.set_params(random_state=as_seed(model.random_state), checkpoint=None)
    models = {name: clone(model).set_params(prior=prior) for name, prior in _labelled(priors).items()}
    validation = None
    if folds is not None:
        validation = Plan.of(models, X, y, covariates, site, groups, folds, repeats).run()
    # One after another, since the clock counts the CPU time of the whole process.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rows = [{"prior": name} | _fit(each, X, y, covariates, site) for name, each in models.items()]
    table = pd.DataFrame(rows)
    if len(late := table["prior"][~table["converged"]]):
        message = f"The fit to all the data did not converge under {', '.join(late)}; its map is rough."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    if validation is not None:
        scores = validation.scores.pivot_table("value", "model", "metric", sort=False, dropna=False)
        scores["folds_converged"] = validation.fits.groupby("model")["converged"].sum().astype("Int64")
        table = table.join(scores, on="prior")
    pairs = [(a, b, *map_agreement(models[a], models[b])) for a, b in combinations(models, 2)]
    agreement = pd.DataFrame(pairs, columns=["first", "second", "correlation", "overlap", "opposed_area"])
    return Comparison(models, table, agreement, validation)


def map_agreement(first: SIREstimator, second: SIREstimator) -> tuple[float, float, float]:
    """How alike two fits on one space are.

    Returns
    -------
    correlation : float
        Of the effects about zero, weighted by area and averaged over the measures, whose units differ.
    overlap : float
        Dice's coefficient of the areas that reach a PIP of 0.95 with the same sign; NaN if neither has any.
    opposed_area : float
        Where both reach it, with opposite signs.
    """
    space = first.posterior_.space
    sums: dict[str | None, Any] = {}
    effects = np.stack([first.effect_, second.effect_])
    for part in space.parts:
        own = effects[:, part.slice]
        sums[part.measure] = sums.get(part.measure, 0) + (own * part.space.areas) @ own.T
    cosines = [s[0, 1] / np.sqrt(s[0, 0] * s[1, 1]) for s in sums.values() if s[0, 0] * s[1, 1] > 0]
    a, b = first.inclusion_map(THRESHOLD), second.inclusion_map(THRESHOLD)
    flagged = space.areas @ (np.abs(a) + np.abs(b))
    overlap = 2 * space.areas[a * b > 0].sum() / flagged if flagged else np.nan
    return float(np.mean(cosines or np.nan)), float(overlap), float(space.areas[a * b < 0].sum())


def _labelled(priors: Sequence[str | Prior] | Mapping[str, str | Prior]) -> dict[str, Prior]:
    """Each prior under its label, or else under its name."""
    if isinstance(priors, Mapping):
        pairs = [(str(label), as_prior(prior)) for label, prior in priors.items()]
    else:
        pairs = [
            (prior.name, prior)
            for prior in map(as_prior, [priors] if isinstance(priors, Prior) else listed(priors))
        ]
    if not pairs:
        raise InputError("priors is empty. Name those to compare, such as ['forest', 'potts-dp'].")
    taken = list(BASELINES)
    for label, _ in pairs:
        if label in taken:
            raise InputError(
                f"Two models would be called {label!r}. Give the priors labels of their own, as in "
                "priors={'loose': first, 'tight': second}."
            )
        taken.append(label)
    return dict(pairs)


def _fit(model: SIREstimator, X: Any, y: Any, covariates: Any, site: str | None) -> dict[str, Any]:
    start = time.process_time()
    model.fit(X, outcome_of(X, y), covariates=covariates, site=site)
    record = {"cpu_seconds": time.process_time() - start} | fit_record(model)
    return record | {"flagged_area": model.posterior_.space.areas @ np.abs(model.inclusion_map(THRESHOLD))}
