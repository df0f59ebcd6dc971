import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import metrics


def test_partitions_are_compared_whatever_their_labels_and_in_bits():
    assert metrics.adjusted_rand_index([0, 0, 1, 1], [7, 7, 3, 3]) == 1
    assert metrics.variation_of_information([0, 0, 1, 1], [7, 7, 3, 3]) == pytest.approx(0)
    assert metrics.variation_of_information([0, 0, 1, 1], [0, 1, 0, 1]) == pytest.approx(2)
    assert metrics.variation_of_information(np.zeros(8, dtype=int), np.arange(8)) == pytest.approx(3)


def test_regression_scores():
    assert metrics.mean_squared_error([1, 2], [2, 5]) == 5
    assert metrics.coverage([0, 1, 5], [[0, 0], [0, 2], [0, 2]]) == pytest.approx(2 / 3)
    expected = np.log(2 * np.pi) + np.log(4) + 10 / 8
    assert metrics.negative_log_likelihood([1, 2], [2, 5], 2) == pytest.approx(expected)


def test_classification_calls_class_1_from_a_half():
    scores = metrics.classification([1, 1, 1, 0, 0], [0.5, 0.9, 0.2, 0.5, 0.1])
    assert scores == pytest.approx((2 / 3, 1 / 2, 3 / 5, -np.log(0.5 * 0.9 * 0.2 * 0.5 * 0.9)))


def test_relative_errors_are_1_for_zeros_and_undefined_without_an_effect():
    truth, images = np.array([1.0, 0, -2]), 9 + np.random.default_rng(0).standard_normal((20, 3))
    for factor, error in ((0, 1), (0.5, 0.25), (1, 0)):
        assert metrics.relative_map_error(truth, factor * truth) == pytest.approx(error)
        assert metrics.relative_prediction_error(truth, factor * truth, images) == pytest.approx(error)
    assert np.isnan(metrics.relative_map_error(0 * truth, truth))
    assert metrics.relative_map_error([1, 3], [0, 3], areas=[1, 3]) == pytest.approx(1 / 4)
    assert metrics.best_scale(truth, 4 * truth, images) == pytest.approx(0.25)
    assert metrics.best_scale(truth, -truth, images) == 0


def test_a_wrong_sign_and_a_true_zero_are_false_discoveries():
    truth, coef = [1, 1, 0, -1, -1], [2, -2, 2, -2, -2]
    assert metrics.discoveries(truth, coef, [0.95, 1, 1, 1, 0.9]) == (0.5, 0.5)
    assert metrics.discoveries(truth, coef, [0.5] * 5) == (0, 0)


@pytest.mark.parametrize("estimate", [[[1], [2]], [1], [1, np.nan]])
def test_shapes_that_would_broadcast_and_nan_are_refused(estimate):
    with pytest.raises(InputError, match="metric"):
        metrics.relative_map_error([1, 2], estimate)
