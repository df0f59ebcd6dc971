import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import hippocampus, study
from neurosir.spaces import Grid, Joined, Superpixels, Surface, superpixels, survey
from tests.spaces.checks import all_connected


def layout(space, images, count, batches=1):
    return superpixels(space, survey(space, np.array_split(images, batches), features=True), count)


def simulated(space, seed=0):
    return study(space, 60, n_test=0, random_state=seed).X


@pytest.mark.parametrize("count", [None, 11, 500])
def test_full_resolution_has_one_unit_per_usable_element(count):
    images = simulated(Grid((3, 4)))
    images[:, 5] = np.nan
    units = layout(Grid((3, 4)), images, count)
    assert units.labels.tolist() == [0, 1, 2, 3, 4, -1, 5, 6, 7, 8, 9, 10]
    np.testing.assert_array_equal(units.reduce(images), np.delete(images, 5, axis=1))


def test_reduce_sums_area_times_value_and_project_is_its_adjoint():
    space = hippocampus("L")
    images = simulated(space)
    images[:, :30] = np.nan
    units = layout(space, images, 40)
    effects = np.random.default_rng(0).standard_normal((3, 40))
    expected = np.nan_to_num(images) @ (units.project(effects) * space.areas).T
    np.testing.assert_allclose(units.reduce(images) @ effects.T, expected)
    np.testing.assert_allclose(units.graph.areas, units.reduce(np.ones((1, space.size)))[0])
    np.testing.assert_array_equal(units.reduce(images.astype(">f4")), units.reduce(images))


def test_project_keeps_the_type_unless_the_fill_needs_another():
    units = Superpixels.from_labels(Grid(3), [1, -1, 0])
    assert units.project(np.array([4, 5], dtype=np.int32), -1).tolist() == [5, -1, 4]
    assert units.project(np.array([True, False])).dtype == bool
    assert units.project(np.array([4, 5]), 0.5).tolist() == [5, 0.5, 4]
    assert units.project(np.array([4, 5], dtype=np.uint8), 0.1)[1] == 0.1
    assert units.project(np.ones(2, dtype=np.float32), np.nan).dtype == np.float32
    with pytest.raises(InputError, match="2 superpixels"):
        units.project([1, 2, 3])


def test_each_part_gets_its_own_connected_superpixels():
    space = Joined({hemi: hippocampus(hemi) for hemi in "LR"}, ["a", "b"])
    units = layout(space, simulated(space), 120)
    by_part = units.labels.reshape(4, -1)
    assert [np.unique(labels).tolist() for labels in by_part] == np.arange(120).reshape(4, 30).tolist()
    assert not np.array_equal(by_part[0], by_part[2] - 60)
    assert all_connected(space.graph, units.labels)
    np.testing.assert_allclose(units.graph.weights, space.graph.contract(units.labels).weights)


def test_borders_follow_a_boundary_in_the_images():
    space = Grid((40, 40))
    island = (np.linalg.norm(np.indices((40, 40)) - 19, axis=0) < 12).ravel()
    images = np.where(island, simulated(space, 1), simulated(space, 2))

    def misplaced(features):
        labels = superpixels(space, survey(space, [images], features=features), 60).labels
        return np.minimum(np.bincount(labels, island), np.bincount(labels, ~island)).sum()

    assert misplaced(True) < 0.2 * misplaced(False)


def test_the_layout_ignores_units_and_the_order_and_batching_of_people():
    space = Joined(Grid((30, 30)), ["a", "b"])
    images = simulated(space).astype(float)
    expected = layout(space, images, 150).labels
    rescaled = images * np.repeat([1e-6, -3e4], 900) + np.repeat([0, 1e8], 900)
    shuffled = np.random.default_rng(0).permutation(images)
    np.testing.assert_array_equal(layout(space, rescaled, 150).labels, expected)
    np.testing.assert_array_equal(layout(space, shuffled, 150, batches=7).labels, expected)


@pytest.mark.parametrize("features", [True, False])
def test_the_layout_ignores_the_length_unit_even_on_a_regular_mesh(features):
    sheet = hippocampus("L")
    images, labels = simulated(sheet), []
    for unit in (1, 1e-3, 25.4):
        space = Surface(sheet.flat * unit, sheet.faces)
        labels.append(superpixels(space, survey(space, [images], features=features), 100).labels)
    assert (np.array(labels) == labels[0]).all()


def test_a_part_with_nothing_to_model_is_named():
    space = Joined(Grid(5), ["thickness", "curvature"])
    with pytest.raises(InputError, match="of curvature"):
        layout(space, simulated(space) * (np.arange(10) < 5), 4)
