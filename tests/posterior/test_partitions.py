import itertools

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import neurosir as ns
from neurosir.posterior import partitions


def all_partitions(size):
    for labels in itertools.product(*(range(k + 1) for k in range(size))):
        if all(labels[k] <= max(labels[:k]) + 1 for k in range(1, size)):
            yield np.array(labels)


def test_distances_are_the_vi_of_the_elements_in_bits():
    rng = np.random.default_rng(0)
    draws, centre, weights = rng.integers(-1, 3, (5, 12)), rng.integers(0, 3, 12), rng.integers(1, 9, 12)
    for draw, found in zip(draws, partitions.distances(centre, draws, weights), strict=True):
        a, b = np.repeat(centre, weights), np.repeat(draw + 1, weights)
        nats = entropy(np.bincount(a)) + entropy(np.bincount(b)) - 2 * mutual_info_score(a, b)
        assert found == pytest.approx(nats / np.log(2))


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_optimum_of_all_partitions(seed):
    rng = np.random.default_rng(seed)
    draws = np.where(rng.random((12, 6)) < 0.35, rng.integers(0, 4, (12, 6)), rng.integers(0, 3, 6))
    weights = rng.integers(1, 6, 6)
    least = min(partitions.distances(labels, draws, weights).mean() for labels in all_partitions(6))
    found = partitions.minimum_vi(draws, weights)
    assert partitions.distances(found, draws, weights).mean() == pytest.approx(least)


def test_the_search_finds_a_partition_that_was_never_drawn():
    rng = np.random.default_rng(0)
    truth = np.repeat([-1, 0, 1, 2], [100, 50, 30, 20])
    draws = np.where(rng.random((300, 200)) < 0.15, rng.integers(-1, 6, (300, 200)), truth)
    assert not (draws == truth).all(axis=1).any()
    np.testing.assert_array_equal(partitions.minimum_vi(draws, np.ones(200, int)), truth + 1)


def test_null_and_left_out_elements_share_label_zero(with_draws):
    labels = np.tile([7, -1, 2, -1], (10, 1))
    model = with_draws(ns.Grid(8), np.ones((10, 4)), [0, 1, 2, 2, 2, -1, 3, 3], labels=labels)
    assert model.partition_.tolist() == [2, 0, 1, 1, 1, 0, 0, 0]


def test_regions_that_are_each_probably_null_share_label_zero():
    draws = np.repeat([[-1, -1], [0, -1], [-1, 0]], [2, 4, 4], axis=0)
    assert partitions.minimum_vi(draws, np.array([5, 5])).tolist() == [0, 0]


def test_without_a_null_label_no_cluster_is_called_null(with_draws):
    effect = np.random.default_rng(0).normal(size=(50, 2))[:, [0, 1, 1]]
    assert with_draws(ns.Grid(3), effect, labels=np.tile([0, 1, 1], (50, 1))).partition_.tolist() == [2, 1, 1]


def test_a_prior_without_labels_is_partitioned_by_sign(with_draws):
    effect = np.tile([1.0, 2, 0, -1], (5, 1))
    assert with_draws(ns.Grid(4), effect).partition_.tolist() == [1, 1, 0, 2]


def test_the_credible_ball_and_its_bounds(with_draws):
    kinds = [[0, 0, 1, 1], [0, 0, 0, 0], [0, 0, 1, 2], [0, 1, 0, 1]]
    model = with_draws(ns.Grid(4), np.ones((100, 4)), labels=np.repeat(kinds, [80, 8, 8, 4], axis=0))
    ball = model.credible_ball(0.95)
    assert (ball.radius, ball.expected_distance) == pytest.approx((1, 0.08 + 0.04 + 0.08))
    assert ball.farthest.tolist() == ball.coarsest.tolist() == [1, 1, 1, 1]
    assert ball.finest.tolist() == [1, 1, 2, 3]
    assert model.credible_ball(0.5).radius == 0


def test_similarity_is_the_share_of_draws_together():
    draws = np.random.default_rng(0).integers(-1, 3, (40, 9))
    together = (draws[:, :, None] == draws[:, None]).mean(axis=0)
    np.testing.assert_allclose(partitions.similarity_matrix(draws), together, rtol=1e-6)
    with pytest.raises(ns.InputError, match="at most 5,000 superpixels"):
        partitions.similarity_matrix(np.zeros((2, 5001), int))
