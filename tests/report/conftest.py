import warnings

import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.simulate.anatomy import hippocampus

MARKUP = "</script><img src=x onerror=alert(1)>"


def fitted(estimator, *study, **settings):
    settings = {"max_sweeps": 60, "n_chains": 2, "verbose": 0, "random_state": 0, **settings}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return estimator.set_params(**settings).fit(*study)


@pytest.fixture(scope="session")
def hostile_page(tmp_path_factory):
    """The report of a simulated study in which every text that a user can choose holds markup."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("report")
    sides = {}
    for hemi in "LR":
        side = hippocampus(hemi, (8, 5))
        atlas = ns.Atlas(side.atlas.labels, {1: f"label{MARKUP}", 2: "CA1"})
        sides[hemi] = ns.Surface(side.coords, side.faces, hemi=hemi, flat=side.flat, atlas=atlas)
    ill = np.arange(40) % 2
    values = rng.normal(2, 0.2, (40, 80)) - 0.2 * np.outer(ill, np.arange(80) < 10)
    levels = ("=CN", f"level{MARKUP}")
    y = pd.Series(np.array(levels)[ill], name="<i>dx</i>")
    covariates = pd.DataFrame({f"column{MARKUP}": rng.normal(size=40)})
    cohort = ns.Cohort(values, covariates, space=ns.Joined(sides), outcome=y)
    cohort.id_column = "id"
    cohort.exclusions.loc[0] = ["person", f"id{MARKUP}", "missing age"]
    model = fitted(ns.SIRClassifier(levels=levels), cohort, y)
    options = {"title": f"title{MARKUP}", "units": "<b>", "list_ids": True, "truth": np.ones(80)}
    return ns.write_report(model, folder / "report.html", cohort, **options)
