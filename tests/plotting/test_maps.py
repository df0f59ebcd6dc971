import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import nibabel
import numpy as np
import pytest
from matplotlib.figure import Figure

from neurosir import plotting
from neurosir.errors import InputError
from neurosir.plotting import effect_layer, pip_layer, plot_maps, plot_pip, plot_view
from neurosir.plotting.layers import MISSING, PROBABILITY
from neurosir.spaces import Atlas, Graph, Grid, Joined, Network, Surface, Volume

SURE = PROBABILITY(1.0)[:3]


def area(figure, pixels, colour):
    """The mm² of exactly this colour, outside the colour bars."""
    left = min(ax.get_window_extent().x0 for ax in figure.axes if ax.get_label() == "key")
    count = (np.abs(pixels(figure)[:, : int(left) - 2] - colour).max(axis=2) < 0.01).sum()
    return count * (25.4 / figure.dpi) ** 2


def lone(space, *elements):
    pip = np.full(space.size, 0.5)
    pip[list(elements)] = 1
    return pip


def box(shape):
    return Volume(nibabel.Nifti1Image(np.ones(shape, np.uint8), np.diag([-2.0, 2, 2, 1])))


@pytest.fixture
def hippocampi(sheet):
    sides = {}
    for hemi in "LR":
        coords, faces, plane = sheet(hemi)
        names = dict(enumerate(["Subiculum", "CA1", "CA2", "CA3", "CA4"], 1))
        atlas = Atlas(np.digitize(plane[:, 0], [-0.2, 0.65, 0.75, 0.85]) + 1, names)
        sides[hemi] = Surface(
            coords, faces, flat=np.column_stack([plane * [1, 2], 0 * plane[:, 0]]), atlas=atlas
        )
    return sides


@pytest.mark.parametrize(
    "kind", ["coarse mesh", "dense mesh", "large grid", "corner voxel", "3-D grid", "network"]
)
def test_a_lone_element_is_visible_at_its_true_colour(egg, pixels, kind):
    space, element = {
        "coarse mesh": lambda: (Surface(*egg("L", 300)[:2], hemi="L"), 170),
        "dense mesh": lambda: (Surface(*egg("L", 30_000)[:2], hemi="L"), 17_000),
        "large grid": lambda: (Grid((700, 500)), 123_456),
        "corner voxel": lambda: (box((20, 24, 30)), 0),
        "3-D grid": lambda: (Grid((9, 8, 40)), 1003),
        "network": lambda: (Network(Graph.from_edges(50, np.zeros((0, 2), int))), 7),
    }[kind]()
    assert area(plot_pip(space, lone(space, element), dpi=200), pixels, SURE) > 0.2
    assert area(plot_pip(space, lone(space), dpi=60), pixels, SURE) == 0


def test_a_finding_that_every_view_hides_is_pointed_out(egg, pixels, words):
    coords, faces, unit = egg("L")
    space = Surface(coords, faces, hemi="L")
    figure = plot_pip(space, lone(space, unit[:, 0].argmax()), views=["lateral"], dpi=150)
    assert "hidden behind the surface" in words(figure)
    assert area(figure, pixels, SURE) > 0.2


def test_clusters_between_the_slices_are_counted(words):
    space = box((12, 12, 24))
    voxels = [np.ravel_multi_index((k, k, 2 * k), (12, 12, 24)) for k in range(11)]
    assert "3 more clusters lie outside" in words(plot_pip(space, lone(space, *voxels), dpi=60))


def test_left_out_and_missing_elements_are_grey_and_never_findings(sheet, pixels, words):
    _, faces, plane = sheet("L")
    space = Surface(np.column_stack([plane, 0 * plane[:, 0]]), faces, included=plane[:, 1] < 0)
    figure = plot_pip(space, np.where(plane[:, 1] < 0, np.nan, 1), dpi=100)
    assert area(figure, pixels, SURE) == 0
    assert area(figure, pixels, MISSING) > 1000
    assert "No vertex reaches PIP 0.95; grey: left out" in words(figure)


def test_every_layer_fits_the_page_and_leaves_the_input_alone(hippocampi, words):
    space = Joined(hippocampi)
    values = np.random.default_rng(0).uniform(0.5, 1, space.size)
    values[:5] = np.nan
    before, coords = values.copy(), hippocampi["L"].coords.copy()
    levels = ("cognitively normal", "Alzheimer's disease")
    layers = [
        effect_layer((values - 0.7) * 1.3e-3, values, units="log odds per mm per mm²", levels=levels),
        pip_layer(values, threshold=0.975),
        plotting.signed_layer(values, outcome="MMSE"),
        plotting.uncertainty_layer(values * 1e6),
        plotting.partition_layer(np.arange(space.size) // 80),
        plotting.association_layer(values, levels=levels),
        plotting.plain_layer(np.zeros(space.size), title="Simulated truth"),
    ]
    figure = plot_maps(space, layers, dpi=100, title="A simulated study")
    text = words(figure)
    for expected in ("towards Alzheimer's", "per mm²", "higher MMSE", "0.975", "Subiculum", "CA2", "null"):
        assert expected in text
    assert figure.get_figwidth() * 25.4 < 180.3
    np.testing.assert_array_equal(values, before)
    np.testing.assert_array_equal(hippocampi["L"].coords, coords)


def test_each_measure_has_its_own_scale_and_units(hippocampi, words):
    space = Joined(hippocampi, measures=["thickness", "curvature"])
    effect = np.repeat([1, -2, 300, 100], space.size // 4)
    figure = plotting.plot_effect(space, effect, units={"thickness": "per mm", "curvature": "mm"}, dpi=60)
    keys = [(ax.get_ylim(), ax.get_ylabel()) for ax in figure.axes if ax.get_label() == "key"]
    assert keys == [((-2, 2), "Effect (per mm)"), ((-300, 300), "Effect (mm)")]
    assert "curvature: Effect" in words(figure)


@pytest.mark.parametrize("shape", [(1,), (40,), (3, 200), (200, 3), (6, 5, 2)])
def test_grids_of_any_shape(shape, words):
    assert "No cell reaches" in words(plot_pip(Grid(shape), np.full(shape, 0.6), dpi=100))


def test_files_keep_text_as_editable_text(hippocampi, tmp_path):
    space = Joined(hippocampi)
    settings = matplotlib.rcParams.copy()
    levels = (r"$\oops{$", "<b>$5 or $6")
    figure = plotting.plot_effect(space, np.linspace(-1, 1, space.size), levels=levels, dpi=150)
    for ending in ("png", "pdf", "svg"):
        figure.savefig(tmp_path / f"figure.{ending}")
        assert 5_000 < (tmp_path / f"figure.{ending}").stat().st_size < 400_000
    texts = [node.text for node in ElementTree.parse(tmp_path / "figure.svg").findall(".//{*}text")]
    assert rf"towards {levels[0]}" in texts and "Left unfolded" in texts
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    assert figure.get_figwidth() * 25.4 == pytest.approx(180, abs=0.3)
    assert dict.items(matplotlib.rcParams) == dict.items(settings)


def test_pyplot_is_never_loaded():
    code = (
        "import sys; from neurosir import plotting, spaces; plotting.plot_pip(spaces.Grid((2,)), [1, 1]);"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_one_view_on_the_callers_axes(hippocampi, words):
    space = Joined(hippocampi)
    layer = pip_layer(np.repeat([0.5, 1], space.size // 2))
    left, right = Figure().subplots(1, 2)
    assert plot_view(space, layer, "unfolded", part="hemi-L", ax=left, colorbar=False) is left
    plot_view(space, layer, "unfolded", part="hemi-R", ax=right)
    middle = [np.median(ax.images[0].get_array().data, axis=(0, 1)) / 255 for ax in (left, right)]
    np.testing.assert_allclose(middle, [PROBABILITY(0.0)[:3], SURE], atol=0.01)
    assert "Right unfolded" in words(plot_view(space, layer, "unfolded", part="hemi-R").figure)
    with pytest.raises(InputError, match="hemi-L"):
        plot_view(space, layer)


def test_a_background_shows_outside_the_mask():
    anatomy = nibabel.Nifti1Image(
        np.ones((40, 40, 40), np.float32), nibabel.affines.from_matvec(np.eye(3), [-20] * 3)
    )
    anatomy.dataobj[:, 20:] = 0.3
    image = (
        plot_view(box((3, 3, 3)), pip_layer(np.ones(27)), "axial", background=anatomy).images[0].get_array()
    )
    assert image[3, 3, 0] < 200 < image[-4, 3, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"views": ["top"]}, "no view 'top'"),
        ({"axes": "RAA"}, "axes must"),
        ({"dpi": 5000}, "dpi"),
        ({"width": 50}, "do not fit"),
    ],
)
def test_bad_options(hippocampi, options, message):
    space = Joined(hippocampi)
    with pytest.raises(InputError, match=message):
        plot_pip(space, lone(space), **options)


def test_a_map_of_another_space_is_refused():
    with pytest.raises(InputError, match="5 values, but the space has 4"):
        plot_pip(Grid((2, 2)), np.ones(5))
    with pytest.raises(InputError, match="layers"):
        plot_maps(Grid((2, 2)), np.ones(4))
