from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from neurosir.validation import intervals
from neurosir.validation.folds import split
from neurosir.validation.intervals import Resampled
from neurosir.validation.metrics import score_levels, score_values


def binary(y, chances, folds=None):
    chances = np.atleast_2d(chances)
    folds = np.zeros(chances.shape) if folds is None else folds
    return score_levels(y.astype(int), np.stack([1 - chances, chances], axis=-1), folds)


def scores(scorer, groups, rarest=10):
    return Resampled.of({"": scorer}, groups, rarest, 0).scores().set_index("metric")


def test_weighted_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    chances, weights = rng.uniform(0.06, 0.94, 200).round(1), rng.exponential(size=200)
    y = rng.random(200) < chances
    found = binary(y, chances)(weights[None]) | score_values(1.0 * y, chances[None])(weights[None])
    for name, scorer, truth, guess in [
        ("auc", metrics.roc_auc_score, y, chances),
        ("log_loss", metrics.log_loss, y, chances),
        ("brier", metrics.brier_score_loss, y, chances),
        ("sensitivity", metrics.recall_score, y, chances > 0.5),
        ("specificity", metrics.recall_score, ~y, chances <= 0.5),
        ("r2", metrics.r2_score, 1.0 * y, chances),
        ("rmse", metrics.root_mean_squared_error, 1.0 * y, chances),
    ]:
        assert found[name][0] == pytest.approx(scorer(truth, guess, sample_weight=weights)), name


def test_calibration_finds_overconfidence_and_a_shift():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=1500)
    y, people = rng.random(1500) < expit(odds), np.arange(1500)
    slope = scores(binary(y, expit(2 * odds)), people).loc["calibration_slope"]
    peer = LogisticRegression(alpha=0).fit(2 * odds[:, None], y)
    assert slope["value"] == pytest.approx(peer.coef_[0, 0], abs=1e-3)
    assert 0.35 < slope["low"] < 0.5 < slope["high"] < 0.65
    shift = scores(binary(y, expit(odds - 1)), people).loc["calibration_intercept"]
    assert 0.65 < shift["low"] < 1 < shift["high"] < 1.35


def test_ordinal_scores_average_over_the_cuts():
    rng = np.random.default_rng(0)
    y, chances = rng.integers(3, size=60), rng.dirichlet(np.ones(3), 60)
    found = score_levels(y, chances[None], np.zeros((1, 60)))(np.ones((1, 60)))
    areas = [metrics.roc_auc_score(y >= cut, chances[:, cut:].sum(axis=1)) for cut in (1, 2)]
    assert found["auc"][0] == pytest.approx(np.mean(areas))
    assert found["log_loss"][0] == pytest.approx(metrics.log_loss(y, chances))


def test_predicting_the_training_share_has_an_auc_of_one_half():
    y, folds = np.arange(40) < 14, np.arange(40) % 4
    shares = np.array([y[folds != fold].mean() for fold in folds])
    assert metrics.roc_auc_score(y, shares) < 0.45
    found = scores(binary(y, shares, folds[None]), np.arange(40))["value"]
    assert found["auc"] == pytest.approx(0.5)
    assert np.isnan(found["calibration_slope"])


def test_a_perfect_score_is_still_uncertain():
    y = np.arange(30) < 10
    found = scores(binary(y, np.where(y, 0.9, 0.1)), np.arange(30))
    assert found.loc["auc", "value"] == found.loc["auc", "high"] == pytest.approx(1)
    assert found.loc["auc", "low"] < 0.8


def test_repeats_and_copied_visits_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    chances, people = rng.uniform(0.1, 0.9, 50), np.arange(50)
    y, rows = rng.random(50) < chances, np.repeat(people, 4)
    once = scores(binary(y, chances), people)[["low", "high"]]
    for scorer, groups in [
        (binary(y, np.tile(chances, (5, 1))), people),
        (binary(y[rows], chances[rows]), rows),
    ]:
        np.testing.assert_allclose(scores(scorer, groups)[["low", "high"]], once, atol=1e-3)


def null_auc(seed, n=60, repeats=2):
    """The resampled scores of a cross-validated linear rule on noise."""
    rng, people = np.random.default_rng(seed), np.arange(n)
    X, y = rng.normal(size=(n, 20)), (people < n // 2).astype(int)
    chances, numbers = np.empty((2, repeats, n))
    for fold in split(y, people, people, 5, repeats, seed):
        direction = (y[fold.train] - y[fold.train].mean()) @ X[fold.train]
        chances[fold.repeat - 1, fold.test] = expit(X[fold.test] @ direction / n)
        numbers[fold.repeat - 1, fold.test] = fold.number
    return Resampled.of({"": binary(y, chances, numbers)}, people, n // 2, seed)


def test_intervals_cover_under_the_null_and_plain_resampling_does_not(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 100)
    studies = [null_auc(seed) for seed in range(150)]

    def coverage():
        limits = np.array([each._limits("auc", each.values[""]["auc"]) for each in studies])
        return np.mean((limits[:, 0] < 0.5) & (limits[:, 1] > 0.5))

    assert np.mean([each.values[""]["auc"][0] for each in studies]) == pytest.approx(0.5, abs=0.02)
    assert coverage() > 0.92
    monkeypatch.setattr(intervals, "SHARED_TRAINING", 1.0)
    assert coverage() < 0.92


@pytest.mark.parametrize(("sizes", "freedom"), [([20] * 5, 4), ([49, 49, 1, 1], 1.1)])
def test_small_groups_add_few_degrees_of_freedom(sizes, freedom):
    scorer = score_values(np.arange(100.0), np.zeros((1, 100)))
    found = Resampled.of({"": scorer}, np.repeat(range(len(sizes)), sizes), 100, 0)
    assert found.freedom == pytest.approx(freedom, abs=0.05)


def test_sites_that_agree_by_chance_give_no_narrower_interval_than_people_do():
    y, guess = np.tile(np.random.default_rng(0).normal(size=(2, 30)), 2)
    scorers = {"model": score_values(y, guess[None]), "zero": score_values(y, np.zeros((1, 60)))}
    people, sites = (Resampled.of(scorers, np.arange(60) // size, 60, 0) for size in (1, 30))
    both, pair = replace(sites, by_person=people), [("model", "zero")]
    assert both.scores().equals(people.scores())
    assert both.differences(pair).equals(people.differences(pair))
