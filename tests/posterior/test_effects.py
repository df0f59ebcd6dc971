import numpy as np
import pytest
from arviz_stats.base import array_stats

import neurosir as ns


@pytest.fixture
def straddling(with_draws):
    """Two measures on a line with uneven areas, whose superpixels cross the atlas's borders."""
    graph = ns.Graph.from_edges(6, [(k, k + 1) for k in range(5)], areas=[1, 2, 3, 4, 5, 6])
    line = ns.Network(
        graph, atlas=ns.Atlas(np.array([1, 1, 1, 2, 2, 0]), {1: "head", 2: "tail", 3: "absent"})
    )
    effect = np.random.default_rng(0).normal(0.5, 1, (200, 5))
    return with_draws(ns.Joined(line, measures=["a", "b"]), effect, [0, 0, 1, 1, 2, 2, -1, 3, 3, 3, 4, 4])


def coef_draws(model):
    return model.posterior_.superpixels.project(model.posterior_.pooled["effect"]) * model.space.areas


def test_a_superpixel_is_shared_between_labels_by_area(straddling):
    table = straddling.effects_by("label", probability=0.8)
    assert list(table["measure"] + table["label"]) == ["ahead", "atail", "bhead", "btail"]
    assert table["area"].tolist() == [6, 9, 5, 9]
    for row, elements in zip(table.itertuples(), [[0, 1, 2], [3, 4], [7, 8], [9, 10]], strict=True):
        sums = coef_draws(straddling)[:, elements].sum(axis=1)
        expected = (sums.mean(), *np.quantile(sums, [0.1, 0.9]), np.mean(sums > 0))
        assert (row.mean, row.low, row.high, row.pip) == pytest.approx(expected)


def test_structures_and_patches_add_up_to_the_map(straddling):
    coef = straddling.coef_.reshape(2, 6)
    np.testing.assert_allclose(straddling.effects_by("structure")["mean"], coef.sum(axis=1))
    labels = straddling.patch_map(2).reshape(2, 6)
    expected = [coef[part, labels[part] == patch].sum() for part in (0, 1) for patch in (1, 2)]
    np.testing.assert_allclose(straddling.effects_by("patch", n_patches=2)["mean"], expected)
    assert labels[1, 0] == 0


def test_highest_density_intervals_agree_with_arviz(with_draws):
    effect = np.random.default_rng(0).gamma(1.5, size=(333, 4))
    found = with_draws(ns.Grid(4), effect).coef_interval(0.9, kind="hdi")
    np.testing.assert_allclose(found, array_stats.hdi(effect, 0.9, axis=0))


def test_the_inclusion_map_is_signed_and_counts_zeros_as_neither(with_draws):
    effect = np.repeat([[1.0, -1, 1, 0], [0, 1, 1, 0], [1, -1, 0, 0]], [90, 4, 6], axis=0)
    assert with_draws(ns.Grid(4), effect).inclusion_map().tolist() == [1, -1, 0, 0]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.effects_by("label"), "no atlas"),
        (lambda model: model.effects_by("lobe"), "'lobe'"),
        (lambda model: model.coef_interval(95), "between 0 and 1"),
        (lambda model: model.coef_interval(kind="hpd"), "'hpd'"),
        (lambda model: model.credible_ball(1), "between 0 and 1"),
        (lambda model: model.inclusion_map(0.05), "above 0.5"),
        (lambda model: model.regions(0.95), "false_sign_rate"),
    ],
)
def test_bad_arguments_are_refused(models, ask, message):
    with pytest.raises(ns.InputError, match=message):
        ask(models["score"])
