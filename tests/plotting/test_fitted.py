import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.plotting.fitted import fit_layers
from neurosir.plotting.wording import Wording
from tests.report.conftest import fitted


@pytest.fixture(scope="module")
def study():
    X = np.random.default_rng(0).normal(size=(40, 32))
    X[:, 5] = np.nan
    y = pd.Series(np.where(X[:, :4].sum(axis=1) > 0, "AD", "CN"), name="diagnosis")
    space = ns.Joined(ns.Grid((4, 4)), measures=["thickness", "curvature"])
    return fitted(ns.SIRClassifier(space, levels=("CN", "AD"), family="logit"), X, y, max_sweeps=20), X, y


def test_bars_give_units_and_direction_without_overlap(study):
    figure = ns.plotting.plot_fit(*study, units={"thickness": "mm"}, dpi=60)
    keys = [ax for ax in figure.axes if ax.get_label() == "key"]
    labels = {" ".join(ax.get_ylabel().split()) for ax in keys}
    assert {
        "Effect (log odds per mm per cell)",
        "Effect (log odds per unit per cell)",
        "t statistic",
    } <= labels
    assert [text.get_text() for text in keys[0].texts] == ["towards CN", "towards AD"]
    figure.draw_without_rendering()
    label = keys[0].yaxis.label.get_window_extent()
    assert not any(label.overlaps(text.get_window_extent()) for text in keys[0].texts)


def test_what_was_left_out_is_grey(study):
    for layer in fit_layers(study[0], Wording.of(study[0])):
        assert np.flatnonzero(np.isnan(layer.values)).tolist() == [5]


def test_wrong_maps_and_units_are_refused(study):
    with pytest.raises(ns.InputError, match="has 3 values"):
        ns.plotting.plot_fit(study[0], truth=np.ones(3))
    with pytest.raises(ns.InputError, match="depth"):
        ns.plotting.plot_fit(study[0], units={"depth": "mm"})


@pytest.mark.parametrize(("levels", "label"), [(("CN", "AD"), "AD"), ((2, 1), "group 1")])
def test_validation_curves_follow_the_levels(levels, label):
    class Perfect:
        outcome = "group"

        def held_out(self, repeat):
            late = np.arange(10) % 2
            return np.array(levels)[late], {"neurosir": np.column_stack([0.9 - 0.8 * late, 0.1 + 0.8 * late])}

    Perfect.levels = levels
    roc, _ = ns.plotting.plot_validation(Perfect()).axes
    assert roc.get_ylabel() == f"Sensitivity for {label}"
    assert roc.get_legend().get_texts()[0].get_text() == "neurosir (AUC 1.00)"


def test_a_model_remembers_what_its_outcome_was_called(study, tmp_path):
    model = study[0]
    assert Wording.of(model).outcome == "diagnosis"
    assert Wording.of(ns.load(model.save(tmp_path / "model.nc"))).outcome == "diagnosis"
