import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from neurosir.cohort import Cohort, CovariateEncoder
from neurosir.errors import InputError

X = np.arange(16.0).reshape(8, 2)
COVARIATES = pd.DataFrame({"hand": list("RRRRRRRL"), "smoker": [1] + [0] * 7, "age": X[:, 0] ** 2})


class Echo(BaseEstimator):
    def fit(self, X, y):
        self.encoder_ = CovariateEncoder.fit(X.covariates, len(X))
        return self

    def predict(self, X):
        assert np.isfinite(self.encoder_.transform(X.covariates, len(X))).all()
        return np.asarray(X.images)[:, 0] ** 2 - X.covariates["age"].to_numpy()


def test_folds_keep_rows_together_and_survive_losing_a_rare_value():
    predicted = cross_val_predict(Echo(), Cohort(X, COVARIATES), np.arange(8), cv=LeaveOneOut())
    np.testing.assert_array_equal(predicted, np.zeros(8))


def test_row_indexing():
    cohort = Cohort(X, COVARIATES, ids=list("abcdefgh"), outcome=np.arange(8))
    for rows in ([6, 7], slice(6, None), np.arange(8) > 5, pd.Series(np.arange(8) > 5)):
        subset = cohort[rows]
        assert (subset.ids, subset.outcome.tolist(), subset.shape) == (["g", "h"], [6, 7], (2, 2))
        assert subset.table["hand"].tolist() == ["R", "L"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": list("abcdefga")}, "several rows: a"),
        ({"ids": list("abc")}, "3 IDs"),
        ({"covariates": COVARIATES[:3]}, "3 rows"),
        ({"covariates": COVARIATES, "site": "centre"}, "'centre'"),
        ({"covariates": COVARIATES.set_axis(list("hgfedcba")), "ids": list("abcdefgh")}, "another order"),
    ],
)
def test_parts_that_do_not_match_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Cohort(X, **options)


def labelled(index, name=None):
    return pd.Series(np.arange(8.0), pd.Index(index, name=name), name="score")


@pytest.mark.parametrize(
    "options",
    [
        {"ids": range(101, 109), "outcome": labelled(range(108, 100, -1))},
        {"ids": range(101, 109), "outcome": labelled(range(102, 110), "RID")},
        {"ids": list("abcdefgh"), "covariates": labelled(list("bcdefghi"))},
        {"ids": list("abcdefgh"), "images": pd.DataFrame(X, list("bacdefgh"))},
        {"images": pd.DataFrame(X, list("abcdefgh")), "outcome": labelled(list("bacdefgh"))},
        {"covariates": labelled(list("abcdefgh")), "outcome": labelled(list("bacdefgh"))},
    ],
)
def test_labels_that_show_a_mismatch_are_refused(options):
    with pytest.raises(InputError, match="another order"):
        Cohort(**{"images": X} | options)


@pytest.mark.parametrize("ids", [range(1, 9), range(7, -1, -1)])
@pytest.mark.parametrize(
    "rows", [labelled(range(8)), labelled(range(0, 16, 2)), labelled(range(2, 10), "line")]
)
def test_row_numbers_are_not_taken_for_ids(ids, rows):
    cohort = Cohort(pd.DataFrame(X), rows, ids=ids, outcome=rows)
    assert cohort.outcome.tolist() == rows.tolist()


@pytest.mark.parametrize("dtype", [float, np.int16])
def test_masked_values_are_missing(dtype):
    values = np.ma.masked_equal(np.arange(6, dtype=dtype).reshape(2, 3), 4)
    for images in (values, list(values)):
        np.testing.assert_array_equal(Cohort(images), [[0, 1, 2], [3, np.nan, 5]])


def test_nullable_images_and_an_outcome_in_a_frame():
    images = pd.DataFrame({"a": [1, 2], "b": [None, None]}, dtype="Float64")
    cohort = Cohort(images, outcome=pd.DataFrame({"y": [3, 4]}))
    np.testing.assert_array_equal(cohort, [[1, np.nan], [2, np.nan]])
    assert cohort.outcome.to_dict() == {0: 3, 1: 4}
