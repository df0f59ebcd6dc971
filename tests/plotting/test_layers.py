import numpy as np
import pytest
from skimage.color import rgb2lab

from neurosir import plotting
from neurosir.errors import InputError
from neurosir.plotting.layers import DIVERGING, NULL, PROBABILITY, WIDTH


def test_weak_effects_fade_but_stay_visible():
    colours = plotting.effect_layer([1, 1, 1, 1, 0, -1], [0.5, 0.8, 0.95, 1, 1, 1]).colours()
    distance = np.linalg.norm(colours - NULL, axis=1)
    assert 0.2 < distance[0] < distance[1] < distance[2] == pytest.approx(distance[3])
    assert distance[4] < 0.01
    assert colours[3, 0] > colours[3, 2] and colours[5, 0] < colours[5, 2]


def test_the_pip_scale_does_not_depend_on_the_map():
    assert (plotting.pip_layer([0.6, 0.7]).colours()[0] == plotting.pip_layer([0.6, 1]).colours()[0]).all()
    assert plotting.pip_layer(np.float32([0.95, 0.9499, np.nan])).flagged.tolist() == [True, False, False]


def test_scales_read_by_lightness_alone():
    half = np.linspace(0, 0.5, 12)
    for colours in (PROBABILITY(2 * half), WIDTH(2 * half), DIVERGING(0.5 + half), DIVERGING(0.5 - half)):
        assert (np.diff(rgb2lab(colours[:, :3])[:, 0]) < 0).all()


def test_positive_values_point_to_the_last_level():
    assert plotting.effect_layer([1], levels=["CN", "MCI", "AD"]).ends == ("towards CN", "towards AD")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: plotting.pip_layer([95]), "between 0 and 1"),
        (lambda: plotting.pip_layer([1], threshold=0.05), "threshold"),
        (lambda: plotting.effect_layer([1, 2], [1]), "pip has 1"),
        (lambda: plotting.effect_layer([1], levels="AD"), "levels"),
        (lambda: plotting.effect_layer([1], limit=0), "colour bar"),
        (lambda: plotting.partition_layer([0.5]), "whole numbers"),
        (lambda: plotting.plain_layer(["a"]), "numbers"),
        (lambda: plotting.plain_layer([1], cmap="nope"), "nope"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()
