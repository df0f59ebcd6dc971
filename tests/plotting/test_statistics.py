import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from neurosir import plotting
from neurosir.errors import InputError

ODD = r"$\oops{$"
LEVELS = ["CN", "MCI", "AD"]
EFFECTS = pd.DataFrame({"mean": [1, -2.0], "low": [0.5, -5], "high": [2, 1.0]})


def test_covariates_on_the_callers_axes_keep_text_as_text(words):
    ax = Figure(layout="constrained").add_subplot()
    assert plotting.plot_covariates(EFFECTS.assign(name=[ODD, "age"]), label=ODD, levels=LEVELS, ax=ax) is ax
    assert "positive: towards AD" in words(ax.figure)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [ODD, "age"]
    np.testing.assert_array_equal(ax.collections[0].get_segments(), [[[0.5, 0], [2, 0]], [[-5, 1], [1, 1]]])


def test_subfields_match_rows_by_name_and_never_round_a_pip_up(words):
    left = EFFECTS.assign(part="hemi-L", label=["Sub", "CA1"], pip=[0.949, 0.6])
    right = EFFECTS.assign(part="hemi-R", label=["CA1", "Sub"], pip=[0.99, 0.7])
    ax = plotting.plot_subfields(pd.concat([left, right]))
    assert "Right" in words(ax.figure)
    rows = {text.get_text(): round(text.get_position()[1]) for text in ax.texts[:4]}
    assert rows == {"0.94": 0, "0.60": 1, "0.99": 1, "0.70": 0}


def test_traces(words):
    draws = np.random.default_rng(0).normal(size=(3, 50))
    figure = plotting.plot_traces({ODD: draws, "regions": np.full((3, 50), 4), "sigma": draws * 1e-7})
    assert "Chain 3" in words(figure)
    np.testing.assert_array_equal([line.get_ydata() for line in figure.axes[0].lines], draws)


def test_similarity_gathers_each_region(words):
    labels = np.arange(12) % 3
    ax = plotting.plot_similarity(labels[:, None] == labels)
    np.testing.assert_array_equal(ax.images[0].get_array(), np.kron(np.eye(3), np.ones((4, 4))))
    assert "sharing a region" in words(ax.figure)


def test_consensus_and_prior(words):
    ax = plotting.plot_consensus([10, 20], {1: [np.nan, 0.3], 50: [0.1, 0.05]}, tolerance=0.06)
    assert "1 chain | 50 chains | Tolerance" in words(ax.figure)
    figure = plotting.plot_prior_clusters({ODD: [[5, 0, 5], [10], [2, 8], [1, 9]]})
    assert ODD in words(figure)
    np.testing.assert_allclose(figure.axes[0].patches[0].get_data().values, [0.25, 0.75])


def test_predictive_checks(words):
    ax = plotting.plot_predictive_check(["AD", "CN", "CN"], [[0, 1, 1]] * 9, levels=LEVELS)
    assert ax.lines[0].get_ydata().tolist() == [2, 0, 1]
    assert [segment[0, 1] for segment in ax.collections[0].get_segments()] == [1, 2, 0]
    replicates = np.random.default_rng(0).normal(size=(40, 30))
    before = replicates.copy()
    assert "Simulated" in words(plotting.plot_predictive_check(replicates[0], replicates, outcome=ODD).figure)
    np.testing.assert_array_equal(replicates, before)


def test_roc_follows_the_order_of_the_levels(words):
    ax = plotting.plot_roc(["CN", "CN", "AD", "AD"], {"_a": [0.1, 0.4, 0.35, 0.8]}, levels=["CN", "AD"])
    assert "_a (AUC 0.75)" in words(ax.figure)
    text = words(
        plotting.plot_roc(LEVELS, {"right": np.eye(3), "wrong": np.eye(3)[::-1]}, levels=LEVELS).figure
    )
    assert "right, ≥ MCI (AUC 1.00)" in text and "wrong, ≥ AD (AUC 0.25)" in text


def test_calibration_keeps_ties_together(words):
    ax = plotting.plot_calibration([0, 0, 0, 1, 1, 1, 1, 0], [0.2] * 4 + [0.9] * 4, levels=[0, 1])
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[0.2, 0.25], [0.9, 0.75]])
    assert "≥ AD" in words(plotting.plot_calibration(LEVELS, np.eye(3), levels=LEVELS).figure)


def test_predictions(words):
    ax = plotting.plot_predictions([1, 2, 3], {"model": [1, 2, 4]}, outcome=ODD)
    assert "model (R² 0.50)" in words(ax.figure)
    assert ax.get_xlim() == ax.get_ylim()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plotting.plot_covariates(EFFECTS), "no column 'name'"),
        (lambda: plotting.plot_subfields(EFFECTS.assign(part="", label="CA1", pip=1)), "two rows"),
        (lambda: plotting.plot_traces({"age": [1, 2]}), "age must be 2-dimensional"),
        (lambda: plotting.plot_similarity(np.ones((2, 3))), "square"),
        (lambda: plotting.plot_consensus([1], {4: [1, 2]}), "Width 4"),
        (lambda: plotting.plot_predictive_check([1, 2], [[1, 2, 3]]), "replicates"),
        (lambda: plotting.plot_roc(["CN", "ad"], [0, 1], levels=["CN", "AD"]), "holds ad"),
        (lambda: plotting.plot_roc([0, 0], [0, 1], levels=[0, 1]), "needs people"),
        (lambda: plotting.plot_roc([0, 1], [-3, 2], levels=[0, 1]), "between 0 and 1"),
        (lambda: plotting.plot_predictions([1, 2], [1, np.nan]), "row 1"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(InputError, match=message):
        draw()
