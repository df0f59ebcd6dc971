import nibabel as nib
import numpy as np
import pytest
from scipy.spatial import Delaunay

from neurosir.errors import InputError
from neurosir.simulate import hippocampus
from neurosir.spaces import Graph, Grid, Surface, Volume, patches
from tests.spaces.checks import all_connected


def uneven_mesh():
    points = np.random.default_rng(0).random((4000, 2)) ** [2, 1]
    return Surface(points, Delaunay(points).simplices).graph


def without_positions():
    grid = Grid((40, 40)).graph
    return Graph.from_edges(grid.size, np.column_stack([grid.sources, grid.indices]))


def ball():
    inside = np.linalg.norm(np.indices((20, 20, 20)) - 9.5, axis=0) < 9
    return Volume(nib.Nifti1Image(inside.astype(np.uint8), np.diag([1, 1, 3, 1]))).graph


GRAPHS = {
    "line": lambda: Grid(1000).graph,
    "torus": lambda: Grid((30, 50), wrap=(0, 1)).graph,
    "folded": lambda: hippocampus("L").graph,
    "uneven": uneven_mesh,
    "no positions": without_positions,
    "ball": ball,
}


@pytest.mark.parametrize("name", GRAPHS)
def test_patches_are_connected_even_and_as_many_as_asked(name):
    graph = GRAPHS[name]()
    labels = patches(graph, 47)
    areas = np.bincount(labels, graph.areas)
    assert (len(areas), labels.dtype) == (47, np.int32)
    assert all_connected(graph, labels)
    assert areas.std() < 0.2 * areas.mean()


def test_patches_are_about_as_compact_as_squares():
    graph = Grid((60, 60)).graph
    labels = patches(graph, 36)
    assert np.sum(labels[graph.sources] < labels[graph.indices]) < 1.35 * 600


def test_every_count_is_met_on_a_small_graph():
    graph = hippocampus("L", (6, 5)).graph
    assert [patches(graph, count).max() + 1 for count in range(1, 33)] == [*range(1, 31), 30, 30]


def test_each_speck_gets_one_patch_and_the_rest_go_by_area():
    graph = Graph.concatenate([Grid(shape).graph for shape in ((20, 30), (1, 1), (10, 30), (1, 2))])
    labels = patches(graph, 9)
    assert [len(np.unique(labels[graph.pieces == piece])) for piece in range(4)] == [6, 1, 3, 1]


def test_coincident_positions_still_give_connected_patches():
    edges = np.column_stack([np.arange(29), np.arange(1, 30)])
    graph = Graph.from_edges(30, edges, positions=np.zeros((30, 2)))
    labels = patches(graph, 5)
    assert labels.max() == 4
    assert all_connected(graph, labels)


@pytest.mark.parametrize("count", [0, -3, 2.5, "auto", True])
def test_a_bad_count_is_refused(count):
    with pytest.raises(InputError, match="whole number"):
        patches(Grid(9).graph, count)
