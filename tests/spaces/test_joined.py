import pytest

from neurosir.errors import InputError
from neurosir.simulate import hippocampus
from neurosir.spaces import Atlas, Grid, Joined


def test_columns_go_measure_by_measure_and_left_first():
    space = Joined({"R": Grid(3), "L": Grid(2)}, measures=["thickness", "curvature"])
    assert [(part.name, part.slice.start) for part in space.parts] == [
        ("hemi-L_thickness", 0),
        ("hemi-R_thickness", 2),
        ("hemi-L_curvature", 5),
        ("hemi-R_curvature", 7),
    ]
    assert space.graph.pieces.tolist() == [0, 0, 1, 1, 1, 2, 2, 3, 3, 3]


def test_measures_on_one_side_keep_its_hemisphere():
    side = hippocampus("R", (4, 4))
    assert [(part.name, part.hemi) for part in Joined(side, ["a", "b"]).parts] == [("a", "R"), ("b", "R")]
    assert [(part.name, part.measure) for part in Joined(side, ["a"]).parts] == [("", "a")]


def test_atlases_that_use_one_number_for_two_things_stay_apart():
    left = Grid(4, atlas=Atlas([0, 1, 2, 3], {0: "zero", 1: "shared", 2: "left only"}))
    right = Grid(4, atlas=Atlas([0, 1, 2, 3], {1: "shared", 2: "right only", 3: "three"}))
    atlas = Joined({"L": left, "R": right}, ["a", "b"]).atlas
    expected = ["zero", "shared", "left only", None, None, "shared", "right only", "three"]
    assert [atlas.names.get(label) for label in atlas.labels] == 2 * expected
    assert len(atlas.names) == 5


@pytest.mark.parametrize(
    ("parts", "measures", "message"),
    [
        ({"L": hippocampus("R", (3, 3))}, None, "swapped"),
        ({"L": hippocampus("L", (3, 3)), "R": Grid(3)}, None, "same kind"),
        ({"L": Grid(3), "left": Grid(3)}, None, "each side"),
        ([Grid(3), Grid(3)], None, "got list"),
        (Grid(3), ["a", "A"], "different names"),
        (Grid(3), ["../a"], "letters"),
    ],
)
def test_bad_joins_are_refused(parts, measures, message):
    with pytest.raises(InputError, match=message):
        Joined(parts, measures)
