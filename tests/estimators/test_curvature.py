import numpy as np
import pandas as pd
import pytest
import xarray as xr

import neurosir as ns
from neurosir.estimators import curvature
from neurosir.estimators.curvature import fit_encoder
from neurosir.families import Gaussian, NegativeBinomial, Probit
from tests.estimators.studies import PATCH, SPACE, regressor, study

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

OUTCOMES = [
    (Gaussian(), lambda latent, rng: latent),
    (Probit(2), lambda latent, rng: 1 * (latent > 1)),
    (Probit(4), lambda latent, rng: np.digitize(latent, [0, 1, 2])),
    (NegativeBinomial(), lambda latent, rng: 1.0 * rng.poisson(np.exp(1 + latent / 2))),
]


def bent_study(n=300, seed=0):
    """The score bends with age, and so does the last row of the image, which has no effect."""
    X, table, score = study(n, seed)
    bend = (table["age"].to_numpy() - 70) ** 2 / 30
    X[:, -6:] += bend[:, None] / 2
    return X, table, score + bend


@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize(("family", "outcome"), OUTCOMES)
def test_only_a_bend_that_the_model_lacks_is_added(family, outcome, n):
    rng = np.random.default_rng(0)
    age, site = rng.uniform(-2, 2, n), rng.integers(0, 5, n)
    table = pd.DataFrame(
        {"age": age, "male": np.arange(n) % 2, "volume": rng.lognormal(0, 0.7, n), "site": site}
    )
    straight = age + table["volume"].to_numpy() / 3 + site / 4 + rng.normal(size=n)

    def found(latent, table=table):
        return fit_encoder(table, "site", family, outcome(latent, rng)).curved

    assert found(straight) == []
    assert found(straight - age**2 / 2) == ["age"]
    assert found(straight - age**2 / 2, table.assign(square=(age + 5) ** 2)) == []
    assert len(found(straight - age**2 / 2, table.assign(twin=age + rng.normal(size=n) / 10))) == 1


@pytest.mark.parametrize(
    ("draw", "curve"),
    [("normal", np.square), ("lognormal", lambda x: 2 * np.log(x)), ("normal", lambda x: 3 * np.tanh(3 * x))],
)
def test_a_strong_bend_is_found_in_a_small_study(draw, curve):
    found = 0
    for rng in map(np.random.default_rng, range(20)):
        x = getattr(rng, draw)(size=150)
        found += len(fit_encoder(x, None, Gaussian(), rng.normal(curve(x))).curved)
    assert found >= 18


@pytest.mark.parametrize(
    ("draw", "curve"),
    [
        (lambda rng: rng.uniform(3, 90, 1000), lambda age: np.exp(-age / 6)),
        (lambda rng: rng.gamma(1.5, 15, 1000) * (rng.random(1000) < 0.5), np.sign),
        (lambda rng: rng.gamma(2, 1, 1000), np.square),
        (lambda rng: rng.integers(6, 21, 1000), lambda years: years > 12),
    ],
    ids=["childhood", "smoking", "skewed", "schooling"],
)
def test_the_bends_leave_little_of_a_curve(draw, curve):
    rng = np.random.default_rng(0)
    truth = 1.0 * curve(x := draw(rng))
    truth = (truth - truth.mean()) / truth.std()
    coded = fit_encoder(x, None, Gaussian(), rng.normal(truth, 0.5)).transform(x, 1000)
    assert np.var(truth - coded @ (truth @ coded) / 1000) < 0.01


def test_repeated_visits_make_no_bend_of_chance_and_hide_no_clear_one():
    chance, clear, ids = 0, 0, np.repeat([f"sub-{k}" for k in range(100)], 5).tolist()
    for rng in map(np.random.default_rng, range(20)):
        age, own = rng.normal(size=(2, 100)).repeat(5, axis=1)
        age += np.tile(np.arange(5), 100) / 20
        chance += len(fit_encoder(age, None, Probit(2), 1 * (own + age / 3 > 0), ids).curved)
        clear += len(fit_encoder(age, None, Gaussian(), own + age**2, ids).curved)
    assert (chance, clear) == (0, 20)


def test_a_fit_and_its_folds_know_the_visits(monkeypatch):
    X, table, score = (each.take(np.arange(30).repeat(3), axis=0) for each in study(30))
    cohort = ns.Cohort(X, table.reset_index(drop=True), space=SPACE, ids=np.arange(90) // 3, repeated=True)
    seen, real = [], curvature.Regression
    monkeypatch.setattr(
        curvature, "Regression", lambda *x, repeats: seen.append(repeats) or real(*x, repeats)
    )
    ns.validate(regressor(), cohort, score, folds=2, repeats=1)
    assert seen == [3] * 4


def test_no_further_bends_settle_a_diagnosis():
    rng = np.random.default_rng(0)
    stage = rng.choice(3, 1000, p=[0.4, 0.35, 0.25])
    mmse = rng.normal(np.take([29.1, 27, 22], stage), np.take([1, 1.8, 3], stage)).round().clip(max=30)
    y = 1 * (stage > 0)
    coded = fit_encoder(mmse, None, Probit(2), y).transform(mmse, 1000)
    assert coded.shape[1] == 2
    assert curvature.Regression(Probit(2), y, coded, coded[:, :0], 1).firmness > 1e-3


@pytest.mark.parametrize("n", [4, 5])
def test_a_few_people_get_no_curve_that_would_fit_them_exactly(n):
    x = np.arange(n) ** 1.5
    assert fit_encoder(x, None, Gaussian(), x**2 + x).curved == []


@pytest.mark.parametrize("values", [3, 4, 50])
def test_bends_are_uncorrelated_and_level_beyond_the_range(values):
    rng = np.random.default_rng(0)
    x = 1e6 + rng.integers(0, values, 200) ** 2.0
    y = rng.normal(5 * np.sqrt((x - 1e6) / np.ptp(x)), 0.1)
    encoder = fit_encoder(x, None, Gaussian(), y)
    coded = encoder.transform(x, 200)
    np.testing.assert_allclose(coded.T @ coded / 200, np.eye(coded.shape[1]), atol=1e-6)
    assert 2 <= coded.shape[1] <= values - 1
    beyond = encoder.transform(x.max() + np.arange(1, 4) * np.ptp(x), 3)
    np.testing.assert_array_equal(np.diff(beyond[:, 1:], axis=0), 0)


def test_a_model_file_gets_no_persons_value_as_a_knot():
    x = np.random.default_rng(0).normal(size=41)
    knots = fit_encoder(x, None, Gaussian(), x**2).terms[1].knots
    assert not np.isclose(x[:, None], knots, rtol=1e-9).any()


@pytest.fixture(scope="module")
def model():
    X, table, score = bent_study()
    return regressor(max_sweeps=300).fit(X, score, covariates=table)


def test_an_image_that_bends_with_age_gets_no_false_region(model):
    assert (model.pip_[PATCH] > 0.99).all()
    assert np.abs(model.coef_[-6:]).sum() < 0.15
    effects = model.covariate_effects_.set_index("name")
    assert list(effects.index[[0, 1, -1]]) == ["age", "age[bend 1]", "sex[M]"]
    assert effects.loc["age[bend 1]", "pip"] > 0.99
    X, table, score = bent_study(seed=1)
    assert np.std(model.predict(X, table) - score) < 0.6


def test_a_saved_curve_predicts_as_the_manual_says(model, tmp_path):
    X, table, _ = bent_study(20, seed=1)
    table["age"] = np.linspace(40, 100, 20)
    loaded = ns.load(model.save(tmp_path / "model.nc"))
    np.testing.assert_array_equal(loaded.predict(X, table), model.predict(X, table))
    with xr.open_datatree(tmp_path / "model.nc") as tree:
        assert tree.attrs["format_version"] == 2
    bends = loaded.posterior_.encoder.terms[1:-1]
    curves = [np.interp(table["age"], bend.knots, bend.heights) for bend in bends]
    columns = np.column_stack([table["age"], *curves, table["sex"] == "M"])
    expected = model.intercept_ + X @ model.coef_ + columns @ model.covariate_effects_["mean"]
    np.testing.assert_allclose(model.predict(X, table), expected, rtol=1e-4)


def test_the_report_says_what_was_adjusted_for(model, tmp_path):
    X, table, score = bent_study()
    ns.write_report(model, tmp_path / "report.html", X, score, covariates=table)
    page = (tmp_path / "report.html").read_text()
    for text in ("not to be linear in age", "age[bend 1]", "age (as a curve) and sex"):
        assert text in page
    assert "Fit it again" not in page


def test_the_report_warns_of_a_stored_model_that_lacks_a_curve(tmp_path, monkeypatch):
    X, table, score = bent_study()
    with monkeypatch.context() as patch:
        patch.setattr(curvature, "SURE", np.inf)
        straight = regressor().fit(X, score, covariates=table)
    ns.write_report(straight, tmp_path / "report.html", X, score, covariates=table)
    assert "The outcome is not linear in age" in (tmp_path / "report.html").read_text()


def test_the_baselines_get_the_curve_too_so_that_noise_shows_no_gain():
    X, table, score = bent_study(200)
    noise = np.random.default_rng(1).normal(size=(200, SPACE.size))
    result = ns.validate(regressor(), noise, score - X @ PATCH, covariates=table, folds=3, repeats=1)
    scores = result.scores.query("metric == 'r2'").set_index("model")["value"]
    assert scores.min() > 0.9
    assert scores["neurosir"] < scores["covariates"] + 0.005
