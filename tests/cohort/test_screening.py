import numpy as np
import pytest

from neurosir.cohort.screening import Screen
from neurosir.errors import InputError
from neurosir.spaces import Surface
from tests.cohort.files import sheet

COORDS, FACES = sheet(20, 25)
SPACE = Surface(COORDS, FACES)


def simulated():
    pattern = 2 + np.sin(COORDS[:, 0] / 3) + np.cos(COORDS[:, 1] / 4)
    return pattern + np.random.default_rng(0).normal(0, 0.3, (60, 500))


def findings(values, space=SPACE):
    screen = Screen(space, len(values))
    screen.add(0, np.ascontiguousarray(values))
    return screen.findings(range(len(values)), [f"p{row}" for row in range(len(values))])


def test_only_odd_people_are_pointed_out():
    values = simulated()
    assert findings(values)[0].empty
    values[1] *= 10
    values[2] = np.random.default_rng(1).permutation(values[2])
    values[3] = 0
    assert sorted(findings(values)[0]["who"]) == ["p1", "p2", "p3"]


def test_a_mesh_in_another_vertex_order_is_caught():
    order = np.random.default_rng(0).permutation(500)
    with pytest.raises(InputError, match="vertex order differs"):
        findings(simulated(), Surface(COORDS[order], np.argsort(order)[FACES]))
    assert "vertex order" in findings(simulated()[:, order])[1][0]
    assert findings(np.random.default_rng(0).normal(size=(60, 500)))[1] == []


def test_real_thalami_raise_few_alarms(real_data):
    maps = np.load(real_data / "thalamus/thalamus_thickness.npz")
    for hemi in "LR":
        space = Surface.from_file(real_data / f"thalamus/thalamus_hemi-{hemi}.surf.gii")
        outliers, notes = findings(maps[hemi], space)
        assert len(outliers) <= 2
        assert "vertex order" not in "".join(notes)
