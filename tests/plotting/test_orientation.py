"""Phantoms with a colour of its own at each pole, read back from the saved pixels."""

import nibabel
import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.plotting import partition_layer, plot_maps
from neurosir.plotting.layers import REGION_COLOURS
from neurosir.spaces import Atlas, Grid, Joined, Surface, Volume

POLES = "RLAPSI"


def poles(unit, edge=0.75):
    labels = np.zeros(len(unit), int)
    for axis, values in enumerate(unit.T):
        labels[values > edge], labels[values < -edge] = 2 * axis + 1, 2 * axis + 2
    return labels


def read(figure, pixels):
    """For each view: where each pole's colour lies, and where each mark stands, from -1 to 1."""
    image, views = pixels(figure), {}
    hue = image / np.maximum(image.max(axis=2, keepdims=True), 1e-6)
    for ax in (ax for ax in figure.axes if ax.get_label() != "key"):
        box = ax.get_window_extent()
        left, bottom, right, top = np.rint(box.extents).astype(int)
        colours = {}
        for pole, colour in zip(POLES, REGION_COLOURS, strict=False):
            match = np.abs(hue[bottom:top, left:right] - colour / colour.max()).max(axis=2) < 0.03
            if match.sum() > 8:
                colours[pole] = 2 * np.argwhere(match).mean(axis=0)[::-1] / box.size - 1
        marks = {
            text.get_text(): 2 * (text.get_window_extent().get_points().mean(axis=0) - box.min) / box.size - 1
            for text in ax.texts
            if text.get_text() in list(POLES)
        }
        views[ax.get_label()] = colours, marks
    return views


def assert_marks_are_true(views, least):
    for title, (colours, marks) in views.items():
        assert len(marks) >= least, title
        for pole, place in marks.items():
            assert colours[pole] @ place / np.linalg.norm(place) > 0.5, (title, pole)


def draw(space, labels, **options):
    return plot_maps(space, partition_layer(labels), dpi=130, **options)


@pytest.mark.parametrize(
    ("axes", "store"), [(None, lambda c: c), ("LIP", lambda c: 128 - c[:, [0, 2, 1]])], ids=["RAS", "voxels"]
)
def test_closed_meshes(egg, pixels, axes, store):
    meshes = {hemi: egg(hemi) for hemi in "LR"}
    space = Joined({hemi: Surface(store(coords), faces) for hemi, (coords, faces, _) in meshes.items()})
    views = read(draw(space, np.tile(poles(meshes["L"][2]), 2), axes=axes), pixels)
    assert len(views) == 12
    assert_marks_are_true(views, 4)
    for side, outer, inner in (("Left", "L", "R"), ("Right", "R", "L")):
        faced = {
            "lateral": outer,
            "medial": inner,
            "superior": "S",
            "inferior": "I",
            "anterior": "A",
            "posterior": "P",
        }
        for view, pole in faced.items():
            colours = views[f"{side} {view}"][0]
            assert np.abs(colours[pole]).max() < 0.25
            assert POLES[POLES.index(pole) ^ 1] not in colours
    # No view is a mirror image: seen from the left, the front of the head is on the left.
    assert views["Left lateral"][0]["A"][0] < 0 < views["Right lateral"][0]["A"][0]


def test_cortex_has_lateral_and_medial_views(egg, pixels):
    meshes = {hemi: egg(hemi, radii=(30, 80, 55)) for hemi in "LR"}
    space = Joined({hemi: Surface(*mesh[:2]) for hemi, mesh in meshes.items()})
    views = read(draw(space, np.tile(poles(meshes["L"][2]), 2)), pixels)
    assert list(views) == ["Left lateral", "Left medial", "Right medial", "Right lateral"]
    assert_marks_are_true(views, 4)


@pytest.mark.parametrize(
    "unfold", [[[1, 0], [0, 2]], [[0, 1], [2, 0]], [[0, -1], [-2, 0]], [[-1, 0], [0, -2]], None]
)
def test_sheets_however_their_flat_axes_are_stored(sheet, pixels, unfold):
    sides = {}
    for hemi in "LR":
        coords, faces, plane = sheet(hemi)
        flat = None if unfold is None else np.column_stack([plane @ unfold, np.zeros(len(plane))])
        sides[hemi] = Surface(coords, faces, flat=flat)
    views = read(draw(Joined(sides), np.tile(poles(plane), 2)), pixels)
    assert_marks_are_true(views, 2)
    if unfold is not None:
        assert list(views) == ["Left folded", "Left unfolded", "Right unfolded", "Right folded"]
        assert all(colours["L"][0] < 0 < colours["R"][0] for colours, _ in views.values())


def test_each_side_shows_its_own_values(sheet, pixels):
    space = Joined({hemi: Surface(*sheet(hemi)[:2]) for hemi in "RL"})
    views = read(draw(space, np.repeat([2, 1], space.size // 2)), pixels)
    assert [(title[0], *colours) for title, (colours, _) in views.items()] == [(h, h) for h in "LLRR"]


def test_a_flat_map_alone_has_no_marks_and_its_first_label_is_medial(sheet, pixels):
    _, faces, plane = sheet("L")
    labels = np.where(plane[:, 0] < 0, 1, 2)
    coords = np.column_stack([plane[:, ::-1] * [20, 10] - 100, np.ones(len(plane))])
    surface = Surface(coords, faces, atlas=Atlas(labels, {1: "Sub", 2: "CA1"}))
    views = read(draw(Joined({"L": surface, "R": surface}), np.tile(labels, 2)), pixels)
    assert [marks for _, marks in views.values()] == [{}, {}]
    assert views["Left unfolded"][0][POLES[0]][0] > 0 > views["Right unfolded"][0][POLES[0]][0]


@pytest.mark.parametrize(
    "store",
    [lambda c: c + 128, lambda c: c * [-1, -1, 1], lambda c: c - c.mean(axis=0)],
    ids=["voxels", "LPS", "centred"],
)
def test_no_direction_is_named_without_evidence(egg, words, store):
    space = Joined({hemi: Surface(store(egg(hemi)[0]), egg(hemi)[1]) for hemi in "LR"})
    text = words(draw(space, np.zeros(space.size)))
    assert not set(text.split(" | ")) & set(POLES)
    assert "lateral" not in text and "from +x" in text
    with pytest.raises(InputError, match="axes='RAS'"):
        draw(space, np.zeros(space.size), views=["lateral"])


@pytest.mark.parametrize(
    "matrix",
    [
        np.diag([2, 2, 2]),
        np.diag([-2, 2, 2]),
        [[0, 0, -2], [-2, 0, 0], [0, 2, 0]],
        [[-1.9, 0.6, 0], [0.6, 1.9, 0], [0, 0, 2]],
    ],
    ids=["RAS", "flipped", "permuted", "oblique"],
)
def test_volumes_however_they_are_stored(pixels, matrix):
    affine = nibabel.affines.from_matvec(np.array(matrix, float), -np.dot(matrix, [15, 15, 15]))
    unit = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices((31, 31, 31)), 0, -1)) / [20, 28, 24]
    mask = np.linalg.norm(unit, axis=-1) < 1
    space = Volume(nibabel.Nifti1Image(mask.astype(np.uint8), affine))
    views = read(draw(space, poles(unit[mask]), views=[("x", 0), ("y", 0), ("z", 0)]), pixels)
    assert list(views) == ["x = 0 mm", "y = 0 mm", "z = 0 mm"]
    assert_marks_are_true(views, 3)


def test_a_grid_is_drawn_as_its_matrix_is_printed(pixels):
    labels = np.zeros((10, 16), int)
    labels[0, -1] = 1
    ((colours, _),) = read(draw(Grid((10, 16)), labels), pixels).values()
    assert (colours[POLES[0]] > 0.8).all()


def test_real_hippocampi(real_data, pixels):
    folder = real_data / "templates" / "hippunfold-v1"
    sides = {
        hemi: Surface.from_file(
            next(folder.glob(f"*MNI*hemi-{hemi}*den-1mm*")),
            flat=next(folder.glob("*unfold*den-1mm*")),
            atlas=next(folder.glob(f"hemi-{hemi}_den-1mm*")),
        )
        for hemi in "LR"
    }
    y = np.concatenate([side.coords[:, 1] for side in sides.values()])
    for colours, marks in read(draw(Joined(sides), 3 * (y > -14) + 4 * (y < -36)), pixels).values():
        assert colours["A"][1] > 0.4 and marks["A"][1] > 0.9
        assert colours["P"][1] < -0.4 and marks["P"][1] < -0.9
