import numpy as np
import pytest
from arviz_stats import loo, summary
from scipy import stats

import neurosir as ns
from neurosir.posterior import draws


def predictor(model, study):
    return np.hstack(
        [x.predictor for x in model.posterior_.blocks(*model._new_people(study.X, study.covariates))]
    )


def test_score_limits_are_quantiles_of_the_mixture(models, study):
    model = models["score"]
    limits = model.predict_interval(study.X, study.covariates, 0.9)
    mixture = stats.norm(predictor(model, study), model.posterior_.pooled["sigma"][:, None])
    for limit, level in zip(limits.T, [0.05, 0.95], strict=True):
        np.testing.assert_allclose(mixture.cdf(limit).mean(axis=0), level, atol=1e-9)


def test_count_limits_are_quantiles_of_the_mixture(models, study):
    model = models["count"]
    limits = model.predict_interval(study.X, study.covariates, 0.9)
    shape = model.posterior_.pooled["shape"][:, None]
    mixture = stats.nbinom(shape, shape / (shape + np.exp(predictor(model, study))))
    for limit, level in zip(limits.T, [0.05, 0.95], strict=True):
        assert (mixture.cdf(limit).mean(axis=0) >= level).all()
        assert (mixture.cdf(limit - 1).mean(axis=0) < level).all()


def test_count_limits_survive_an_absurd_image(models, study):
    limits = models["count"].predict_interval(study.X[:2] * [[1e3], [-1e3]], study.covariates[:2])
    assert np.isfinite(limits).all() and (limits[:, 0] <= limits[:, 1]).all()


@pytest.mark.parametrize("kind", ["score", "count"])
def test_an_interval_ignores_the_rest_of_the_batch(models, study, kind, monkeypatch):
    model = models[kind]
    alone = model.predict_interval(study.X[[50]], study.covariates.iloc[[50]])
    monkeypatch.setattr(draws, "PEOPLE_AT_ONCE", 16)
    np.testing.assert_allclose(model.predict_interval(study.X, study.covariates)[[50]], alone, rtol=1e-10)


def test_sampled_labels_follow_the_predicted_probabilities(models, study):
    model, people = models["stage"], (study.X[:8], study.covariates[:8])
    drawn = model.sample_predictions(*people, n_draws=4000)
    shares = (drawn[..., None] == model.classes_).mean(axis=0)
    np.testing.assert_allclose(shares, model.predict_proba(*people), atol=0.03)
    np.testing.assert_array_equal(drawn, model.sample_predictions(*people, n_draws=4000))
    assert (drawn != model.sample_predictions(*people, n_draws=4000, random_state=1)).any()


@pytest.mark.parametrize("kind", ["score", "count", "stage"])
def test_a_right_model_passes_its_checks(models, study, kind):
    table = models[kind].predictive_check(study.X, study.outcomes[kind], study.covariates)
    assert table["tail_probability"].between(0.01, 0.99).all()


def test_a_check_reports_the_observed_statistics_and_an_outlier(models, study, monkeypatch):
    monkeypatch.setattr(draws, "PEOPLE_AT_ONCE", 16)
    y = study.outcomes["score"] + 30 * (np.arange(83) == 40)
    table = models["score"].predictive_check(study.X, y, study.covariates).set_index("statistic")
    np.testing.assert_allclose(table["observed"][:5], [y.mean(), y.std(), stats.skew(y), y.min(), y.max()])
    assert (table["tail_probability"][["skewness", "maximum", "log loss"]] == 0).all()


def test_outcomes_that_the_model_cannot_have_are_named(models, study):
    stages = study.outcomes["stage"].copy()
    stages[4] = "FTD"
    with pytest.raises(ns.InputError, match="'FTD' for row 4"):
        models["stage"].predictive_check(study.X, stages, study.covariates)
    with pytest.raises(ns.InputError, match="whole numbers"):
        models["count"].predictive_check(study.X, study.outcomes["score"], study.covariates)
    with pytest.raises(ns.InputError, match="predict_proba"):
        models["stage"].predict_interval(study.X, study.covariates)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("kind", ["score", "count", "stage"])
def test_arviz_summarises_the_tree_and_computes_loo(models, study, kind):
    model = models[kind]
    tree = model.to_datatree(study.X, study.outcomes[kind], study.covariates)
    table = summary(tree, var_names=["covariates"], round_to="none")
    assert list(table.index) == ["covariates[age]", "covariates[sex[M]]"]
    np.testing.assert_allclose(table["mean"], model.covariate_effects_["mean"], rtol=1e-6)
    assert tree.posterior_predictive["y"].dims == ("chain", "draw", "person")
    in_sample = float(np.log(np.exp(tree.log_likelihood["y"]).mean(["chain", "draw"])).sum())
    assert in_sample - 30 < loo(tree).elpd < in_sample


def test_changing_the_tree_leaves_the_model_alone(models):
    models["score"].to_datatree().posterior["effect"].values[:] = 0
    assert models["score"].posterior_.draws["effect"].any()
