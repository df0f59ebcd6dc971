import numpy as np
import pytest

from neurosir import formats
from neurosir.errors import InputError

TEXT = """# a comment
Vertex 2  1 0 0 {normal=(0 0 1) Jfeature=(2.5 20 0 0 0 0 -2e-1)}
Vertex 1  0 0 0 {normal=(0 0 1) Jfeature=(1.5 10 0 0 0 0 -1e-1)}
Vertex 3  0 1 0 {normal=(0 0 1) Jfeature=(3.5 30 0 0 0 0 -3e-1)}
Face 1  1 2 3 {rgb=(1 1 1)}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a_jfeat.m").write_text(TEXT, newline="\r\n")
    return tmp_path / "a_jfeat.m"


def test_vertices_count_from_one_in_any_order(path):
    coords, faces = formats.read_mesh(path)
    assert coords.tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]] and faces.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("feature", "first"), [(None, 1.5), ("Jfeature", 1.5), (0, 1.5), ("1", 10), ("Jfeature:6", -0.1)]
)
def test_radial_distance_is_the_default_feature(path, feature, first):
    values = formats.read_maps(path, feature=feature).values
    assert values.shape == (1, 3) and values[0, 0] == first and np.all(np.diff(np.abs(values)) > 0)


@pytest.mark.parametrize(("feature", "cause"), [(7, "no Jfeature position"), ("area", "It has: Jfeature")])
def test_an_unknown_feature_lists_the_choices(path, feature, cause):
    with pytest.raises(InputError, match=cause):
        formats.read_maps(path, feature=feature)


def test_a_vertex_without_the_feature_is_refused(path):
    path.write_text(TEXT.replace("Jfeature=(3.5", "other=(3.5"))
    with pytest.raises(InputError, match="only 2 of its 3"):
        formats.read_maps(path)
