import tracemalloc

import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import study
from neurosir.spaces import Grid, survey


def test_moments_are_accurate_under_a_huge_offset():
    images = 1e9 + np.random.default_rng(0).standard_normal((50, 20))
    found = survey(Grid(20), [images[:1], images[1:1], images[1:30], images[30:]], features=False)
    assert (found.count, found.features) == (50, None)
    np.testing.assert_allclose(found.mean, images.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(found.variance, (images - 1e9).var(axis=0), rtol=1e-6)


def test_constant_and_missing_elements_are_left_out_but_a_single_zero_is_not():
    images = np.random.default_rng(0).standard_normal((9, 6))
    images[:, 1], images[:, 2], images[7, 3], images[0, 4] = 0.1, np.nan, np.inf, 0
    before = images.copy()
    found = survey(Grid(6, included=np.arange(6) > 0), np.array_split(images, 3), features=True)
    assert found.included.tolist() == [False] * 4 + [True] * 2
    assert not found.features[:4].any()
    assert np.isnan(found.mean).tolist() == [False, False, True, True, False, False]
    np.testing.assert_array_equal(images, before)


def test_features_reproduce_the_correlations_of_low_rank_images():
    rng = np.random.default_rng(0)
    images = 5 + rng.standard_normal((40, 4)) @ rng.standard_normal((4, 60))
    features = survey(Grid(60), np.array_split(images, 3), features=True).features
    np.testing.assert_allclose(features @ features.T, np.corrcoef(images.T), atol=1e-8)


def test_features_come_close_to_the_exact_principal_components():
    data = study(Grid((30, 30)), 150, n_test=0, random_state=0)
    features = survey(data.space, [data.X], features=True).features
    best = np.linalg.eigvalsh(np.corrcoef(data.X.T))[-features.shape[1] :].sum()
    assert 0.7 * best < np.sum(features**2) <= best


def test_memory_does_not_grow_with_the_cohort():
    block, peaks = np.random.default_rng(0).standard_normal((20, 2000)), []
    for repeats in (3, 30):
        tracemalloc.start()
        survey(Grid(2000), (block for _ in range(repeats)), features=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("batches", "message"), [([], "got 0"), ([np.ones((1, 4))], "got 1"), ([np.ones((3, 5))], "4 elements")]
)
def test_bad_batches_are_refused(batches, message):
    with pytest.raises(InputError, match=message):
        survey(Grid(4), batches, features=False)
