import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.spaces import Grid


@pytest.mark.parametrize(
    ("shape", "wrap", "neighbours"),
    [
        (5, None, [1]),
        ((3, 4), None, [1, 4]),
        ((3, 4), 0, [1, 4, 8]),
        ((3, 4), -1, [1, 3, 4]),
        ((2, 3, 4), None, [1, 4, 12]),
    ],
)
def test_neighbours_of_the_first_cell(shape, wrap, neighbours):
    graph = Grid(shape, wrap).graph
    assert graph.indices[: graph.indptr[1]].tolist() == neighbours
    assert (graph.weights == 1).all()


def test_the_seam_of_a_wrapped_grid_is_like_any_other_place():
    labels = np.roll(np.indices((24, 4))[0] // 4, 2, axis=0).ravel()
    weights = Grid((24, 4), wrap=0).graph.contract(labels).weights
    assert len(weights) == 12
    np.testing.assert_allclose(weights, weights[0])


@pytest.mark.parametrize(
    ("shape", "wrap"),
    [
        ((0, 3), None),
        ((10**5, 10**5), None),
        ((2, 2, 2, 2), None),
        ((2.5, 3), None),
        ("3x4", None),
        ((3, 4), 2),
        ((2, 4), 0),
        ((3, 4), True),
    ],
)
def test_bad_grids_are_refused(shape, wrap):
    with pytest.raises(InputError, match=r"shape|wrap"):
        Grid(shape, wrap)
