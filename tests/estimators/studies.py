"""A small simulated study with one patch of signal, and estimators with short chains."""

import numpy as np
import pandas as pd

import neurosir as ns

SPACE = ns.Grid((6, 6))
PATCH = (np.indices((6, 6)) < [[[2]], [[3]]]).all(axis=0).ravel()
SHORT = {"max_sweeps": 60, "n_chains": 2, "random_state": 0, "verbose": 0}
STAGES = ("CN", "MCI", "AD")


def study(n=90, seed=0):
    """Images, covariates, and a score that rises with the patch, with age and for men."""
    rng = np.random.default_rng(seed)
    X = 2 + rng.normal(size=(n, SPACE.size))
    table = pd.DataFrame({"age": rng.uniform(55, 85, n), "sex": rng.choice(["F", "M"], n)})
    score = X @ PATCH + 0.1 * table["age"] + (table["sex"] == "M") + 0.5 * rng.normal(size=n)
    return X, table, score.to_numpy()


def labels(score, levels):
    """Equally many people at each level, with the highest scores at the last."""
    return np.take(levels, pd.qcut(score, len(levels), labels=False))


def regressor(space=SPACE, **options):
    return ns.SIRRegressor(space, **SHORT | options)


def classifier(levels, space=SPACE, **options):
    return ns.SIRClassifier(space, levels=levels, **SHORT | options)
