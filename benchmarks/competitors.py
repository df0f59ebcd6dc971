"""The figures of docs/competitors.md, on simulated studies.

python benchmarks/competitors.py [accuracy] [long-chain]
"""

import argparse
import time
import warnings
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

import neurosir as ns
from neurosir.priors import IsingDP
from neurosir.simulate import Study, metrics

PRIORS = ("forest", "ising", "ising-gmrf", "ising-dp", "stgp")


def studies() -> dict[str, list[Study]]:
    """Each case, with one study for each seed."""

    def scans(seeds: int, **settings: Any) -> list[Study]:
        grid = ns.Grid((30, 30))
        return [ns.simulate.study(grid, 400, n_test=1000, random_state=k, **settings) for k in range(seeds)]

    return {
        "blobs": scans(3),
        "binary": scans(1, outcome="binary", r2=0.6),
        "null": scans(1, outcome="binary", effect="null"),
        "scenario 2": [ns.simulate.scenario(2, random_state=0)],
    }


def score(study: Study, **settings: Any) -> dict[str, float]:
    """Fit a study, and score the map against the truth."""
    estimator = ns.SIRRegressor if study.kind == "continuous" else ns.SIRClassifier
    model = estimator(space=study.space, random_state=0, verbose=0, **settings)
    start = time.process_time()
    model.fit(study.X, study.y)
    seconds = time.process_time() - start
    found = metrics.discoveries(study.coef, model.coef_, model.pip_)
    return {
        "map": metrics.relative_map_error(study.coef, model.coef_),
        "prediction": metrics.relative_prediction_error(study.coef, model.coef_, study.X_test),
        "flagged": (model.pip_ >= 0.95).sum(),
        "false": found.false_share,
        "power": found.power,
        "converged": model.converged_,
        "rhat": model.posterior_.convergence.rhat,
        "sweeps": model.posterior_.n_sweeps,
        "cpu": seconds,
    }


def show(title: str, rows: dict[str, Any]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.astype(float).round(3).to_string()}", flush=True)


def accuracy() -> None:
    """Every prior at its defaults, with its search; means over the seeds."""
    for case, seeds in studies().items():
        rows = {prior: pd.DataFrame(score(study, prior=prior) for study in seeds).mean() for prior in PRIORS}
        show(case, rows)


def long_chain() -> None:
    """The run for which Teo (2023) reports 24 hours, and then the same study at the defaults."""
    study, prior = ns.simulate.scenario(4, random_state=0), IsingDP(sparsity=-0.3, coupling=0.7)
    chain = score(study, prior=prior, n_superpixels=None, n_chains=1, max_sweeps=5000)
    show("scenario 4, ising-dp", {"one chain": chain, "defaults": score(study, prior="ising-dp")})


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "long-chain": long_chain}
    parser = argparse.ArgumentParser(description="Accuracy and time of the Ising priors and STGP.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part: {', '.join(unknown)}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in PRIORS:  # compile before anything is timed
        score(ns.simulate.scenario(1, random_state=0), prior=name, max_sweeps=20)
    for part in chosen:
        parts[part]()
