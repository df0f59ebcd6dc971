import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from tests.estimators.studies import PATCH, classifier, regressor, study

X, _, SCORE = study()


def test_sites_are_shrunken_and_an_unseen_one_is_near_the_average():
    sites = pd.DataFrame({"site": [f"S{i % 15}" for i in range(90)]})
    noise = np.random.default_rng(1).normal(size=90)
    shifts = np.linspace(-6, 6, 15)[np.arange(90) % 15]

    def by_site(y, site):
        model = regressor(max_sweeps=200).fit(X, X @ PATCH + y, covariates=sites, site=site)
        return model, model.predict(np.tile(X[0], (15, 1)), sites[:15])

    assert by_site(noise, "site")[1].std() < 0.6 * by_site(noise, None)[1].std()
    model, found = by_site(noise + shifts, "site")
    np.testing.assert_allclose(found - found.mean(), shifts[:15], atol=1.3)
    posterior, elsewhere = model.posterior_, model.predict(X[:1], pd.DataFrame({"site": ["elsewhere"]}))
    assert elsewhere == pytest.approx(found.mean(), abs=0.3)
    assert elsewhere == pytest.approx(found.mean() + (X[0] - posterior.unit_means) @ posterior.site_slopes)


@pytest.mark.parametrize("family", ["gaussian", "probit"])
def test_what_differs_only_between_sites_is_not_mapped(family):
    rng, sites = np.random.default_rng(0), np.arange(200) % 40
    levels = rng.standard_normal(40)[sites]
    images, y = rng.standard_normal((200, 36)) + np.outer(levels, PATCH), levels + rng.standard_normal(200)
    model, y = (regressor(), y) if family == "gaussian" else (classifier((False, True)), y > 0)
    model.set_params(max_sweeps=300).fit(images, y, pd.DataFrame({"site": sites}), site="site")
    assert model.pip_.max() < 0.9
    assert model.regions().empty


def test_intervals_at_an_unseen_site_allow_for_its_own_effect():
    rng, sites = np.random.default_rng(0), np.arange(600) % 12 + (np.arange(600) >= 240) * np.arange(600)
    images, table = rng.standard_normal((600, 36)), pd.DataFrame({"site": sites})
    y = rng.normal(images @ PATCH + rng.normal(0, 3, 700)[sites])
    model = regressor(max_sweeps=200).fit(images[:240], y[:240], table[:240], site="site")
    low, high = model.predict_interval(images, covariates=table).T
    assert np.mean((low < y)[240:] & (y < high)[240:]) > 0.85
    assert (high - low)[:240].max() < (high - low)[240:].min() / 2


@pytest.mark.parametrize("moved", [0, 1])
def test_a_covariate_of_whole_sites_is_not_credited_with_their_images(moved):
    rng, sites = np.random.default_rng(0), np.arange(200) % 10
    table = pd.DataFrame({"site": sites, "tesla": sites % 2 + (np.arange(200) < moved)})
    images = rng.standard_normal((200, 36)) + np.outer(table["tesla"], PATCH)
    model = regressor(max_sweeps=200).fit(images, rng.normal(images @ PATCH), table, site="site")
    effect = model.covariate_effects_.set_index("name").loc["tesla"]
    assert -1 < effect["low"] < 0 < effect["high"] < 1


@pytest.fixture(scope="module")
def scanners():
    """A model of five sites whose scanners shift the whole image, and people at three more."""
    rng, sites = np.random.default_rng(0), np.arange(480) // 60
    anatomy, shifts = rng.standard_normal((480, 36)), np.array([-2, -1, 0, 1, 2, -1.5, 0.5, 3])
    images, table = anatomy + shifts[sites, None], pd.DataFrame({"site": sites})
    model = regressor(max_sweeps=200).fit(
        images[:300], rng.normal(anatomy @ PATCH)[:300], table[:300], "site"
    )
    return model, images[300:], table[300:], (anatomy @ PATCH)[300:]


def test_a_new_scanners_offset_is_not_taken_for_the_effect(scanners):
    model, images, table, truth = scanners
    assert np.mean((model.predict(images, table) - truth) ** 2) < 0.4 * truth.var()
    assert np.mean((model.intercept_ + images @ model.coef_ - truth) ** 2) > 5 * truth.var()


def test_a_stored_model_treats_sites_alike(scanners, tmp_path):
    model, images, table, _ = scanners
    loaded = ns.load(model.save(tmp_path / "model.nc"))
    np.testing.assert_array_equal(loaded.predict(images, table), model.predict(images, table))
    assert loaded.posterior_.within_sites


def test_the_sites_rows_are_against_their_average(scanners):
    rows = scanners[0].covariate_effects_
    assert rows["mean"].sum() == pytest.approx(0, abs=1e-6)
    assert rows["sd"].max() < 0.1 * rows["mean"].max()


@pytest.mark.parametrize(("size", "within"), [(2, False), (4, False), (6, True)])
def test_matched_sets_are_not_compared_only_within(size, within):
    table = pd.DataFrame({"set": np.arange(90) // size})
    model = classifier((0, 1), max_sweeps=20).fit(X, np.arange(90) % 2, table, site="set")
    assert model.posterior_.within_sites == within


def test_pairs_that_are_balanced_only_in_a_covariate_are_compared_within():
    rng, table = np.random.default_rng(0), pd.DataFrame({"set": np.arange(90) // 2, "dx": np.arange(90) % 2})
    y = rng.normal(6 * table["dx"] + rng.normal(size=45)[table["set"]])
    assert regressor(max_sweeps=20).fit(X, y, table, site="set").posterior_.within_sites


def test_matched_pairs_leave_other_sites_their_protection():
    rows = np.arange(200)
    sites, y = np.where(rows < 140, rows // 2, 100 + rows // 5), np.where(rows < 140, rows, rows // 5) % 2
    images = np.random.default_rng(0).standard_normal((200, 36)) + np.outer(
        (4 * y - 2) * (rows >= 140), PATCH
    )
    model = classifier((0, 1), max_sweeps=200).fit(images, y, pd.DataFrame({"site": sites}), site="site")
    assert not model.posterior_.within_sites
    assert model.regions().empty


def test_counts_at_an_unseen_site_stay_in_range_when_the_sites_effects_are_unknown():
    rng, sites = np.random.default_rng(0), np.arange(90) % 3
    table, y = pd.DataFrame({"site": sites, "tesla": np.where(sites, 3, 1.5)}), rng.poisson(5, 90)
    model = regressor(family="negative-binomial", max_sweeps=200)
    model.fit(X[sites < 2], y[sites < 2], table[sites < 2], site="site")
    assert 2 < model.predict(X[sites == 2], table[sites == 2]).mean() < 15


@pytest.mark.parametrize("family", ["gaussian", "probit", "logit"])
def test_setting_the_sites_apart_from_the_moves_changes_no_draw(family, monkeypatch):
    table = pd.DataFrame({"site": np.arange(90) % 15, "age": np.arange(90.0)})
    y = SCORE + table["site"] / 5
    model, y = (regressor(), y) if family == "gaussian" else (classifier((False, True)), y > y.median())
    model.set_params(family=family, max_sweeps=10, n_chains=1)
    reduction = model._fit(X, y, table, "site")
    assert reduction.design.n_apart == 17
    apart = model.posterior_.draws
    monkeypatch.setattr(type(reduction.design), "n_apart", 0)
    together = model.fit(X, y, table, "site").posterior_.draws
    np.testing.assert_array_equal(apart["labels"], together["labels"])
    for name in ("effect", "covariates"):
        np.testing.assert_allclose(apart[name], together[name], atol=0.01 * together[name].std())
