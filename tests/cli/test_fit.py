import os
import signal
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir import formats
from neurosir.cli.folder import FACTS
from neurosir.cohort import images
from neurosir.estimators.base import SIREstimator
from neurosir.report.facts import Facts
from neurosir.report.training import Training
from neurosir.sampling import run as sampling
from tests.cli.conftest import QUICK, run
from tests.cohort.files import PATTERN, sheet

pytestmark = pytest.mark.usefixtures("undrawn")


def read_map(name):
    return formats.read_maps(f"out/{name}").values[0]


def test_maps_are_the_models_effects_side_by_side(study):
    study.table.loc[3, "age"] = None
    study.save()
    result = study.fit("--levels", "CN,AD", "--covariates", "age", "--covariates", "sex", "--drop-missing")
    assert result.exit_code == 0
    assert "binary (probit): CN (20) < AD (19); a positive effect points to AD" in result.stdout
    assert result.stderr.count("had not converged") == 1
    model = ns.load("out/model.nc")
    low, high = model.coef_interval().T / model.space.areas
    for name, values in {
        "coef": model.effect_,
        "pip": model.pip_,
        "coef-low": low,
        "coef-high": high,
    }.items():
        written = np.concatenate([read_map(f"hemi-{hemi}_{name}.shape.gii") for hemi in "LR"])
        np.testing.assert_allclose(written, values, rtol=1e-5)
    assert read_map("hemi-L_association.shape.gii")[:10].mean() < -1.5
    assert formats.read_structure("out/hemi-R_coef.shape.gii") == "ThalamusR"
    assert list(pd.read_table("out/covariates.tsv")["name"]) == ["age", "sex[M]"]
    assert pd.read_table("out/excluded.tsv").to_numpy().tolist() == [["sub-03", "missing age"]]
    assert "sign" in pd.read_table("out/regions.tsv")
    assert b"sub-0" not in Path("out/model.nc").read_bytes()


@pytest.mark.parametrize("settings", [["--superpixels", "12"], ["--prior", "potts-dp"]])
def test_three_readings_give_the_facts_that_python_finds_in_four(study, monkeypatch, settings):
    read, counts = images.FileMaps._read, []
    monkeypatch.setattr(images, "CACHE_BYTES", 0)
    monkeypatch.setattr(images, "BATCH_BYTES", 7 * 60 * 4)
    monkeypatch.setattr(
        images.FileMaps, "_read", lambda self, rows: counts.append(len(rows)) or read(self, rows)
    )
    assert study.fit("--outcome", "score", "--covariates", "age", *settings).exit_code == 0
    assert sum(counts) == 3 * 40
    model = ns.load("out/model.nc")
    cohort = ns.Cohort.from_table("people.csv", PATTERN, model.space, outcome="score", covariates=["age"])
    stored, found = Facts.read(Path("out") / FACTS), Facts.gather(Training.read(model, cohort))
    np.testing.assert_allclose(stored.association, found.association, rtol=1e-6)
    np.testing.assert_allclose(stored.replicates, found.replicates, rtol=1e-6)


def test_a_rerun_is_the_same_whatever_the_jobs_and_keeps_the_users_files(study):
    study.fit()
    first = read_map("hemi-L_coef.shape.gii")
    Path("out/notes.txt").write_text("mine")
    assert study.fit("--overwrite", "--jobs", 2, "--quiet").stdout == ""
    np.testing.assert_array_equal(read_map("hemi-L_coef.shape.gii"), first)
    study.fit("--overwrite", "--seed", 1)
    assert (read_map("hemi-L_coef.shape.gii") != first).any()
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "said", "settings"),
    [
        ([], "To turn that round, give --levels AD,CN", {"levels": ["CN", "AD"], "family": "probit"}),
        (["--outcome", "coded"], "binary (probit): 1 (20) < 2 (20)", {"levels": [1, 2]}),
        (["--outcome", "coded", "--levels", "2,1"], "2 (20) < 1 (20)", {"levels": [2, 1]}),
        (["--outcome", "sex"], "F (27) < M (13)", {"levels": ["F", "M"]}),
        (["--outcome", "coded", "--family", "gaussian"], "as a number", {"family": "gaussian"}),
        (["--outcome", "stage", "--levels", "CN,MCI,AD", "--family", "logit"], "ordinal (logit)", {}),
        (["--outcome", "age", "--family", "negative-binomial"], "(negative-binomial)", {}),
        (
            ["--outcome", "score", "--superpixels", "none", "--tempering", 2, "--prior", "TLoHo"],
            "as a number (gaussian)",
            {"n_superpixels": None, "tempering": 2, "prior": "tloho", "random_state": 0, "n_chains": 2},
        ),
    ],
)
def test_the_estimator_follows_the_outcome_and_is_said(study, monkeypatch, words, said, settings):
    seen = {}

    def note(self, X, y, **options):
        seen.update(self.get_params(deep=False))
        raise KeyboardInterrupt

    monkeypatch.setattr(SIREstimator, "_fit", note)
    result = study.fit(*words)
    assert said in result.stdout
    assert {name: seen[name] for name in settings} == settings
    assert seen["checkpoint"] == Path("out.checkpoint").resolve()
    assert result.exit_code == 130
    assert not Path("out").exists()


def press_ctrl_c_after_the_first_draws(monkeypatch):
    def interrupt(self, *args):
        raise KeyboardInterrupt

    extended = sampling.Run.extended

    def until_there_are_draws(self, *args):
        if (run := extended(self, *args)).draws:
            monkeypatch.setattr(sampling.Run, "extended", interrupt)
        return run

    monkeypatch.setattr(sampling.Run, "extended", until_there_are_draws)
    monkeypatch.setattr("neurosir.sampling.convergence.MIN_ESS", 10**6)


def test_ctrl_c_writes_the_results_so_far(study, monkeypatch):
    press_ctrl_c_after_the_first_draws(monkeypatch)
    result = study.fit("--max-sweeps", 5000, "--sensitivity", "ising")
    assert result.exit_code == 130
    assert "The fit was interrupted" in result.stderr
    assert ns.load("out/model.nc").interrupted_
    assert not Path("out/priors").exists()
    assert "goes on from" in result.stdout
    assert Path("out.checkpoint").exists()


def test_ctrl_c_spares_a_finished_result_and_keeps_its_draws_in_the_checkpoint(study, monkeypatch):
    study.fit()
    before = Path("out/model.nc").read_bytes()
    with monkeypatch.context() as patch:
        press_ctrl_c_after_the_first_draws(patch)
        result = study.fit("--max-sweeps", 700, "--overwrite")
    assert (result.exit_code, "stays as it is" in result.stderr) == (130, True)
    assert Path("out/model.nc").read_bytes() == before
    assert np.load("out.checkpoint")["draws:coef"].size
    assert study.fit("--max-sweeps", 700, "--overwrite").exit_code == 0
    assert Path("out/model.nc").read_bytes() != before


def test_sigterm_while_writing_leaves_only_the_checkpoint(study, monkeypatch):
    before = set(Path().iterdir())
    monkeypatch.setattr("neurosir.cli.fitting.write_maps", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert study.fit().exit_code == 143
    assert set(Path().iterdir()) - before == {Path("out.checkpoint")}


@pytest.mark.parametrize(("presses", "written"), [(1, True), (2, False)])
def test_a_finished_fit_outlasts_one_ctrl_c(study, monkeypatch, presses, written):
    def press(folder, subject):
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("neurosir.cli.report_files.write_report_files", press)
    assert study.fit().exit_code == 130
    assert Path("out/model.nc").exists() == written


def test_a_failure_while_writing_leaves_nothing(study, monkeypatch):
    def full(folder, subject):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("neurosir.cli.report_files.write_report_files", full)
    result = study.fit()
    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert not list(Path().glob("out")) + list(Path().glob(".neurosir*"))


def test_a_grid_keeps_its_shape_and_marks_what_was_left_out(study):
    values = study.values.copy()
    values[:, 13] = np.nan
    images = [*study.stack("all", values), "--stack-ids", "ids.txt", "--grid", "6x10", "--wrap", 1]
    assert run("fit", "people.csv", *images, "--outcome", "score", "--out", "out", *QUICK).exit_code == 0
    model = ns.load("out/model.nc")
    assert model.space.wrap == (1,)
    np.testing.assert_allclose(np.load("out/coef.npy"), model.effect_.reshape(6, 10), rtol=1e-6)
    assert np.argwhere(np.load("out/included.npy") == 0).tolist() == [[1, 3]]


def test_a_volume_comes_back_on_the_masks_grid(study):
    affine, mask = np.diag([-2.0, 2, 3, 1]), np.ones((3, 4, 5), np.uint8)
    mask[0, 0] = 0
    standard = nibabel.Nifti1Image(mask, affine)
    standard.set_sform(affine, "mni")
    standard.to_filename("mask.nii")
    for who, values in zip(study.table["participant_id"], study.values, strict=True):
        nibabel.save(nibabel.Nifti1Image(values.reshape(mask.shape), affine), f"{who}.nii")
    words = [
        "fit",
        "people.csv",
        "--images",
        "{participant_id}.nii",
        "--mask",
        "mask.nii",
        "--outcome",
        "score",
    ]
    result = run(*words, "--out", "out", *QUICK, "--background", "absent.nii")
    assert (result.exit_code, "absent.nii" in result.stderr) == (1, True)
    assert run(*words, "--out", "out", *QUICK).exit_code == 0
    image = nibabel.load("out/coef.nii.gz")
    np.testing.assert_array_equal(image.affine, affine)
    assert image.header["sform_code"] == nibabel.load("out/regions.nii.gz").header["sform_code"] == 4
    np.testing.assert_allclose(image.get_fdata()[mask > 0], ns.load("out/model.nc").effect_, rtol=1e-6)
    assert not image.get_fdata()[0, 0].any()


def test_sides_under_any_names_come_left_first(study):
    for name, values in zip(("all_17", "all_53"), np.hsplit(study.values, 2), strict=True):
        study.stack(name, values)
    images = ["--images", "all_{17|53}.npy", "--stack-ids", "ids.txt", "--mesh", "hemi-{L|R}.surf.gii"]
    assert run("fit", "people.csv", *images, "--outcome", "dx", "--out", "named", *QUICK).exit_code == 0
    assert study.fit().exit_code == 0
    np.testing.assert_array_equal(ns.load("named/model.nc").coef_, ns.load("out/model.nc").coef_)


def test_a_hemi_column_that_contradicts_the_mesh_is_refused(study):
    study.table["hemi"] = np.resize(list("LLR"), 40)
    study.save()
    result = study.fit("--mesh", "hemi-L.surf.gii")
    assert (result.exit_code, "rename the column" in result.stderr) == (1, True)
    assert study.fit("--mesh", "hemi-L.surf.gii", "--select", "hemi=L").exit_code == 0


def test_a_cortex_label_and_one_side(study):
    formats.write_labels("lh.cortex.label.gii", (np.arange(30) >= 6).astype(int), {1: "cortex"})
    assert study.fit("--hemis", "left", "--cortex", "{fs_hemi}.cortex.label.gii").exit_code == 0
    coef = read_map("coef.shape.gii")
    assert not coef[:6].any()
    assert coef[6:].all()


def test_validate_notices_a_stale_checkpoint_before_its_folds(study, monkeypatch):
    monkeypatch.setattr("neurosir.validation.run.Plan.run", lambda plan: pytest.fail("The folds began."))
    Path("out.checkpoint").write_text("from another run")
    result = study.fit(command="validate")
    assert (result.exit_code, "Delete it to start afresh" in result.stderr) == (1, True)


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (ns.InputError, 1), (OSError, 1)])
def test_the_main_fit_outlasts_whatever_stops_the_folds(study, monkeypatch, stop, status):
    def stopped(plan):
        raise stop

    monkeypatch.setattr("neurosir.validation.run.Plan.run", stopped)
    result = study.fit(command="validate")
    assert (result.exit_code, "without the validation" in result.stderr) == (status, True)
    assert not ns.load("out/model.nc").metadata_["validated"]
    assert "These results lack the validation." in result.stderr
    drawn = []
    monkeypatch.setattr(
        "neurosir.cli.report_files.write_report_files", lambda _, subject: drawn.append(subject)
    )
    assert run("report", "out").exit_code == 0
    assert drawn[0].unfinished == ("the validation",)
    assert "goes on from" in result.stdout
    before = Path("out/model.nc").stat()
    result = study.fit("--overwrite", command="validate")
    assert (result.exit_code, "stays as it is" in result.stderr) == (status, True)
    assert Path("out/model.nc").stat().st_mtime_ns == before.st_mtime_ns
    assert Path("out.checkpoint").exists()


def test_a_repeated_list_adds_up(study):
    study.fit("--hemis", "L", "--hemis", "R", "--levels", "AD", "--levels", "CN")
    model = ns.load("out/model.nc")
    assert [part.hemi for part in model.posterior_.space.parts] == ["L", "R"]
    assert list(model.levels_) == ["AD", "CN"]


@pytest.mark.parametrize(
    ("command", "stage"), [("validate", "validation.run.Plan.run"), ("fit", "cli.fitting.write_maps")]
)
def test_a_run_killed_after_the_main_fit_does_not_repeat_it(study, monkeypatch, command, stage):
    study.fit("--out", "whole")
    with monkeypatch.context() as patch:
        patch.setattr(f"neurosir.{stage}", lambda *args: sys.exit(137))
        assert study.fit(command=command).exit_code == 137
    monkeypatch.setattr(sampling, "advance_chains", lambda *args: pytest.fail("Sampling began again."))
    assert study.fit().exit_code == 0
    np.testing.assert_array_equal(ns.load("out/model.nc").effect_, ns.load("whole/model.nc").effect_)
    assert not Path("out.checkpoint").exists()


def test_the_side_in_a_meshs_header_counts(study):
    for hemi, name in zip("LR", ("left", "right"), strict=True):
        formats.write_mesh(f"pial_{name}.gii", *sheet(5, 6), hemi)
    words = ["fit", "people.csv", "--outcome", "dx", "--out", "out", *QUICK, "--images"]
    right = [*words, PATTERN.replace("{hemi}", "R"), "--mesh", "pial_left.gii"]
    assert "hemisphere R where L is needed" in run(*right).stderr
    assert "pial_right.gii is not of side L" in run(*words, PATTERN, "--mesh", "pial_{right|left}.gii").stderr
    assert run(*right, "--hemis", "R").exit_code == 0
    study.table["hemi"] = list("LLRR") * 10
    study.save()
    own = [*words, PATTERN, "--mesh", "pial_left.gii", "--overwrite"]
    assert "--hemis none" in run(*own).stderr
    assert run(*own, "--hemis", "none").exit_code == 0


@pytest.mark.parametrize("channel", ["pipe", "openpty"])
def test_a_log_whose_reader_has_gone_costs_no_results(study, channel):
    reader, writer = getattr(os, channel)()
    os.close(reader)
    words = [sys.executable, "-m", "neurosir.cli", *study.words()]
    assert subprocess.run(words, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert Path("out/model.nc").exists()
