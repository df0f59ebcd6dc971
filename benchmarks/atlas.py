"""What the default prior's parcels gain and cost, on a simulated hippocampus with five subfields.

python benchmarks/atlas.py [--seeds N]
"""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from accuracy import errors
from peers import ridge
from threadpoolctl import threadpool_limits

import neurosir as ns
from neurosir.simulate import Study, metrics

SPACE, PEOPLE, R2 = ns.simulate.hippocampus("L", (120, 60)), 200, 0.5
FIRST_SEED = 100
"""Lower ones helped to set the parcels' handicap."""
LABELS = SPACE.atlas.labels
FRONT = SPACE.flat[:, 0] > np.median(SPACE.flat[:, 0])
EFFECTS = {
    "CA1": LABELS == 2,
    "Sub and CA3": (LABELS == 1) - 0.7 * (LABELS == 4),
    "front of CA1": (LABELS == 2) & FRONT,
    "blobs": None,
    "dense": None,
}
PRIORS = {"default": "forest", "no parcels": ns.priors.Forest(outlines=("ragged", "round", "curved"))}


def simulate(effect: str, seed: int) -> Study:
    heights = EFFECTS[effect]
    own = effect if heights is None else "null"
    study = ns.simulate.study(SPACE, PEOPLE, n_test=1000, effect=own, r2=R2, random_state=seed)
    if heights is None:
        return study
    coef = heights * SPACE.areas
    coef *= np.sqrt(R2 / (1 - R2)) / (study.X_test @ coef).std()
    return replace(study, y=study.y + study.X @ coef, coef=coef)


def measure(study: Study, prior: Any) -> dict[str, float]:
    model = ns.SIRRegressor(SPACE, prior=prior, random_state=0, verbose=0).fit(study.X, study.y)
    table, truth = model.effects_by("label"), np.bincount(LABELS, study.coef)[1:]
    return errors(study, model.coef_) | {
        "false": metrics.discoveries(study.coef, model.coef_, model.pip_)[0],
        "null labels sure": (table["pip"][truth == 0] >= 0.95).mean(),
        "labels covered": ((table["low"] <= truth) & (truth <= table["high"])).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    rows, seeds = [], parser.parse_args().seeds
    with threadpool_limits(1):
        for effect in EFFECTS:
            for seed in range(FIRST_SEED, FIRST_SEED + seeds):
                study = simulate(effect, seed)
                found = {name: measure(study, prior) for name, prior in PRIORS.items()}
                found["ridge"] = errors(study, ridge(study))
                rows += [{"effect": effect, "method": name} | row for name, row in found.items()]
    means = pd.DataFrame(rows).groupby(["effect", "method"], sort=False).mean()
    print(means.to_string(float_format="{:.2g}".format, na_rep=""))


if __name__ == "__main__":
    main()
