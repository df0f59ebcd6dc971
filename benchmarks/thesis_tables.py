"""Our Tables 5.3 and 5.4 beside those of Teo (2023), on simulated studies.

python benchmarks/thesis_tables.py [--scenarios 1 2] [--priors epa ising] [--settings chosen thesis]

Scenarios 2 to 4 are look-alikes: the originals rest on a figure and on images that are not available.
"""

import argparse
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

import neurosir as ns
from neurosir.priors import EPA, PottsDP, PottsMFM, PottsPY
from neurosir.simulate import Study, metrics

OWN = ("epa", "potts-dp", "potts-py", "potts-mfm")
COMPETITORS = ("ising", "ising-gmrf", "ising-dp", "stgp", "tloho")
CONTINUOUS = ("MSE", "EC(β)", "MSPE", "EC(y)", "NLL", "ARI", "VI", "M")
BINARY = ("MSE", "EC(β)", "ARI", "VI", "M", "CA", "CE", "Sensitivity", "Specificity")
PUBLISHED = {
    1: {
        "epa": (8.05e-5, 1.0, 4.189, 0.923, 643.517, 1.0, 0.0, 2.592),
        "potts-dp": (1.18e-4, 1.0, 4.188, 0.926, 643.625, 1.0, 0.0, 2.098),
        "potts-py": (1.29e-4, 1.0, 4.190, 0.926, 643.800, 1.0, 0.0, 2.127),
        "potts-mfm": (8.25e-4, 0.750, 4.177, 0.920, 642.972, 1.0, 0.0, 2.0),
        "ising": (0.279, 0.970, 6.024, 0.913, 722.267, 0.764, 0.521, 2.0),
        "ising-gmrf": (0.037, 0.980, 4.674, 0.930, 664.172, 1.0, 0.0, 2.0),
        "ising-dp": (1.022, 0.650, 120.566, 0.940, 1144.521, 0.589, 0.929, 4.725),
    },
    2: {
        "epa": (0.076, 1.0, 0.894, 0.900, 423.155, 0.890, 0.258, 8.867),
        "potts-dp": (0.187, 0.880, 1.328, 0.893, 529.076, 0.725, 0.734, 7.261),
        "potts-py": (0.113, 0.840, 0.775, 0.923, 466.866, 0.805, 0.715, 4.954),
        "potts-mfm": (0.087, 0.260, 1.000, 0.876, 534.353, 0.835, 0.554, 5.195),
        "ising": (0.140, 0.790, 0.930, 0.966, 432.696, 0.0, 1.560, 1.996),
        "ising-gmrf": (0.107, 0.810, 0.898, 0.976, 424.617, 0.0, 1.560, 2.0),
        "ising-dp": (0.621, 0.500, 11.251, 0.966, 788.934, 0.262, 2.238, 5.0),
    },
    3: {
        "epa": (3.49e-6, 0.994, 4.04e-4, 0.916, -609.307, 0.922, 0.268, 11.614),
        "potts-dp": (1.76e-7, 1.0, 3.33e-4, 0.924, -644.584, 0.993, 0.031, 3.593),
        "potts-py": (4.65e-7, 1.0, 3.39e-4, 0.924, -642.541, 0.993, 0.031, 2.994),
        "potts-mfm": (1.31e-6, 0.995, 3.49e-4, 0.924, -637.069, 0.976, 0.105, 2.0),
        "ising": (3.63e-5, 1.0, 0.070, 1.0, 238.582, 0.0, 0.963, 2.0),
        "ising-gmrf": (3.52e-5, 1.0, 0.068, 1.0, 238.330, 0.0, 0.963, 2.0),
        "ising-dp": (6.25e-4, 0.631, 0.001, 0.768, -280.106, 0.0, 0.963, 9.646),
    },
    4: {
        "epa": (0.188, 0.611, 0.472, 1.498, 8.528, 97.92, 84.754, 0.978, 0.980),
        "potts-dp": (0.287, 0.816, 0.550, 1.423, 7.422, 97.76, 108.781, 0.972, 0.978),
        "potts-py": (0.188, 0.831, 0.601, 1.280, 8.296, 97.60, 173.767, 0.973, 0.983),
        "potts-mfm": (0.258, 0.579, 0.546, 1.343, 4.596, 97.28, 183.275, 0.967, 0.978),
        "ising": (0.875, 0.612, 0.0, 0.963, 2.0, 87.84, 453.759, 0.889, 0.866),
        "ising-gmrf": (0.890, 0.612, 0.0, 0.963, 2.0, 80.96, 644.366, 0.815, 0.803),
        "ising-dp": (0.875, 0.588, 0.0, 0.963, 9.975, 94.40, 400.253, 0.944, 0.943),
    },
}
TEST_PEOPLE = {1: 300, 2: 300, 3: 250, 4: 1250}
GUESSED_CLUSTERS = 5


def thesis_settings(name: str, study: Study) -> dict[str, Any]:
    """The middle of the ranges of section 5.4.1, on the superpixels of section 5.6."""
    size = study.space.size if study.space.size <= 100 else study.space.size // 5
    coupling = np.log(size) / 7
    bound = GUESSED_CLUSTERS * np.exp(4 * coupling)
    prior = {
        "epa": EPA(concentration=GUESSED_CLUSTERS / np.log(size), discount=0.0, temperature=4.0),
        "potts-dp": PottsDP(coupling=coupling, concentration=bound / np.log(size) / 2),
        "potts-py": PottsPY(coupling=coupling, concentration=bound / np.log(size) / 2, discount=0.25),
        "potts-mfm": PottsMFM(coupling=coupling, components=bound / 2, evenness=10.0),
    }[name]
    return {"prior": prior, "n_superpixels": size}


def prediction_scores(model: Any, study: Study) -> dict[str, float]:
    if study.kind == "binary":
        found = metrics.classification(study.y_test, model.predict_proba(study.X_test)[:, 1])
        rates = {"Sensitivity": found.sensitivity, "Specificity": found.specificity}
        return {"CA": 100 * found.accuracy, "CE": found.cross_entropy} | rates
    predicted, noise = model.predict(study.X_test), model.posterior_.pooled["sigma"].mean()
    return {
        "MSPE": metrics.mean_squared_error(study.y_test, predicted),
        "EC(y)": metrics.coverage(study.y_test, model.predict_interval(study.X_test)),
        "NLL": metrics.negative_log_likelihood(study.y_test, predicted, noise),
    }


def score(study: Study, **settings: Any) -> dict[str, float]:
    """Fit a study, and compute the metrics of section 5.5."""
    estimator = ns.SIRClassifier if study.kind == "binary" else ns.SIRRegressor
    start = time.process_time()
    model = estimator(study.space, verbose=0, **settings).fit(study.X, study.y)
    seconds, posterior = time.process_time() - start, model.posterior_
    return prediction_scores(model, study) | {
        "MSE": metrics.mean_squared_error(study.coef, model.coef_),
        "EC(β)": metrics.coverage(study.coef, model.coef_interval(kind="hdi")),
        "ARI": metrics.adjusted_rand_index(study.partition, model.partition_),
        "VI": metrics.variation_of_information(study.partition, model.partition_),
        "M": np.mean([len(np.unique(labels)) for labels in posterior.label_draws]),
        "Superpixels": posterior.superpixels.size,
        "R-hat": posterior.convergence.rhat,
        "CPU s": seconds,
    }


def show_row(cells: list[Any]) -> None:
    text = [
        cell if isinstance(cell, str) else f"{cell:.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
        for cell in cells
    ]
    print(f"| {' | '.join(text)} |", flush=True)


def show_table(number: int, options: argparse.Namespace) -> None:
    """One scenario in Markdown; our rows are means over the seeds."""
    studies = [
        ns.simulate.scenario(number, n_test=TEST_PEOPLE[number], random_state=k) for k in range(options.seeds)
    ]
    published = BINARY if number == 4 else CONTINUOUS
    columns = [*published, "Superpixels", "R-hat", "CPU s"]
    print(f"\nScenario {number}{' (ours is a look-alike)' if number > 1 else ''}\n")
    show_row(["Prior", "Settings", *columns])
    print("|---" * (2 + len(columns)) + "|")
    for name in options.priors:
        if name in PUBLISHED[number]:
            show_row([name, "*published*", *PUBLISHED[number][name], "", "", ""])
        for kind in options.settings if name in OWN else ["chosen"]:
            settings = {"prior": name} if kind == "chosen" else thesis_settings(name, studies[0])
            settings |= {"criterion": options.criterion, "max_sweeps": options.max_sweeps}
            rows = pd.DataFrame(score(study, random_state=k, **settings) for k, study in enumerate(studies))
            show_row([name, kind, *rows[columns].mean()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenarios", nargs="+", type=int, choices=PUBLISHED, default=list(PUBLISHED))
    parser.add_argument("--priors", nargs="+", choices=ns.priors.PRIORS, default=[*OWN, *COMPETITORS])
    parser.add_argument("--settings", nargs="+", choices=["chosen", "thesis"], default=["chosen", "thesis"])
    parser.add_argument("--criterion", choices=["kfold", "loo", "waic"], default="kfold")
    parser.add_argument("--seeds", type=int, default=1, help="studies of each scenario")
    parser.add_argument("--max-sweeps", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the R-hat column says so
    for scenario in arguments.scenarios:
        show_table(scenario, arguments)
