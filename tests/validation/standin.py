"""Estimators that fit in a millisecond, and a small simulated study."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import softmax

import neurosir as ns

SPACE = ns.Grid((5, 6))


class Quick:
    """Ridge in place of the sampler. With max_sweeps=10 it does not converge on an odd number of people."""

    def fit(self, X, y, covariates=None, site=None):
        images = np.asarray(X)
        targets = np.eye(len(self.levels))[y] if hasattr(self, "levels") else y
        self.center_, self.mean_ = images.mean(axis=0), targets.mean(axis=0)
        images = images - self.center_
        self.weights_ = np.linalg.solve(images.T @ images + 30 * np.eye(SPACE.size), images.T @ targets)
        found = SimpleNamespace(converged=self.max_sweeps != 10 or len(y) % 2 == 0, rhat=1.2, ess=50.0)
        self.posterior_, self.interrupted_ = SimpleNamespace(convergence=found, n_sweeps=1), False
        return self

    def predict(self, X):
        return self.mean_ + (np.asarray(X) - self.center_) @ self.weights_

    def predict_proba(self, X):
        return softmax(np.log(self.mean_) + 3 * (self.predict(X) - self.mean_), axis=1)


class QuickClassifier(Quick, ns.SIRClassifier):
    pass


class QuickRegressor(Quick, ns.SIRRegressor):
    pass


def study(n=90, seed=0, **options):
    """A cohort whose score contrasts two corners of the image, so that the image's mean says nothing."""
    rng = np.random.default_rng(seed)
    images = rng.normal(size=(n, SPACE.size))
    score = images[:, :3].sum(axis=1) - images[:, -3:].sum(axis=1) + 0.5 * rng.normal(size=n)
    table = pd.DataFrame({"age": rng.uniform(55, 85, n), "clinic": np.resize(list("ABCDEF"), n)})
    options = {"ids": [f"{i:03}" for i in range(n)], "table": table} | options
    return ns.Cohort(images, table[["age"]], space=SPACE, **options), score


def diagnoses(score):
    return np.where(score > 0, "AD", "CN")
