import numpy as np
import pytest

import neurosir as ns
from neurosir.report.page import render
from neurosir.report.subject import Subject
from neurosir.spaces import superpixels, survey

ROWS, COLUMNS = np.indices((16, 16)).reshape(2, -1)
BANDS = 1 + np.digitize(COLUMNS + ROWS // 4, [5, 7, 13, 15])
SPACE = ns.Grid((16, 16), atlas=BANDS)


def fit(coef, space=SPACE, **options):
    X = ns.simulate.study(SPACE, 150, n_test=0, smoothness=0.2, random_state=0).X
    y = np.random.default_rng(0).normal(X @ coef, 0.7 * (X @ coef).std())
    return ns.SIRRegressor(space, random_state=0, verbose=0, **options).fit(X, y)


@pytest.mark.parametrize("count", [None, 60])
def test_an_effect_that_keeps_to_a_label_is_not_credited_to_its_neighbours(count):
    model = fit(1.0 * (BANDS == 3), n_superpixels=count)
    table = model.effects_by("label")
    assert (table["pip"] >= 0.95).tolist() == [False, False, True, False, False]
    assert table["low"][2] < np.sum(BANDS == 3) < table["high"][2]
    assert "of the draws had a sum of flat effects on whole labels" in render(Subject(model), {})


def test_an_effect_across_labels_is_left_to_the_other_members():
    assert np.mean(fit(1.0 * (np.hypot(ROWS - 4, COLUMNS - 8) < 4)).posterior_.draws["member"] == 3) < 0.05


def test_parcels_alone_need_an_atlas():
    with pytest.raises(ns.InputError, match="needs a space with an atlas"):
        fit(1.0 * BANDS, ns.Grid((16, 16)), prior=ns.priors.Forest(outlines="atlas"))


def test_each_side_and_measure_has_parcels_of_its_own_and_the_unlabelled_rest_is_one():
    side = ns.Grid((4,), atlas=ns.spaces.Atlas([7, 7, 2, 0], {7: "head"}))
    space = ns.Joined({"L": side, "R": ns.Grid((2,))}, measures=["a", "b"])
    found = survey(space, [np.random.default_rng(0).normal(size=(3, 12))], features=False)
    parcels = superpixels(space, found, None).parcels(space)
    assert np.bincount(parcels).tolist() == [2] * 6
    np.testing.assert_array_equal(parcels[::2], parcels[1::2])


@pytest.mark.parametrize(("count", "within"), [(40, True), (6, False)])
def test_superpixels_keep_within_labels_if_there_are_enough(count, within):
    found = survey(SPACE, [np.random.default_rng(0).normal(size=(20, 256))], features=True)
    layout = superpixels(SPACE, found, count)
    assert layout.size == count
    assert np.array_equal(layout.project(layout.parcels(SPACE)) + 1, BANDS) == within


@pytest.mark.filterwarnings("ignore:The chains had not")
def test_auto_takes_as_many_superpixels_as_a_fine_atlas_needs():
    rows, columns = np.indices((60, 60))
    space = ns.Grid((60, 60), atlas=1 + rows // 2 * 30 + columns // 2)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 3600)), rng.normal(size=20)
    model = ns.SIRRegressor(space, max_sweeps=10, n_chains=1, verbose=0, random_state=0)
    layout = model.fit(X, y).posterior_.superpixels
    assert (layout.size, layout.cross_labels(space)) == (1800, False)
    with pytest.warns(UserWarning, match="too few superpixels to keep within the atlas"):
        assert model.set_params(n_superpixels=1500).fit(X, y).posterior_.superpixels.size == 1500
