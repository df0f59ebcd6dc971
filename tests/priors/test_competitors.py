"""The Ising priors and STGP, as users meet them."""

from dataclasses import asdict

import nibabel
import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.errors import InputError
from neurosir.priors import STGP, Ising, IsingDP, IsingGMRF, stgp
from neurosir.sampling.chain import Model, advance, seed_state
from neurosir.spaces import Graph, Network

from ..exactness import oracle

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "error::RuntimeWarning"
)
FIELD = {"sparsity": -0.3, "coupling": 0.7}
QUICK = {"max_sweeps": 120, "n_chains": 2, "verbose": 0, "random_state": 0}
each_prior = pytest.mark.parametrize(
    "prior", [Ising(**FIELD), IsingGMRF(**FIELD), IsingDP(**FIELD), STGP()], ids=lambda prior: prior.name
)


def sheet(scale=1.0):
    """A bent 8 × 8 mesh with uneven triangles."""
    rows, columns = np.indices((8, 8)).reshape(2, -1) + np.random.default_rng(0).uniform(-0.2, 0.2, (2, 64))
    corners = np.arange(64).reshape(8, 8)[:-1, :-1].ravel()[:, None]
    faces = np.vstack([corners + np.array([0, 1, 8]), corners + np.array([1, 9, 8])])
    return ns.Surface(scale * np.column_stack([rows, columns, np.sin(rows / 2)]), faces)


def volume():
    mask = np.ones((4, 4, 6), np.uint8)
    mask[:, :, 4], mask[1:, :, 5] = 0, 0
    mask[3, 3, 5] = 1  # a block, a line and a lone voxel
    return ns.Volume(nibabel.Nifti1Image(mask, np.diag([2.0, 2, 3, 1])))


def prediction_error(study, model):
    return ns.simulate.metrics.relative_prediction_error(study.coef, model.coef_, study.X_test)


@each_prior
@pytest.mark.parametrize(
    ("space", "outcome"),
    [(lambda: ns.Grid((8, 8), wrap=0), "binary"), (sheet, "ordinal"), (volume, "continuous")],
)
def test_finds_the_signal(prior, space, outcome):
    study = ns.simulate.study(space(), 250, outcome=outcome, random_state=1)
    estimator = ns.SIRRegressor if outcome == "continuous" else ns.SIRClassifier
    model = estimator(space=study.space, prior=prior, **QUICK).fit(study.X, study.y)
    assert prediction_error(study, model) < 0.25
    draws = model.posterior_.pooled
    assert np.array_equal(draws["labels"] < 0, draws["effect"] == 0)


@each_prior
def test_adjusts_for_covariates_and_site_without_flagging_noise(prior):
    rng = np.random.default_rng(2)
    study = ns.simulate.study(ns.Grid((6, 6)), 200, effect="null", random_state=2)
    table = pd.DataFrame({"age": rng.normal(70, 5, 200), "site": rng.choice(list("abcd"), 200)})
    y = study.y + 0.3 * table["age"] + 3 * (table["site"] == "a")
    X = study.X + 0.2 * table[["age"]].to_numpy()
    model = ns.SIRRegressor(space=study.space, prior=prior, **QUICK).fit(X, y, table, site="site")
    effects = model.covariate_effects_.set_index("name")["mean"]
    assert effects["age"] == pytest.approx(0.3, abs=0.1)
    assert effects["site[a]"] - effects["site[b]"] == pytest.approx(3, abs=0.6)
    assert model.pip_.max() < 0.95


@each_prior
def test_units_do_not_matter(prior):
    study = ns.simulate.study(sheet(), 60, random_state=3)
    first, second = (
        ns.SIRRegressor(space=sheet(length), prior=prior, **QUICK).fit(study.X * measure, study.y * outcome)
        for length, measure, outcome in [(1, 1, 1), (1024, 1 / 64, 8)]
    )
    np.testing.assert_allclose(second.coef_, 512 * first.coef_, rtol=1e-4, atol=1e-6)


@each_prior
@pytest.mark.parametrize("size", [1, 5])
def test_units_without_neighbours_and_an_outcome_without_noise(prior, size):
    X = np.random.default_rng(4).standard_normal((40, size))
    model = ns.SIRRegressor(space=Network(Graph.from_edges(size, [])), prior=prior, **QUICK).fit(
        X, 2 * X[:, 0]
    )
    np.testing.assert_allclose(model.coef_, 2 * np.eye(size)[0], atol=0.05)


@each_prior
@pytest.mark.parametrize("family", ["gaussian", "ordinal-logit"])
def test_a_resumed_chain_is_the_same_chain(prior, family):
    design = oracle.tiny_design(family)
    model = Model(prior.prepare(design), oracle.FAMILIES[family], design.outcome, 20)
    start = seed_state(np.random.SeedSequence(5))
    whole = advance(model, start, range(40), 1)[1]
    resumed = advance(model, advance(model, start, range(13), 1)[0], range(13, 40), 1)[1]
    np.testing.assert_array_equal(resumed["coef"], whole["coef"])


def test_only_open_settings_are_searched():
    study = ns.simulate.study(ns.Grid((6, 6)), 60, random_state=6)
    model = ns.SIRRegressor(space=study.space, prior=IsingDP(coupling=0.5), **QUICK).fit(study.X, study.y)
    assert model.prior_.coupling == 0.5
    assert model.prior_.sparsity in set(model.search_["sparsity"])
    design = oracle.tiny_design("gaussian")
    assert Ising(**FIELD).candidates(design) == [Ising(**FIELD)]
    assert asdict(STGP().candidates(design)[0])["knots"] == 6
    with pytest.raises(InputError, match="open settings"):
        Ising().prepare(design)


def test_stgp_stops_tuning_when_the_warm_up_ends():
    design = oracle.tiny_design("gaussian")
    model = Model(STGP().prepare(design), oracle.FAMILIES["gaussian"], design.outcome, 21)
    start = seed_state(np.random.SeedSequence(5))
    steps = [advance(model, start, range(stop), 1)[0]["0.tuning"]["log_step"] for stop in (15, 21, 40)]
    assert steps[0] != steps[1] == steps[2]


def test_stgp_refuses_a_space_in_too_many_pieces(monkeypatch):
    monkeypatch.setattr(stgp, "MOST_KNOTS", 4)
    X = np.random.default_rng(4).standard_normal((40, 5))
    model = ns.SIRRegressor(space=Network(Graph.from_edges(5, [])), prior=STGP(knots=2), **QUICK)
    with pytest.raises(InputError, match="5 pieces"):
        model.fit(X, X[:, 0])


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (Ising, "coupling", -1),
        (Ising, "sparsity", np.nan),
        (IsingGMRF, "dependence", 1),
        (IsingGMRF, "dependence", None),
        (IsingDP, "concentration", "many"),
        (STGP, "knots", 2.5),
        (STGP, "threshold", 1.0),
        (STGP, "threshold", (2, 1)),
    ],
)
def test_bad_settings_are_named(kind, setting, value):
    with pytest.raises(InputError, match=setting):
        kind(**{setting: value})
