import numpy as np
import pytest

import neurosir as ns
from neurosir.cohort import as_images, images
from neurosir.posterior import association_map


def textbook_t(X, y, covariates):
    design = np.column_stack([y, np.ones(len(y)), covariates])
    slopes, squares, *_ = np.linalg.lstsq(design, X - X.mean(axis=0), rcond=None)
    variances = squares / (len(y) - design.shape[1]) * np.linalg.inv(design.T @ design)[0, 0]
    return slopes[0] / np.sqrt(variances)


def test_batches_give_the_textbook_statistic(study, monkeypatch):
    monkeypatch.setattr(images, "BATCH_BYTES", 2000)
    X, y = study.X + 1e7, study.outcomes["score"]
    sites = np.eye(3)[np.arange(83) % 3]
    covariates = np.column_stack([study.covariates["age"], sites])
    found = association_map(as_images(X, study.space), y, covariates)
    np.testing.assert_allclose(found, textbook_t(X, y, covariates[:, :-1]), rtol=1e-6)


def test_elements_without_data_are_nan(study):
    X = study.X.copy()
    X[:, 1], X[:, 2], X[:, 3] = np.nan, 0.1, 2 * study.covariates["age"]
    space = ns.Grid(30, included=np.arange(30) > 0)
    found = association_map(as_images(X, space), study.outcomes["score"], study.covariates["age"])
    assert np.isnan(found).tolist() == [True] * 4 + [False] * 26


def test_a_model_codes_its_levels_in_their_order(models, study):
    y = study.outcomes["stage"]
    codes = (y != "CN") * 1.0 + (y == "AD")
    covariates = np.column_stack([study.covariates["age"], study.covariates["sex"] == "M"])
    found = models["stage"].association_map(study.X, y, study.covariates)
    np.testing.assert_allclose(found, textbook_t(study.X, codes, covariates))


def test_an_outcome_that_is_a_covariate_is_refused(study):
    age = study.covariates["age"]
    with pytest.raises(ns.InputError, match="does not vary"):
        association_map(as_images(study.X, study.space), age, 2 * age)
