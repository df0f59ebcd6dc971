"""neurosir beside its peers on simulated studies, one thread each, in one run.

python benchmarks/accuracy.py [CASE ...] [--seeds N] [--peers tv-l1,ridge]
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from peers import PEERS
from shapes import SHAPES, planted
from threadpoolctl import threadpool_limits

import neurosir as ns
from neurosir.simulate import Study, metrics


def on_grid(shape: tuple[int, ...], n: int, **settings: Any) -> Callable[..., Study]:
    return partial(ns.simulate.study, ns.Grid(shape), n, n_test=1000, **settings)


CASES = {
    "blobs": on_grid((30, 30), 400),
    "binary": on_grid((30, 30), 400, outcome="binary", r2=0.6),
    "smooth": on_grid((30, 30), 400, effect="smooth"),
    "weak": on_grid((30, 30), 200, r2=0.3),
    "dense": on_grid((30, 30), 400, effect="dense"),
    "volume": on_grid((12, 12, 12), 300),
    "scenario-2": partial(ns.simulate.scenario, 2),
    "null": on_grid((30, 30), 400, outcome="binary", effect="null"),
    **{name: partial(planted, shape) for name, shape in SHAPES.items()},
    "large": on_grid((100, 150), 800),
}
USUAL = list(CASES)[:-1]


def fit(study: Study) -> Any:
    estimator = ns.SIRRegressor if study.kind == "continuous" else ns.SIRClassifier
    return estimator(study.space, random_state=0, verbose=0).fit(study.X, study.y)


def errors(study: Study, coef: np.ndarray) -> dict[str, float]:
    """Classifiers differ in link and scale, so their maps first get their best multiple."""
    if study.kind != "continuous" and study.coef.any():
        coef = coef * metrics.best_scale(study.coef, coef, study.X_test)
    return {
        "map": metrics.relative_map_error(study.coef, coef),
        "prediction": metrics.relative_prediction_error(study.coef, coef, study.X_test),
    }


def uncertainty(study: Study, model: Any, seconds: float) -> dict[str, float]:
    false, power = metrics.discoveries(study.coef, model.coef_, model.pip_)
    scored = study.coef != 0 if study.coef.any() else slice(None)
    return {
        "false": false,
        "power": power,
        "coverage": metrics.coverage(study.coef[scored], model.coef_interval()[scored]),
        "converged": model.converged_,
        "ESS/s": model.posterior_.convergence.ess / seconds,
    }


def peak_megabytes(method: Callable[[Study], Any], study: Study) -> float:
    """Memory that a fit allocates at its peak. Tracing slows it, so this is a run of its own."""
    tracemalloc.start()
    method(study)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(case: str, seed: int, name: str, memory: bool) -> dict[str, Any]:
    study, method = CASES[case](random_state=seed), PEERS.get(name, fit)
    start = time.process_time()
    result = method(study)
    row = {"case": case, "method": name, "CPU s": (seconds := time.process_time() - start)}
    row |= errors(study, result) if name in PEERS else errors(study, result.coef_)
    row |= {} if name in PEERS else uncertainty(study, result, seconds)
    return row | ({"peak MB": peak_megabytes(method, study)} if memory else {})


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Our figures for each case, with errors over the best peer's and time over the first peer's."""
    ours, peers = rows.xs("neurosir", level="method"), rows.drop("neurosir", level="method")
    best = peers[["map", "prediction"]].groupby("case", sort=False).min()
    timed = peers.index.get_level_values("method")[0]
    ratios = (ours[best.columns] / best).add_suffix(" / best")
    ratios[f"time / {timed}"] = ours["CPU s"] / peers["CPU s"].xs(timed, level="method")
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=USUAL, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peers", default=",".join(PEERS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        fit(ns.simulate.study(ns.Grid((5, 5)), 50, outcome="binary", random_state=0))  # compiles
        rows = pd.DataFrame(
            measure(case, seed, name, memory=seed == 0 and (case == "blobs" or name == "neurosir"))
            for case in arguments.cases
            for seed in range(arguments.seeds)
            for name in ["neurosir", *arguments.peers.split(",")]
        )
    means = rows.set_index(["case", "method"]).astype(float).groupby(["case", "method"], sort=False).mean()
    for table in (means, summarise(means)):
        print(table.to_string(float_format="{:.3g}".format, na_rep=""), end="\n\n")


if __name__ == "__main__":
    main()
