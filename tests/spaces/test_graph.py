import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import hippocampus
from neurosir.spaces import Graph, Grid, patches
from tests.spaces.checks import energies


def test_edges_become_symmetric_without_loops_or_repeats():
    graph = Graph.from_edges(
        4, [(1, 0), (0, 1), (2, 2), (2, 1)], borders=[2, 4, 9, 5], distances=[1, 1, 1, 2]
    )
    expected = [[3, -3, 0, 0], [-3, 5.5, -2.5, 0], [0, -2.5, 2.5, 0], [0, 0, 0, 0]]
    np.testing.assert_allclose(graph.laplacian().toarray(), expected)
    assert graph.indices.tolist() == [1, 0, 2, 1]
    assert graph.indices.dtype == graph.indptr.dtype == np.int32
    assert graph.pieces.tolist() == [0, 0, 0, 1]


def test_zero_sizes_are_floored_even_when_they_are_the_majority():
    graph = Graph.from_edges(3, [(0, 1), (1, 2)], areas=[0, 0, 5], distances=[0, 2])
    np.testing.assert_allclose(graph.areas, [5e-3, 5e-3, 5])
    assert graph.distances.min() == pytest.approx(2e-3)


def test_a_graph_needs_no_edges():
    graph = Graph.from_edges(3, [])
    assert graph.laplacian().count_nonzero() == 0
    assert graph.contract([0, 0, 1]).areas.tolist() == [2, 1]


def test_blocks_of_a_grid_contract_to_a_coarser_grid():
    rows, columns = np.indices((6, 12))
    coarse = Grid((6, 12)).graph.contract((rows // 3 * 2 + columns // 6).ravel())
    np.testing.assert_allclose(coarse.areas, 18)
    np.testing.assert_allclose(coarse.matrix(coarse.weights).toarray()[0], [0, 3 / 6, 6 / 3, 0])


def test_a_diagonal_border_is_not_measured_along_its_staircase():
    rows, columns = np.indices((60, 60))
    halves = Grid((60, 60)).graph.contract((rows > columns).ravel().astype(int))
    np.testing.assert_allclose(halves.borders, 60 * np.sqrt(2), rtol=0.02)


def test_a_ring_and_its_core_have_a_bounded_weight():
    ring = np.pad(np.zeros((4, 4), dtype=int), 3, constant_values=1).ravel()
    assert 0.1 < Grid((10, 10)).graph.contract(ring).weights[0] < 10


def test_dropping_and_renumbering_nodes_keeps_the_edges_between_the_rest():
    for labels, neighbours in (([0, 1, -1, 2], [1, 0]), ([2, 1, -1, 0], [2, 1])):
        graph = Grid(4).graph.contract(labels)
        assert graph.indices.tolist() == neighbours
        np.testing.assert_allclose(graph.weights, 1)


def test_contracted_weights_barely_depend_on_the_density_of_the_mesh():
    graphs = [hippocampus("L", (2 * side, side)).graph for side in (30, 90)]
    coarse, fine = (graph.contract(patches(graph, 100)) for graph in graphs)
    assert coarse.weights.sum() == pytest.approx(fine.weights.sum(), rel=0.06)
    assert energies(coarse).sum() == pytest.approx(energies(fine).sum(), rel=0.04)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph.from_edges(2, [(0, 2)]), "outside 0 to 1"),
        (lambda: Graph.from_edges(2, [0, 1]), "integer pairs"),
        (lambda: Graph.from_edges(2, [(0, 1)], areas=[1, -1]), "areas"),
        (lambda: Graph.from_edges(2, [(0, 1)], positions=[[0], [np.nan]]), "positions"),
        (lambda: Grid(3).graph.contract([0, 2, 2]), "every number"),
        (lambda: Grid(3).graph.contract([0, 1]), "3 integers"),
    ],
)
def test_bad_graphs_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
