import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import nbinom
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

import neurosir as ns
from neurosir.cohort import as_images
from neurosir.estimators import glm
from neurosir.families import Logit
from neurosir.validation import baselines, features
from neurosir.validation.task import Task
from tests.validation.standin import SPACE, study


def first_fold(X, y, covariates=None, site=None, groups=None):
    task = Task.of(ns.SIRRegressor(), X, y, covariates, site, groups, 3)
    fold = task.folds(3, 1, 0)[0]
    predicted = baselines.predict_baselines(task, fold, 0)
    return task, fold, {name: np.mean((guess - task.y[fold.test]) ** 2) for name, guess in predicted.items()}


@pytest.mark.parametrize("likelihood", [glm.Normal(1.0, 2.0), glm.Counts(3.0), glm.Levels(4)])
def test_gradients(likelihood):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=20)
    point = np.r_[rng.normal(size=20), likelihood.start(y)[0]]
    numeric = approx_fprime(point, lambda x: likelihood.loss(y, x[:20], x[20:])[0])
    np.testing.assert_allclose(
        np.concatenate(likelihood.loss(y, point[:20], point[20:])[1:]), numeric, atol=1e-4
    )


def test_losses_are_log_likelihoods():
    y, linear = np.arange(12) % 3, np.linspace(-3, 3, 12)
    expected = Logit(3).log_likelihood(y, linear, {"cutpoints": np.array([2.0])})
    offsets = np.array([0, np.log(2)])
    assert glm.Levels(3).loss(y, linear, offsets)[0] == pytest.approx(-expected.sum())
    np.testing.assert_allclose(glm.Levels(3).mean(linear, offsets)[np.arange(12), y], np.exp(expected))
    ours = [glm.Counts(2.0).loss(y, linear, np.array([shift]))[0] for shift in (0, 1)]
    theirs = [-nbinom.logpmf(y, 2, 2 / (2 + np.exp(linear + shift))).sum() for shift in (0, 1)]
    assert np.diff(ours) == pytest.approx(np.diff(theirs))


def test_logistic_ridge_matches_scikit_learn():
    cohort, score = study()
    X, y = np.asarray(cohort), (score > 1).astype(int)
    found = glm.fit(glm.Levels(2), X, y, np.full(30, 2.0))
    expected = LogisticRegression(alpha=2, tol=1e-8).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(glm.Levels(2).mean(X @ found.coef, found.offsets), expected, atol=2e-3)


@pytest.mark.parametrize("n", [20, 60])
@pytest.mark.parametrize("standardise", [False, True])
def test_ridge_on_components_is_ridge_on_the_images(n, standardise):
    cohort, score = study(n + 5)
    X, train = np.asarray(cohort) * np.linspace(1, 4, 30), np.arange(n)
    scores = features.Features.of(as_images(X, SPACE)).components(train, standardise=standardise)
    X = X / X[train].std(axis=0) if standardise else X
    X = X / np.sqrt(X[train].var(axis=0).sum())
    ours, theirs = (Ridge(0.3).fit(each[train], score[train]).predict(each[n:]) for each in (scores, X))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_means_are_by_area_side_and_measure_even_when_reduced(monkeypatch):
    rng = np.random.default_rng(0)
    chain = ns.Graph.from_edges(40, np.c_[np.arange(39), np.arange(1, 40)], areas=rng.uniform(1, 9, 40))
    space, X = ns.Joined(ns.Network(chain), measures=["thickness", "curvature"]), rng.normal(size=(10, 80))
    X[:, 3] = np.nan
    monkeypatch.setattr(features, "MOST_VALUES", 200)
    found = features.Features.of(as_images(X, space))
    assert found.values.shape == (10, 20)
    expected = np.ma.average(np.ma.masked_invalid(X.reshape(10, 2, 40)), axis=2, weights=chain.areas)
    np.testing.assert_allclose(found.means, expected)


def test_tuned_ridge_is_as_good_as_scikit_learns_whatever_the_units():
    cohort, score = study(150)
    task, fold, errors = first_fold(cohort, score)
    X = np.asarray(task.cohort)
    peer = RidgeCV(np.logspace(-2, 4, 25)).fit(X[fold.train], task.y[fold.train])
    assert errors["ridge"] < 1.1 * np.mean((peer.predict(X[fold.test]) - task.y[fold.test]) ** 2)
    rescaled = ns.Cohort(1e-4 * np.asarray(cohort), 365 * cohort.covariates, space=SPACE)
    for name, error in first_fold(rescaled, 1e3 * score + 7)[2].items():
        assert error == pytest.approx(1e6 * errors[name], rel=0.01)


def test_each_baseline_learns_what_it_is_given():
    cohort, _ = study(150)
    X, sites = np.asarray(cohort), pd.DataFrame({"site": np.resize(list("ABCDE"), 150)})
    y = 3.0 * (np.arange(150) % 5) + np.sqrt(30) * X.mean(axis=1)
    errors = first_fold(ns.Cohort(X, sites, space=SPACE, site="site"), y)[2]
    assert 0.5 < errors["covariates"] < 2
    assert errors["covariates + mean"] < 0.1


def test_tuning_keeps_groups_whole():
    cohort, score = study(ids=np.arange(90) // 2, repeated=True)
    for sites, least in [(np.arange(90) // 10, 5), (np.arange(90) // 46, 5), (np.arange(90) // 30, 2)]:
        task = Task.of(ns.SIRRegressor(), cohort, score, None, None, sites, 3)
        train = task.folds(3, 1, 0)[0].train
        inner = baselines.inner_folds(task, train, 0)
        assert len(inner) == least
        whole = task.groups[train] if sites.max() > 1 else task.people[train]
        assert all(not set(whole[fold.train]) & set(whole[fold.test]) for fold in inner)


def test_balanced_sites_stay_so_in_tuning_and_despite_a_second_visit():
    who = np.r_[0, 0:120]
    sites, X = pd.DataFrame({"site": who // 6}), np.random.default_rng(0).normal(size=(121, SPACE.size))
    cohort = ns.Cohort(X, sites, space=SPACE, site="site", ids=who + 100, repeated=True)
    task = Task.of(ns.SIRClassifier(), cohort, who % 2, None, None, None, 5)
    train = task.folds(5, 1, 0)[0].train
    for fold in baselines.inner_folds(task, train, 0):
        people = np.unique(task.people[train[fold.train]])
        assert not np.bincount(people // 6, people % 2 - 0.5).any()


def test_the_baseline_of_a_small_study_shrinks_idle_covariates():
    rng, losses = np.random.default_rng(0), []
    X, y = rng.normal(size=(60, SPACE.size)), np.arange(60) % 3 == 0
    task = Task.of(ns.SIRClassifier(SPACE), X, y, rng.normal(size=(60, 12)), None, None, 3)
    for fold in task.folds(3, 1, 0):
        chances = baselines.predict_baselines(task, fold, 0)["covariates"]
        losses += list(-np.log(chances[np.arange(len(fold.test)), task.y[fold.test]]))
    assert np.mean(losses) < 1.2  # a fixed weak prior gives 1.6


def test_the_baselines_follow_a_curve_in_age_as_the_model_does():
    rng = np.random.default_rng(0)
    age = rng.uniform(60, 85, 120)
    y = (age - 72) ** 2 / 10 + rng.normal(0, 0.5, 120)
    cohort = ns.Cohort(rng.normal(size=(120, SPACE.size)), np.column_stack([age, age**2]), space=SPACE)
    assert max(first_fold(cohort, y)[2].values()) < 0.4


@pytest.mark.parametrize("elements", [slice(None), slice(8)])
def test_the_sites_cancel_what_their_scanners_add_to_the_images(elements):
    rng, sites = np.random.default_rng(0), np.arange(300) % 6
    X = rng.normal(size=(300, SPACE.size))
    signal = X[:, elements].mean(axis=1)
    y = signal / signal.std() + rng.normal(0, 0.5, 300)
    clean = first_fold(ns.Cohort(X, space=SPACE), y)[2]
    X[:, elements] += np.linspace(-2, 2, 6)[sites, None] * signal.std()
    errors = first_fold(ns.Cohort(X, pd.DataFrame({"site": sites}), space=SPACE, site="site"), y)[2]
    assert errors["ridge"] < 1.2 * clean["ridge"]
    assert errors["covariates + mean"] < 1.2 * clean["covariates + mean"]


@pytest.mark.parametrize("seed", range(3))
def test_ridge_finds_an_effect_under_a_large_nuisance(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, SPACE.size))
    y = X[:, 0] - X[:, 1] + rng.normal(0, 0.5, 150)
    X[:, 2:] += 30 * rng.normal(size=(150, 4)) @ rng.normal(size=(4, SPACE.size - 2))
    X[:, :2] += 30 * rng.normal(size=(150, 1))
    assert first_fold(ns.Cohort(X, space=SPACE), y)[2]["ridge"] < 0.7


def test_chances_allow_for_unsure_effects_of_many_covariates():
    rng = np.random.default_rng(1)
    covariates, losses = rng.normal(size=(45, 28)), []
    y = covariates[:, 0] + rng.normal(size=45) > 0
    task = Task.of(ns.SIRClassifier(SPACE), rng.normal(size=(45, SPACE.size)), y, covariates, None, None, 3)
    for fold in task.folds(3, 1, 0):
        chances = baselines.predict_baselines(task, fold, 0)["covariates"]
        losses += list(-np.log(chances[np.arange(len(fold.test)), task.y[fold.test]]))
    assert np.mean(losses) < 0.8
