import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neurosir as ns
from neurosir.cohort import Images
from neurosir.priors import EPA, PottsDP, PottsPY
from neurosir.sampling import criteria, study
from neurosir.sampling.search import assign_folds

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TRUTH = (np.indices((7, 7))[1] < 3).ravel()
X = np.random.default_rng(0).standard_normal((60, 49))
Y = X @ TRUTH + 0.5 * np.random.default_rng(1).standard_normal(60)


def fit(prior, y=Y, estimator=ns.SIRRegressor, **settings):
    settings = {"max_sweeps": 60, "n_chains": 2, "verbose": 0, "random_state": 0} | settings
    return estimator(ns.Grid((7, 7)), prior=prior, **settings).fit(X, y)


@pytest.mark.parametrize("name", ["potts-dp", "potts-py", "potts-mfm", "epa"])
def test_a_name_alone_finds_the_regions(name):
    model = fit(name, max_sweeps=120)
    assert ns.simulate.metrics.adjusted_rand_index(TRUTH, model.partition_) == 1
    table, settings = model.search_, json.loads(json.dumps(asdict(model.prior_)))
    assert [setting for setting, value in settings.items() if value is None] == ["shrinkage_prior"]
    assert set(table["n_superpixels"]) == ({27, 49} if name == "epa" else {49})
    assert list(table["chosen"]) == [True] + [False] * (len(table) - 1)
    setting = "components" if name == "potts-mfm" else "concentration"
    assert table[setting][0] == settings[setting]
    assert table["sweeps"].is_monotonic_decreasing and table["sweeps"].nunique() > 1


def test_given_settings_are_never_changed():
    model = fit(PottsPY(coupling=0.123, discount=0.0), n_superpixels=20)
    assert (model.prior_.coupling, model.prior_.discount) == (0.123, 0.0)
    assert set(model.search_["n_superpixels"]) == {20}
    assert model.search_["concentration"].nunique() == len(model.search_) == 3
    assert "coupling" not in model.search_


def test_nothing_open_means_no_search():
    assert fit(PottsDP(coupling=1.0, concentration=1.0), n_superpixels=None).search_ is None
    assert fit("forest", max_sweeps=20).search_ is None


def test_the_choice_does_not_depend_on_n_jobs():
    alone, spread = (fit("epa", n_jobs=n_jobs) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(alone.search_, spread.search_, check_exact=True)
    np.testing.assert_array_equal(alone.coef_, spread.coef_)


@pytest.mark.parametrize("criterion", criteria.CRITERIA)
def test_each_criterion_scores_an_ordinal_outcome(criterion):
    levels = np.digitize(Y, [-2, 2])
    table = fit(EPA(), levels, ns.SIRClassifier, criterion=criterion, n_superpixels=12).search_
    assert (table["criterion"] == criterion).all()
    assert table["elpd"].between(60 * np.log(1 / 3), 0).all()


def test_waic_and_loo_match_exact_leave_one_out():
    rng = np.random.default_rng(2)
    y = rng.standard_normal(30)
    log_likelihood = stats.norm.logpdf(y, rng.normal(y.mean(), 30**-0.5, (2000, 1)))
    exact = stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29)).sum()
    assert criteria.waic(log_likelihood).sum() == pytest.approx(exact, abs=0.1)
    assert criteria.psis_loo(log_likelihood).sum() == pytest.approx(exact, abs=0.1)
    assert criteria.log_mean_density(log_likelihood).sum() > exact + 0.5


def test_loo_takes_a_person_who_is_predicted_with_certainty():
    log_likelihood = np.column_stack([np.zeros(100), -np.random.default_rng(0).random(100)])
    assert criteria.psis_loo(log_likelihood)[0] == pytest.approx(0)


def test_folds_share_out_a_rare_class():
    outcome = np.arange(40) % 10 == 0
    folds = assign_folds(outcome, np.random.default_rng(0))
    assert list(np.bincount(folds)) == [10] * 4
    assert list(np.bincount(folds[outcome])) == [1] * 4


def test_features_are_found_only_for_superpixels(monkeypatch):
    asked, survey = [], study.survey
    monkeypatch.setattr(
        study, "survey", lambda *args, features: asked.append(features) or survey(*args, features=features)
    )
    for count in (None, 49, 10):
        fit(PottsDP(coupling=1.0, concentration=1.0), n_superpixels=count, max_sweeps=10)
    assert asked == [False, False, True]


def test_bad_jobs_are_refused_before_any_image_is_read(monkeypatch):
    monkeypatch.setattr(Images, "batches", lambda *_: pytest.fail("read"))
    with pytest.raises(ns.InputError, match="at most 3,000 superpixels"):
        ns.SIRRegressor(ns.Grid((60, 60)), prior="epa", n_superpixels=None).fit(np.eye(5, 3600), Y[:5])
    with pytest.raises(ns.InputError, match="criterion must be one of kfold, loo, waic"):
        fit("epa", criterion="aic")
