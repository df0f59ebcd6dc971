import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.segmentation import (
    normalised_probabilistic_rand_index,
    probabilistic_adjusted_rand_index,
    probabilistic_rand_index,
)


def test_the_index_is_the_mean_probability_of_each_pair():
    rng = np.random.default_rng(0)
    truths, labels = rng.integers(3, size=(4, 30)), rng.integers(4, size=30)
    first, second = np.triu_indices(30, 1)
    together = (truths[:, first] == truths[:, second]).mean(axis=0)
    expected = np.where(labels[first] == labels[second], together, 1 - together).mean()
    assert probabilistic_rand_index(truths, labels) == pytest.approx(expected)


def test_the_adjusted_index_is_one_for_the_truth_and_zero_for_noise():
    truth, noise = np.random.default_rng(0).integers(3, size=(2, 40, 50))
    assert probabilistic_adjusted_rand_index(truth, 2 - truth) == 1
    assert probabilistic_adjusted_rand_index([truth, truth], noise) == pytest.approx(0, abs=0.01)


def test_the_normalised_index_is_zero_for_a_borrowed_segmentation():
    truth, other = [0, 0, 1, 1], [0, 1, 1, 1]
    assert normalised_probabilistic_rand_index(truth, other, [other]) == 0
    assert normalised_probabilistic_rand_index(truth, truth, [truth, other]) == 1
    with pytest.raises(InputError, match="stack"):
        normalised_probabilistic_rand_index(truth, truth, other)


def test_unlabelled_elements_do_not_count():
    assert probabilistic_rand_index([0, 0, 1, 1, -1], [5, -1, 2, 2, 5]) == 1


@pytest.mark.parametrize("labels", [[0, 1], [0.5, 1, 1], [np.nan, 1, 1], ["a", "b", "c"], [-1, -1, 0]])
def test_bad_labels_are_refused(labels):
    with pytest.raises(InputError):
        probabilistic_rand_index([0, 1, 1], labels)
