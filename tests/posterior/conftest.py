import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.cohort import CovariateEncoder
from neurosir.families import Gaussian
from neurosir.posterior import Posterior
from neurosir.sampling.convergence import Convergence
from neurosir.spaces import Superpixels

STAGES = ("CN", "MCI", "AD")


@pytest.fixture(scope="session")
def with_draws():
    """Make a regressor whose posterior is the given (T, U) draws of the effect."""

    def make(space, effect, units=None, **others):
        layout = Superpixels.from_labels(space, np.arange(space.size) if units is None else units)
        count = len(effect)
        plain = {"baseline": np.zeros(count), "sigma": np.ones(count), "covariates": np.zeros((count, 0))}
        draws = {name: np.asarray(x)[None] for name, x in (plain | others | {"effect": effect}).items()}
        found = Convergence(np.ones(layout.size), np.full(layout.size, count), np.ones(1), np.full(1, count))
        model = ns.SIRRegressor(space)
        model.posterior_ = Posterior(
            space,
            layout,
            np.zeros(layout.size),
            CovariateEncoder.fit(None, 9),
            Gaussian(),
            draws,
            found,
            9,
            9,
        )
        model.prior_, model.seed_, model.interrupted_ = ns.priors.Forest(), 0, False
        return model

    return make


@pytest.fixture(scope="session")
def study():
    """A simulated study of 83 people on a 5 × 6 grid whose first row has an effect."""
    rng = np.random.default_rng(0)
    X = 3 + rng.normal(size=(83, 30))
    covariates = pd.DataFrame({"age": rng.normal(70, 8, 83), "sex": rng.choice(["F", "M"], 83)})
    signal = (X[:, :6] - 3).sum(axis=1) / 2 + (covariates["age"].to_numpy() - 70) / 16
    score = signal + rng.normal(size=83)
    outcomes = {
        "score": score,
        "count": rng.poisson(np.exp(1 + signal / 2)),
        "stage": np.array(STAGES)[np.digitize(score, [-0.7, 0.7])],
    }
    return SimpleNamespace(space=ns.Grid((5, 6)), X=X, covariates=covariates, outcomes=outcomes)


@pytest.fixture(scope="session")
def fit(study):
    """Fit an estimator to the study, briefly."""

    def run(model, y, X=study.X, covariates=study.covariates, sweeps=40):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The chains had not converged")
            return model.set_params(max_sweeps=sweeps, n_chains=2, verbose=0).fit(X, y, covariates)

    return run


@pytest.fixture(scope="session")
def models(study, fit):
    unfitted = {
        "score": ns.SIRRegressor(study.space, random_state=0),
        "count": ns.SIRRegressor(study.space, family="negative-binomial", random_state=0),
        "stage": ns.SIRClassifier(study.space, levels=STAGES, random_state=0),
    }
    return {kind: fit(model, study.outcomes[kind], sweeps=240) for kind, model in unfitted.items()}
