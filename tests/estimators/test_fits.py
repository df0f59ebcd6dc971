import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.special import ndtr
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

import neurosir as ns
from tests.estimators.studies import PATCH, SPACE, STAGES, classifier, labels, regressor, study

X, TABLE, SCORE = study()


def linear_predictor(model, X, table):
    effects = model.covariate_effects_.set_index("name")["mean"]
    covariates = effects["age"] * table["age"] + effects["sex[M]"] * (table["sex"] == "M")
    return model.intercept_ + X @ model.coef_ + covariates.to_numpy()


def test_coefficients_are_in_the_units_of_the_input():
    edges = np.c_[np.arange(35), np.arange(1, 36)]
    uneven = ns.Network(ns.Graph.from_edges(36, edges, areas=np.linspace(1, 5, 36)))
    for space, count in [(uneven, None), (uneven, 12), (SPACE, None)]:
        model = regressor(space, n_superpixels=count).fit(10 * X, 3 * SCORE, covariates=TABLE)
        np.testing.assert_allclose(model.predict(10 * X, TABLE), linear_predictor(model, 10 * X, TABLE), 1e-6)
        np.testing.assert_allclose(model.coef_, model.effect_ * space.areas)
    np.testing.assert_allclose(model.coef_, 0.3 * PATCH, atol=0.06)
    assert list(model.covariate_effects_["mean"]) == pytest.approx([0.3, 3], rel=0.3)


def test_a_classifiers_coefficients_give_its_latent_mean():
    model = classifier(("CN", "AD")).fit(X, labels(SCORE, ("CN", "AD")), covariates=TABLE)
    draws = np.hstack([x.predictor for x in model.posterior_.blocks(*model._new_people(X, TABLE))])
    np.testing.assert_allclose(draws.mean(axis=0), linear_predictor(model, X, TABLE), atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(X, TABLE)[:, 0], ndtr(draws).mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("family", ["probit", "logit"])
@pytest.mark.parametrize("levels", [("CN", "AD"), STAGES])
def test_the_order_of_levels_sets_the_sign(levels, family):
    y = labels(SCORE, levels)
    for order, sign in [(levels, 1), (levels[::-1], -1)]:
        model = classifier(order, family=family).fit(X, y)
        assert (sign * model.coef_[PATCH] > 0).all()
        assert (tuple(model.levels_), list(model.classes_)) == (order, sorted(levels))
        assert model.score(X, y) > 0.7


def test_levels_from_a_categorical_and_in_any_letter_case():
    y = labels(SCORE, STAGES)
    expected = classifier(STAGES).fit(X, y).coef_
    ordered = pd.Categorical(y, STAGES, ordered=True)
    for levels, outcome in [(None, pd.Series(ordered)), (None, ordered), (("cn", "mci", "ad"), list(y))]:
        np.testing.assert_array_equal(classifier(levels).fit(X, outcome).coef_, expected)


def test_a_users_own_numbering_cannot_flip_the_map_silently():
    model = classifier(("CN", "AD")).fit(X, labels(SCORE, (0, 1)))
    for name in ("coef_", "pip_", "partition_"):
        with pytest.raises(ns.InputError, match="direction of the effects is ambiguous"):
            getattr(model, name)
    stages = labels(SCORE, (0, 1, 2))
    for outcome in (stages, pd.Series(stages, name="stage")):
        with pytest.raises(ns.InputError, match="but the outcome holds 0, 1, 2"):
            classifier(STAGES).fit(X, outcome)
    with pytest.raises(ns.InputError, match="leave levels out"):
        make_pipeline(classifier(STAGES)).fit(X, stages)
    with pytest.raises(ns.InputError, match="Pass the labels themselves"):
        ns.validate(classifier(STAGES), X, stages)
    with pytest.raises(ns.InputError, match="Pass the labels themselves"):
        ns.validate(classifier(("CN", "AD")), X, labels(SCORE, (0, 1)))


def test_stages_keep_their_order_where_scikit_learn_numbers_them():
    y, model = labels(SCORE, STAGES), classifier(STAGES)
    expected = clone(model).fit(X, y).predict_proba(X)
    with pytest.warns(UserWarning, match="0, 1, 2 are read as AD, CN, MCI"):
        voters = VotingClassifier([("only", model)], voting="soft").fit(X, y)
    np.testing.assert_allclose(voters.predict_proba(X), expected)
    search = GridSearchCV(model, {"n_chains": [2]}, cv=2, n_jobs=2, error_score="raise")
    with parallel_config("threading"), pytest.warns(UserWarning, match="are read as"):
        held_out = cross_val_predict(search, X, y, cv=2, method="predict_proba")
    assert np.mean(np.unique(y)[held_out.argmax(axis=1)] == y) > 0.55


def test_controls_come_first_unless_an_order_is_given():
    y = labels(SCORE, ("CN", "AD"))
    expected = classifier(("CN", "AD")).fit(X, y).coef_
    for outcome in (y, pd.Series(y, dtype="category")):
        np.testing.assert_array_equal(classifier(None).fit(X, outcome).coef_, expected)
    assert list(classifier(None).fit(X, pd.Categorical(y, ordered=True)).levels_) == ["AD", "CN"]


@pytest.mark.parametrize("levels", [None, STAGES])
def test_one_seed_gives_one_result_whatever_the_jobs(levels):
    model, y = (classifier(levels), labels(SCORE, levels)) if levels else (regressor(), SCORE)
    maps = [model.set_params(**change).fit(X, y).coef_ for change in ({}, {"n_jobs": 2}, {"random_state": 1})]
    np.testing.assert_array_equal(maps[0], maps[1])
    assert not np.array_equal(maps[0], maps[2])


def test_a_prediction_does_not_depend_on_the_batch():
    model = classifier(STAGES, n_superpixels=12).fit(X, labels(SCORE, STAGES), covariates=TABLE)
    new, table, _ = study(600, seed=1)
    together = model.predict_proba(new, table)
    for rows in ([0], [599, 3], np.flatnonzero(table["sex"] == "M")):
        np.testing.assert_allclose(
            model.predict_proba(new[rows], table.iloc[rows]), together[rows], atol=1e-12
        )


def test_the_sum_of_a_demeaned_map_has_no_effect():
    model = regressor(n_superpixels=1, max_sweeps=200).fit(X - X.mean(axis=1, keepdims=True), SCORE)
    assert np.abs(model.coef_).max() < 1
    assert model.pip_.max() < 0.7


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_callers_data_is_never_changed(dtype):
    for model, y in [(regressor(n_superpixels=9), SCORE), (classifier(None), labels(SCORE, (0, 1, 2)))]:
        given = images, outcome, table = X.astype(dtype), y.copy(), TABLE.copy()
        images[:, 20] = np.nan
        before = copy.deepcopy(given)
        model.fit(images, outcome, covariates=table).predict(images, table)
        ns.validate(model, images, outcome, covariates=table, folds=2, repeats=1)
        np.testing.assert_equal(given[:2], before[:2])
        pd.testing.assert_frame_equal(table, before[2])


def spoiled(values, where, value):
    values = np.array(values, dtype=object if isinstance(value, str) else float)
    values[where] = value
    return values


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        (regressor(), {"X": spoiled(X, (4, 7), np.nan)}, "row 4 has NaN or inf at 1 of 36"),
        (regressor(), {"X": X[:, :30]}, "30.*36"),
        (regressor(), {"X": np.ones_like(X)}, "different between people"),
        (regressor(), {"y": SCORE[1:]}, "90 images, but the outcome has 89"),
        (regressor(), {"y": np.c_[SCORE, SCORE]}, r"one column.*\(90, 2\)"),
        (regressor(), {"y": spoiled(SCORE, 5, np.inf)}, "infinite for row 5"),
        (regressor(), {"y": spoiled(SCORE, 5, "high")}, "'high' for row 5"),
        (regressor(), {"y": np.ones(90)}, "is 1 for everyone"),
        (regressor(), {"y": pd.Series(SCORE)[::-1], "covariates": TABLE}, "another order"),
        (regressor(), {"X": pd.DataFrame(X), "covariates": TABLE[::-1]}, "another order"),
        (regressor(), {"covariates": TABLE.assign(days=365 * TABLE["age"])}, "days is collinear with age"),
        (regressor(), {"covariates": pd.DataFrame({"scan": range(90)}), "site": "scan"}, "Is it an ID"),
        (regressor(), {"covariates": TABLE, "site": "clinic"}, "'clinic' is not among the covariates"),
        (regressor(), {"X": ns.Cohort(X, TABLE, space=SPACE), "covariates": TABLE}, "covariates of its own"),
        (regressor(family="negative-binomial"), {}, "whole numbers from 0 up, but .* for row 0"),
        (regressor(family="negative-binomial"), {"X": ns.Cohort(X, ids=range(101, 191))}, " for 101, "),
        (regressor(family="probit"), {}, "gaussian or negative-binomial"),
        (regressor(prior="lasso"), {}, "prior must be one of"),
        (regressor(n_chains=0), {}, "n_chains must be"),
        (regressor(random_state="a"), {}, "random_state must be"),
        (regressor("lh.white"), {}, "space must be"),
        (classifier(None), {}, "looks continuous"),
        (classifier(None), {"y": labels(SCORE, STAGES)}, "order cannot be guessed"),
        (classifier(("CN", "AD")), {"y": labels(SCORE, STAGES)}, "holds AD, CN, MCI"),
        (classifier("CN,AD"), {"y": labels(SCORE, ("CN", "AD"))}, "levels must list"),
        (classifier({"CN", "AD"}), {"y": labels(SCORE, ("CN", "AD"))}, "levels must list"),
        (classifier(2), {"y": labels(SCORE, ("CN", "AD"))}, "levels must list"),
        (classifier(None), {"y": ["CN"] * 90}, "only one class"),
        (classifier(None), {"y": [*["CN"] * 89, np.nan]}, "missing.*row 89"),
        (classifier(None), {"y": [*["CN"] * 89, " "]}, "missing.*row 89"),
        (classifier(None), {"y": [*["CN"] * 89, "cn "]}, "spellings of one label"),
    ],
)
def test_bad_input_names_the_cause(model, change, message):
    with pytest.raises(ns.InputError, match=message):
        model.fit(**{"X": X, "y": SCORE} | change)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_bad_new_people_name_the_cause():
    model = regressor().fit(X, SCORE, covariates=TABLE)
    for images, table, message in [
        (X, None, "missing: age, sex"),
        (X[:, 1:], TABLE, "35 features"),
        (X, TABLE.assign(sex="X"), "has not seen: 'X'"),
        (spoiled(X, (2, 0), np.nan), TABLE, "row 2 has NaN"),
        (pd.DataFrame(X), TABLE[::-1], "another order"),
        (pd.DataFrame(X), dict(TABLE[::-1].items()), "another order"),
    ]:
        with pytest.raises(ns.InputError, match=message):
            model.predict(images, table)


@pytest.mark.parametrize("count", [None, 9])
def test_new_people_in_other_units_are_pointed_out(tmp_path, count):
    model = regressor(n_superpixels=count).fit(X[10:] + 2, SCORE[10:], covariates=TABLE[10:])
    model, new, table = ns.load(model.save(tmp_path / "model.nc")), X[:10] + 2, TABLE[:10]
    with warnings.catch_warnings(action="error"):
        model.predict(new, table)
    with pytest.warns(UserWarning, match="The image is far outside .* for row 3: "):
        model.predict(new * np.where(np.arange(10) == 3, 10, 1)[:, None], table)
    with pytest.warns(UserWarning, match="age is far outside"):
        model.predict(new, table.assign(age=12 * table["age"]))


@pytest.mark.parametrize("count", [None, 9])
def test_a_partly_failed_image_of_one_new_person_is_pointed_out(tmp_path, count):
    model = regressor(n_superpixels=count).fit(X[1:] + 6, SCORE[1:])
    model, new = ns.load(model.save(tmp_path / "model.nc")), X[:1] + 6
    labels = model.posterior_.superpixels.labels
    with pytest.warns(UserWarning, match="The image is 0 where .* for row 0: up to"):
        model.predict(new * (labels != labels[0]))
    push = model.coef_ / (model.coef_ @ model.coef_) * np.std(X @ model.coef_)
    with pytest.warns(UserWarning, match="part of the prediction is far outside .* for row 0: up to 6 "):
        model.predict(X.mean(axis=0)[None] + 6 + 6 * push)


def test_holes_that_the_training_images_have_too_pass():
    tissue = (X + 6) * (np.random.default_rng(0).random(X.shape) > 0.05)
    model = regressor().fit(tissue, SCORE)
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(model.predict(tissue)).all()


def test_a_covariate_of_two_numbers_in_another_coding_is_pointed_out(tmp_path):
    male = pd.DataFrame({"male": np.arange(90) % 2})
    model = ns.load(regressor().fit(X, SCORE, covariates=male).save(tmp_path / "model.nc"))
    with warnings.catch_warnings(action="error"):
        model.predict(X[:3], pd.DataFrame({"male": [0, 0.5, 1]}))
    with pytest.warns(UserWarning, match="male lies outside its two values in training, 0 and 1, for row 1:"):
        model.predict(X[:2], male[:2] + 1)


def test_a_dataframe_of_images_must_keep_its_columns_in_order(tmp_path):
    frame = pd.DataFrame(X).add_prefix("v")
    model, mixed = (
        ns.load(regressor().fit(frame, SCORE).save(tmp_path / "model.nc")),
        frame.sort_index(axis=1),
    )
    for images in (mixed, ns.Cohort(mixed)):
        with pytest.raises(
            ns.InputError, match="Column 2 of X is 'v10', where the model was fitted with 'v2'"
        ):
            model.predict(images)
    np.testing.assert_allclose(model.predict(mixed[model.feature_names_in_]), model.predict(X))
    assert not hasattr(model.fit(X, SCORE), "feature_names_in_")


def test_a_score_checks_the_order_of_the_outcome():
    for model, y in [
        (regressor(), pd.Series(SCORE)),
        (classifier((False, True)), pd.Series(SCORE.mean() < SCORE)),
    ]:
        with pytest.raises(ns.InputError, match="another order"):
            model.fit(X, y).score(pd.DataFrame(X), y[::-1])


def test_an_outcome_is_checked_against_a_cohorts_labels():
    named = pd.Series(SCORE, [f"sub-{i}" for i in range(90)])
    numbered = pd.Series(SCORE, range(101, 191))
    for cohort, y, message in [
        (ns.Cohort(X, ids=named.index)[:89], named[1:], "row 0 is sub-1 in the outcome and sub-0 in"),
        (ns.Cohort(X, ids=numbered.index), numbered[::-1], "another order"),
        (ns.Cohort(pd.DataFrame(X, named.index)), named[::-1], "another order"),
    ]:
        with pytest.raises(ns.InputError, match=message):
            regressor().fit(cohort, y)
    regressor().fit(ns.Cohort(X[::-1], TABLE[::-1], outcome=SCORE[::-1]))


def test_score_matches_labels_as_a_table_does_and_needs_a_known_one():
    ill = np.median(SCORE) < SCORE
    model = classifier(None).fit(X, ill.astype(str))
    assert model.score(X, ill) == model.score(X, ill.astype(str)) > 0.7
    assert model.score(X[:1], ill[:1]) in (0, 1)
    assert classifier(None).fit(X, ill).score(X, ill.astype(int)) == model.score(X, ill)
    assert model.score(X, ["AD", *model.predict(X)[1:]]) == pytest.approx(89 / 90)
    with pytest.raises(ns.InputError, match="one of False, True, but is 'AD' for row 0"):
        model.score(X, ["AD"] * 90)


@pytest.mark.parametrize("seed", range(3))
def test_many_covariates_do_not_inflate_a_small_study_of_diagnoses(seed):
    rng = np.random.default_rng(seed)
    images, covariates = rng.normal(size=(60, 100)), rng.normal(size=(60, 8))
    y = rng.normal(0.5 * covariates[:, 0]) > 0
    model = ns.SIRClassifier(ns.Grid((10, 10)), max_sweeps=500, random_state=0, verbose=0)
    rows = model.fit(images, y, covariates).covariate_effects_
    alone = LogisticRegression(alpha=0).fit(covariates[:, :1], y).coef_.item() / 1.6  # as a probit slope
    assert rows["low"][0] < alone < rows["high"][0] < 2 + alone
    assert model.regions().empty


def small_diagnoses(confounder, covariates, rng):
    """A fit where the whole image goes with the confounder, and has no effect of its own."""
    images = rng.normal(size=(len(confounder), 36)) - 0.3 * confounder[:, None] / confounder.std()
    model = ns.SIRClassifier(ns.Grid((6, 6)), max_sweeps=500, n_chains=2, random_state=0, verbose=0)
    model.fit(images, rng.normal(confounder) > 0.5, np.column_stack(covariates))
    assert model.regions().empty
    return model.covariate_effects_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_diagnosis_is_adjusted_for_age_and_its_square():
    z, *others = (rng := np.random.default_rng(0)).normal(size=(5, 200))
    rows = small_diagnoses((z + z**2 - 1) / 2, [70 + 8 * z, (70 + 8 * z) ** 2, *others], rng)
    assert 0.15 < 64 * rows["low"][1] < 0.5 < 64 * rows["high"][1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_idle_covariates_do_not_shrink_a_strong_one():
    covariates = (rng := np.random.default_rng(0)).normal(size=(8, 60))
    rows = small_diagnoses(2.5 * covariates[0], covariates, rng)
    assert rows["low"][0] < 2.5 < rows["high"][0]
