import warnings

import nibabel as nib
import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from neurosir import formats
from neurosir.errors import InputError
from neurosir.simulate import hippocampus
from neurosir.spaces import Surface, patches, procrustes_mean
from tests.spaces.checks import all_connected, energies

SQUARE = np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0.0]])
FACES = np.array([[0, 1, 2], [0, 2, 3]])


def test_equilateral_weights_are_the_cotangent_weights():
    triangle = Surface([[0, 0], [3, 0], [1.5, 1.5 * np.sqrt(3)]], [[0, 1, 2]])
    np.testing.assert_allclose(triangle.graph.weights, 0.5 / np.sqrt(3))
    assert triangle.areas.sum() == pytest.approx(9 * np.sqrt(3) / 4)


def test_weights_approximate_the_laplacian_on_an_irregular_mesh():
    points = np.random.default_rng(0).random((2000, 2))
    graph = Surface(points, Delaunay(points).simplices).graph
    np.testing.assert_allclose(energies(graph), [1, 1, 0], atol=0.02)


@pytest.mark.parametrize("fifth", [(1, -1e-6, 0), (1, 0, 0), (0, 0, 0)], ids=["obtuse", "flat", "no length"])
def test_weights_stay_positive_and_bounded_on_bad_faces(fifth):
    graph = Surface([*SQUARE, fifth], [*FACES, (0, 4, 1), (2, 2, 3)]).graph
    assert 0 < graph.weights.min() < graph.weights.max() < 10
    assert graph.areas.min() > 0
    assert graph.pieces.max() == 0


def test_a_vertex_in_no_face_is_left_out():
    assert Surface([*SQUARE, (9, 9, 9)], FACES).included.tolist() == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"faces": FACES + 1}, "counted from 1"),
        ({"faces": [[0, 1, 2, 3]]}, "triangles"),
        ({"faces": FACES + 0.5}, "whole numbers"),
        ({"coords": SQUARE.T}, "coordinates of shape"),
        ({"coords": np.where(SQUARE == 2, np.nan, 0)}, "NaN"),
        ({"coords": np.zeros((4, 3))}, "no area"),
        ({"hemi": "both"}, "'L' or 'R'"),
        ({"atlas": [1, 2, 3]}, "3 labels, but the space has 4"),
        ({"atlas": [1, 1.5, 2, 2]}, "interpolated"),
        ({"included": [0, 1, 2, 3]}, "true or false"),
        ({"included": [False] * 4}, "every element"),
        ({"flat": SQUARE[:3]}, "3 vertices"),
        ({"flat": np.eye(4, 3)}, "not a flat sheet"),
    ],
)
def test_bad_surfaces_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Surface(**{"coords": SQUARE, "faces": FACES, **change})


def test_everything_can_come_from_files(tmp_path):
    mesh, flat, atlas, cortex = (
        tmp_path / n for n in ("a.surf.gii", "b.surf.gii", "a.label.gii", "lh.a.label")
    )
    formats.write_mesh(mesh, SQUARE, FACES)
    formats.write_mesh(flat, SQUARE[:, [2, 0, 1]], FACES)
    formats.write_labels(atlas, np.array([0, 1, 1, 2]), {1: "Sub", 2: "CA1"})
    cortex.write_text("#!ascii label\n2\n0 0 0 0 0\n1 0 0 0 0\n")
    surface = Surface.from_file(mesh, hemi="left", flat=flat, atlas=atlas, included=cortex)
    assert (surface.hemi, surface.atlas.names) == ("L", {1: "Sub", 2: "CA1"})
    assert surface.included.tolist() == [True, True, False, False]
    np.testing.assert_array_equal(surface.flat, SQUARE[:, :2])
    with pytest.raises(InputError, match=r"a\.label\.gii"):
        Surface(SQUARE[:3], FACES[:1], atlas=atlas)


def test_real_meshes_give_sound_graphs_and_patches(real_data):
    paths = [*real_data.glob("templates/*/*.surf.gii"), *real_data.glob("thalamus/*.surf.gii")]
    assert paths
    for path in paths:
        graph = Surface.from_file(path).graph
        assert 0 < graph.weights.min() < graph.weights.max() < 1e3, path
        assert energies(graph).sum() == pytest.approx(2, rel=0.01), path
        labels = patches(graph, graph.size // 15)
        areas = np.bincount(labels, graph.areas)
        assert all_connected(graph, labels), path
        assert areas.std() < 0.3 * areas.mean(), path


def test_real_unfolded_meshes_count_as_flat(real_data):
    paths = list(real_data.glob("templates/*/*unfold_*.surf.gii"))
    assert paths
    for path in paths:
        assert Surface.from_file(path, flat=path).flat.shape == (len(nib.load(path).agg_data("pointset")), 2)


def test_the_mean_of_moved_copies_keeps_their_shape_size_and_average_pose():
    coords = hippocampus("R").coords
    centre, turn = coords.mean(axis=0), np.array([0.5, -0.3, 0.2])
    moved = [Rotation.from_rotvec(s * turn).apply(coords - centre) + centre + 7 * s for s in (1, -1)]
    np.testing.assert_allclose(procrustes_mean(moved), coords, atol=1e-8)


def test_the_mean_shape_never_mirrors_and_needs_one_vertex_count():
    left, right = hippocampus("L").coords, hippocampus("R").coords
    size = np.linalg.norm(left - left.mean(axis=0))
    mean = procrustes_mean([left, right])
    assert np.linalg.norm(mean - mean.mean(axis=0)) < 0.999 * size
    with pytest.raises(InputError, match="Mesh 2 has 4 vertices"):
        procrustes_mean([left, SQUARE])


def test_a_mesh_takes_its_side_from_its_name(tmp_path):
    for name, side in {"hemi-R.surf.gii": "R", "lh.white": "L", "mesh.surf.gii": None}.items():
        path = formats.write_mesh(tmp_path / name, np.eye(3), [[0, 1, 2]])
        assert Surface.from_file(path).hemi == side
        assert Surface.from_file(path, hemi="L").hemi == "L"


def test_a_header_gives_the_side_and_an_atlas_of_the_other_is_pointed_out(tmp_path):
    mesh = formats.write_mesh(tmp_path / "pial.gii", np.eye(3), [[0, 1, 2]], "R")
    left, right = (
        formats.write_labels(tmp_path / f"{k}.label.gii", [1, 1, 2], {1: "a"}, hemi=h)
        for k, h in enumerate("LR")
    )
    with warnings.catch_warnings(action="error"):
        assert Surface.from_file(mesh, atlas=right).hemi == "R"
        assert Surface.from_file(mesh, hemi="L", atlas=right).hemi == "L"
    with pytest.warns(UserWarning, match="0.label.gii is of side L, but is used for side R"):
        Surface.from_file(mesh, atlas=left)
