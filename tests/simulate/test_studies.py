import nibabel as nib
import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import Population, hippocampus, study
from neurosir.spaces import Graph, Grid, Joined, Network, Volume
from tests.spaces.checks import all_connected

SPACES = {
    "line": lambda: Grid(80),
    "holed tube": lambda: Grid((12, 15), wrap=0, included=np.arange(180) > 20),
    "volume": lambda: Volume(nib.Nifti1Image(np.ones((6, 6, 6), dtype=np.uint8), np.diag([2, 2, 3, 1]))),
    "sides": lambda: Joined({hemi: hippocampus(hemi, (14, 9)) for hemi in "LR"}),
    "no edges": lambda: Network(Graph.from_edges(20, [])),
    "one cell": lambda: Grid(1),
}


@pytest.mark.parametrize("effect", ["blobs", "smooth", "dense"])
@pytest.mark.parametrize("name", SPACES)
def test_the_image_explains_the_stated_share_on_any_space(name, effect):
    data = study(SPACES[name](), 2000, n_test=3, effect=effect, r2=0.6, random_state=0)
    signal = data.X @ data.coef
    assert signal.var() == pytest.approx(1.5, rel=0.12)
    assert (data.y - signal).std() == pytest.approx(data.noise, rel=0.06)
    assert data.X_test.shape == (3, data.space.size)
    assert not data.coef[~data.space.included].any()


def test_blobs_are_connected_and_flat_per_unit_area():
    space = hippocampus("L")
    truth = Population(space, random_state=1)
    assert all_connected(space.graph, truth.partition - 1)
    effect = truth.coef / space.areas
    np.testing.assert_allclose(effect / effect.max(), np.array([0, 1, -1, 0.6])[truth.partition])


def test_images_are_smooth_anatomy_plus_noise():
    images = study(Grid((40, 40)), 300, n_test=0, random_state=0).X.reshape(-1, 40, 40)
    lagged = [np.mean(images[:, lag:] * images[:, : 40 - lag]) for lag in (0, 1, 4, 30)]
    np.testing.assert_allclose(lagged, [1.16, 0.92, 0.5, 0], atol=0.1)


@pytest.mark.parametrize(("outcome", "classes"), [("binary", 2), ("ordinal", 3)])
def test_classes_are_equally_common_and_rise_with_the_signal(outcome, classes):
    data = study(Grid((8, 8)), 3000, n_test=0, outcome=outcome, random_state=0)
    np.testing.assert_allclose(np.bincount(data.y) / 3000, np.full(classes, 1 / classes), atol=0.03)
    assert np.corrcoef(data.y, data.X @ data.coef)[0, 1] > 0.6


def test_counts_are_negative_binomial_round_the_true_mean():
    data = study(Grid((8, 8)), 4000, n_test=0, outcome="count", random_state=0)
    mean = 5 * np.exp(data.X @ data.coef)
    residuals = (data.y - mean) / np.sqrt(mean + mean**2 / 8)
    np.testing.assert_allclose([residuals.mean(), residuals.std()], [0, 1], atol=0.05)


def test_a_null_study_has_no_effect():
    data = study(Grid((8, 8)), 500, effect="null", random_state=0)
    assert not data.coef.any()
    assert data.y.std() == pytest.approx(1, abs=0.1)


def test_people_one_at_a_time_are_those_of_the_study_with_that_seed():
    data = study(Grid((8, 8)), 5, random_state=3)
    images, outcomes = zip(*Population(data.space, random_state=3).people(5), strict=True)
    np.testing.assert_array_equal(images, data.X)
    np.testing.assert_array_equal(outcomes, data.y)
    assert not np.array_equal(data.X, study(data.space, 5, random_state=4).X)


@pytest.mark.parametrize(
    "setting",
    [{"effect": "blob"}, {"outcome": "logit"}, {"r2": 1}, {"n": 0}, {"n_test": 1.5}, {"smoothness": 0}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        study(Grid(9), **setting)
