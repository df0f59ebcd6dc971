"""Each tutorial runs without a network, and its results are as its text says."""

import runpy
import socket
from pathlib import Path
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pytest

TUTORIALS = sorted((Path(__file__).parents[1] / "tutorials").glob("*.py"))
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def right_signs(model, coef):
    """The signs of the regions, which must be those of the true sums."""
    signs = model.regions()["sign"].tolist()
    assert signs == np.sign(np.bincount(model.region_map(), coef)[1:]).tolist()
    return signs


def outlined_patches(model, truth):
    return set(truth.partition[model.inclusion_map() * truth.coef > 0])


def first_fit(run):
    assert outlined_patches(run.model, run.study) == {1, 2, 3}
    assert set(right_signs(run.model, run.study.coef)) == {-1, 1}
    assert 0.7 < run.r2 < 0.85 and 0.91 < run.covered < 0.99
    np.testing.assert_array_equal(run.loaded.pip_, run.model.pip_)


def hippocampal_study(run):
    assert outlined_patches(run.model, run.data) == {1, 2, 3}
    assert (run.covariates["low"] * run.covariates["high"] > 0).tolist() == [True, False, True]
    loss = run.validation.differences.query("metric == 'log_loss'").set_index("baseline")
    assert loss["verdict"]["covariates"] == loss["verdict"]["covariates + mean"] == "gain"
    assert loss["difference"].abs().idxmin() == "ridge"
    assert "simulated" in (run.out / "report.html").read_text("utf-8").lower()


def volumes(run):
    assert set(right_signs(run.model, run.population.coef)) == {-1, 1}
    pip = nib.load(run.out / "pip.nii.gz").get_fdata()[run.space.mask]
    np.testing.assert_allclose(pip, run.model.pip_, atol=1e-6)
    assert pip.max() >= 0.95


def priors(run):
    assert run.trees[1, 5]["mean"] < run.trees[1, 25]["mean"]
    assert np.ptp(run.table["test_r2"]) < 0.03 < np.ptp(run.table["map_error"])
    assert run.table["flagged_area"].nunique() > 1
    agreement = run.comparison.agreement
    assert not agreement["opposed_area"].any()
    assert agreement["correlation"].mean() > max(0.85, agreement["overlap"].mean())
    assert run.ising.search_["chosen"].iloc[0]


def reading_maps(run):
    signs = run.model.inclusion_map().reshape(10, 22)
    assert signs[run.squares["suppressor"]].min() == -1 and abs(run.means["t"]["suppressor"]) < 2
    assert not signs[run.squares["bystander"]].any() and run.means["t"]["bystander"] > 8
    assert run.smooth.pip_.max() < 0.95
    assert run.sums.std().idxmin() == "both"
    assert right_signs(run.smooth, run.study.coef)
    assert run.smooth.effects_by("label").set_index("label")["pip"]["CA1"] < 0.95


CHECKS = [first_fit, hippocampal_study, volumes, priors, reading_maps]


@pytest.mark.parametrize(
    ("script", "check"),
    [pytest.param(path, check, id=path.stem) for path, check in zip(TUTORIALS, CHECKS, strict=True)],
)
def test_tutorial(script, check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda *args: pytest.fail("A tutorial used the network."))
    run = SimpleNamespace(**runpy.run_path(str(script)))
    assert list(run.out.glob("*.png"))
    check(run)
