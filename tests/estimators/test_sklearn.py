import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import estimator_checks

import neurosir as ns
from tests.estimators.studies import SPACE, STAGES, classifier, labels, regressor, study

FOLDS = StratifiedKFold(3)
EXCEPTIONS = {
    "SIRClassifier": {
        "check_classifiers_classes": "three text labels need their order given, and it is never guessed",
        "check_classifiers_train": "its three classes have no order, which an ordinal model assumes",
    }
}


@pytest.mark.filterwarnings("ignore:No space was given")
@estimator_checks.parametrize_with_checks(
    [kind(max_sweeps=20, n_chains=1, verbose=0) for kind in (ns.SIRRegressor, ns.SIRClassifier)],
    expected_failed_checks=lambda model: EXCEPTIONS.get(type(model).__name__, {}),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:No space was given")
@pytest.mark.parametrize("check", EXCEPTIONS["SIRClassifier"])
def test_the_exceptions_pass_with_two_classes(check):
    getattr(estimator_checks, check)("SIRClassifier", TwoClasses(max_sweeps=20, n_chains=1, verbose=0))


class TwoClasses(ns.SIRClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@pytest.fixture(scope="module", params=[("CN", "AD"), STAGES], ids="-".join)
def case(request):
    """A cohort with text labels, and its out-of-fold probabilities from plain arrays and numbered levels."""
    levels, (X, table, score) = request.param, study()
    y, codes = labels(score, levels), labels(score, range(len(levels)))
    expected = np.empty((len(y), len(levels)))
    for train, test in FOLDS.split(X, y):
        model = classifier(None).fit(X[train], codes[train], covariates=table.iloc[train])
        expected[test] = model.predict_proba(X[test], covariates=table.iloc[test])
    assert np.mean(expected.argmax(axis=1) == codes) > 0.7
    cohort = ns.Cohort(X, table, space=SPACE, ids=[f"sub-{i}" for i in range(len(y))])
    return classifier(levels, space=None), cohort, y, codes, expected


def by_fold(metric, y, values):
    return [metric(y[test], values[test]) for _, test in FOLDS.split(values, y)]


def test_scores_with_text_labels(case):
    model, cohort, y, codes, expected = case
    binary = expected.shape[1] == 2
    scoring = {"accuracy": "accuracy", "loss": "neg_log_loss", "auc": "roc_auc" if binary else "roc_auc_ovr"}
    found = cross_validate(model, cohort, y, cv=FOLDS, scoring=scoring, error_score="raise")
    accuracy = by_fold(metrics.accuracy_score, codes, expected.argmax(axis=1))
    areas = [
        by_fold(lambda y, p, k=k: metrics.roc_auc_score(y == k, p[:, k]), codes, expected) for k in set(codes)
    ]
    np.testing.assert_allclose(found["test_accuracy"], accuracy)
    np.testing.assert_allclose(-found["test_loss"], by_fold(metrics.log_loss, codes, expected), rtol=1e-6)
    np.testing.assert_allclose(found["test_auc"], np.mean(areas, axis=0))
    np.testing.assert_allclose(cross_val_score(model, cohort, y, cv=3), accuracy)


@pytest.mark.filterwarnings("ignore:The outcome.s 0, 1, 2 are read as")
def test_predictions_with_text_labels(case):
    model, cohort, y, _, expected = case
    found = cross_val_predict(model, cohort, y, cv=FOLDS)
    assert list(found) == list(np.take(model.levels, expected.argmax(axis=1)))
    found = cross_val_predict(model, cohort, y, cv=FOLDS, method="predict_proba")
    np.testing.assert_allclose(found, expected[:, np.argsort(model.levels)], atol=1e-6)


def test_grid_search_with_text_labels(case):
    model, cohort, y, codes, expected = case
    search = GridSearchCV(model, {"n_superpixels": [1, None]}, cv=FOLDS, scoring="neg_log_loss").fit(
        cohort, y
    )
    assert search.best_params_ == {"n_superpixels": None}
    assert -search.best_score_ == pytest.approx(np.mean(by_fold(metrics.log_loss, codes, expected)), rel=1e-6)
    assert tuple(search.best_estimator_.levels_) == model.levels


def test_a_pipeline_passes_a_cohort_through(case):
    model, cohort, y, codes, expected = case
    found = cross_val_score(
        make_pipeline(FunctionTransformer(), model), cohort, y, cv=FOLDS, scoring="neg_log_loss"
    )
    np.testing.assert_allclose(-found, by_fold(metrics.log_loss, codes, expected), rtol=1e-6)


def test_a_pipeline_transforms_arrays():
    X, table, score = study()
    pipeline = make_pipeline(StandardScaler(), regressor()).fit(X, score, sirregressor__covariates=table)
    scaled = StandardScaler().fit_transform(X)
    expected = clone(pipeline[-1]).fit(scaled, score, covariates=table).predict(scaled, table)
    np.testing.assert_array_equal(pipeline.predict(X, covariates=table), expected)


def test_a_cohort_supplies_its_own_outcome():
    simulated = ns.simulate.study(ns.Grid((4, 4)), 40, random_state=0)
    cohort = ns.Cohort(simulated.X, space=simulated.space, outcome=simulated.y)
    model = ns.SIRRegressor(random_state=0, verbose=0)
    np.testing.assert_array_equal(model.fit(cohort).coef_, model.fit(cohort, simulated.y).coef_)
