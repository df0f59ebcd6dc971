import warnings

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import neurosir as ns
from tests.estimators.studies import study

X, _, SCORE = study()


def named(images, y=SCORE, space=None, **more):
    """What a fit warns of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ns.SIRRegressor(space or ns.Grid((6, 6)), max_sweeps=10, n_chains=1, verbose=0, **more).fit(images, y)
    return [str(each.message).split(" lies")[0] for each in caught if " lies" in str(each.message)]


@pytest.mark.parametrize("count", [1, 15])
@pytest.mark.parametrize(("factor", "cause"), [(0, "is mostly 0"), (1000, "is far outside")])
def test_plainly_faulty_images_are_refused(factor, cause, count):
    images = 20 + X
    images[7 : 7 + count] *= factor
    with pytest.raises(ns.InputError, match=f"image of row 7.* {cause}"):
        named(images)


@pytest.mark.parametrize(("mean", "count"), [(1.5, 1), (20, 50)])
def test_blank_images_are_refused_among_noisy_ones_and_in_any_number(mean, count):
    images = mean + X
    images[:count] = 0
    with pytest.raises(ns.InputError, match=r"image of row 0.* is mostly 0"):
        named(images)


def test_a_person_who_could_decide_the_map_is_named():
    images, y = X.copy(), SCORE.copy()
    images[7, :6], y[9] = 30, y.mean() + 8 * y.std()
    assert named(images, y) == ["The image of row 7", "The outcome of row 9"]
    assert named(X) == []


@pytest.mark.parametrize(("mean", "shape"), [(10, 8), (10, 0.5), (0.5, 1)])
def test_a_mistyped_count_is_named_but_not_a_long_tail(mean, shape):
    y = np.random.default_rng(0).negative_binomial(shape, shape / (shape + mean), len(X))
    assert named(X, y, family="negative-binomial") == []
    y[9] = 100 * mean
    assert named(X, y, family="negative-binomial") == ["The outcome of row 9"]


def test_a_small_hole_is_named():
    images = 5 + X
    images[7, :2] = 0
    assert named(images) == ["The image of row 7"]


@pytest.mark.parametrize("kind", ["mask", "smoothed", "masked tissue"])
def test_lesion_maps_are_not_refused(kind):
    rng, (rows, columns) = np.random.default_rng(0), np.indices((16, 16))
    centres, radii = rng.normal(8, 3, (2, 90, 1, 1)), np.append(8, rng.lognormal(0.8, 0.4, 89))
    centres[:, 0] = 8
    lesions = 1.0 * (np.hypot(rows - centres[0], columns - centres[1]) < radii[:, None, None])
    tissue = rng.normal(0.5, 0.05, lesions.shape) * (1 - lesions)
    maps = {"mask": lesions, "smoothed": gaussian_filter(lesions, (0, 1, 1)), "masked tissue": tissue}[kind]
    found = named(maps.reshape(90, -1), space=ns.Grid((16, 16)))
    assert bool(found) == (kind == "masked tissue")  # there a lesion in a rare place is far out
