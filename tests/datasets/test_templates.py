import numpy as np
import pytest

from neurosir import datasets
from neurosir.errors import InputError


@pytest.mark.parametrize(
    ("density", "size"), [("0p5mm", 7262), ("1mm", 2004), ("2mm", 419), ("8k", 8192), ("2k", 2048)]
)
def test_hippocampus(real_mirror, density, size):
    template = datasets.fetch_hippocampus_template(density)
    assert [part.hemi for part in template.space.parts] == ["L", "R"] and template.space.size == 2 * size
    assert list(template.space.atlas.names.values()) == ["Subiculum", "CA1", "CA2", "CA3", "CA4"]
    left, right = (part.space for part in template.space.parts)
    assert left.flat.shape == right.flat.shape == (size, 2)
    assert density.endswith("k") or left.coords[:, 0].max() < 0 < right.coords[:, 0].min()
    assert datasets.fetch_hippocampus_template(density, hemi="R").space == right
    assert "DeKraker" in template.citations[0] and "MIT" in template.terms and template.cohort is None


def test_an_unknown_density_lists_the_choices(mirror):
    with pytest.raises(InputError, match="'0p5mm', '1mm'"):
        datasets.fetch_hippocampus_template("0.5mm")
    assert not mirror.requests


def test_fsaverage5_leaves_out_the_medial_wall():
    left, right = (part.space for part in datasets.load_fsaverage5().space.parts)
    assert left.coords[:, 0].mean() < 0 < right.coords[:, 0].mean()
    for side in (left, right):
        wall = side.coords[~side.included]
        assert side.size == 10242 and 400 < len(wall) < 900 and np.median(np.abs(wall[:, 0])) < 15


def test_grey_matter_mask():
    space = datasets.load_grey_matter_mask(4).space
    assert np.allclose(space.areas, 64) and 1e6 < space.areas.sum() < 2e6
