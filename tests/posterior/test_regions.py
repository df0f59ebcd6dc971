import numpy as np
import pytest

import neurosir as ns
from neurosir.posterior.regions import COLUMNS


def noise(size, scale=1.0):
    return np.random.default_rng(0).normal(0, scale, (400, size))


def test_strong_blobs_give_one_row_each(with_draws):
    truth = np.zeros((20, 20))
    truth[2:7, 2:7], truth[2:7, 7:10], truth[15:18, 10:13] = 1, -1, 0.5
    atlas = ns.Atlas(np.repeat([1, 2], [80, 320]), {1: "front", 2: "back"})
    model = with_draws(ns.Grid((20, 20), atlas=atlas), truth.ravel() + noise(400, 0.05))
    table, labels = model.regions(), model.region_map()
    assert table["sign"].tolist() == [1, -1, 1]
    assert table["area"].tolist() == [25, 15, 9]
    assert table[["x", "y"]].to_numpy().tolist() == [[4, 4], [4, 8], [16, 11]]
    assert table["atlas"].tolist() == ["back 60%, front 40%"] * 2 + ["back 100%"]
    np.testing.assert_array_equal(labels > 0, truth.ravel() != 0)
    np.testing.assert_allclose(table["mean"], np.bincount(labels, model.coef_)[1:])


def test_a_patch_is_found_where_no_element_is_sure(with_draws):
    """Each draw puts the whole effect on one cell of a 3 × 3 block, as when neighbours are collinear."""
    block = np.arange(400).reshape(20, 20)[8:11, 5:8].ravel()
    effect = np.zeros((360, 400))
    effect[np.arange(360), np.tile(block, 40)] = -1
    model = with_draws(ns.Grid((20, 20)), effect)
    (row,) = model.regions().itertuples()
    assert model.pip_.max() == 0.5
    assert (row.sign, row.mean, row.probability) == pytest.approx((-1, -1, 1))
    assert model.region_map()[block].all() and row.area <= 30


def test_chance_patches_are_not_listed(with_draws):
    """The best of many patches passes 95% on a posterior whose mean is noise."""
    effect = noise(900) + np.random.default_rng(1).normal(0, 0.55, 900)
    model = with_draws(ns.Grid((30, 30)), effect)
    assert model.pip_.max() > 0.95
    assert model.regions().empty and list(model.regions()) == COLUMNS
    assert not model.region_map().any()


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_every_row_meets_the_rate(with_draws, rate):
    effect = noise(400) + np.random.default_rng(1).normal(0, 1.2, 400)
    model = with_draws(ns.Grid((20, 20)), effect)
    table, labels = model.regions(rate), model.region_map(rate)
    assert len(table)
    for row in table.itertuples():
        right = np.mean(row.sign * effect[:, labels == row.region].sum(axis=1) > 0)
        assert row.probability == pytest.approx(right) and right >= 1 - rate


def test_regions_cross_a_seam_but_never_parts(with_draws):
    ring = np.zeros(12)
    ring[[10, 11, 0, 1, 2]] = 1
    space = ns.Joined({"L": ns.Grid(12, wrap=0), "R": ns.Grid(12, wrap=0)})
    table = with_draws(space, np.tile(ring, (50, 2))).regions()
    assert table[["region", "side", "area", "x"]].to_numpy().tolist() == [[1, "L", 5, 0], [2, "R", 5, 0]]


def test_a_space_without_edges_gives_single_elements(with_draws):
    space = ns.Network(ns.Graph.from_edges(4, []))
    model = with_draws(space, [[1.0, 0, -3, 2]] * 20)
    assert model.region_map().tolist() == [3, 0, 1, 2]
    assert model.regions()["x"].isna().all()


def test_a_fit_finds_the_true_row(study, models):
    model = ns.SIRRegressor(study.space, random_state=0, verbose=0)
    model.fit(study.X, study.outcomes["score"], study.covariates)
    assert model.region_map().reshape(5, 6)[0].tolist() == [1] * 6
    assert models["stage"].regions()["sign"].tolist() == [1]
