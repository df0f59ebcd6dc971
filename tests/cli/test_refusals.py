"""Bad input ends with a message, before sampling, and writes nothing."""

import sys
from pathlib import Path

import pytest

from tests.cli.conftest import run

pytestmark = pytest.mark.usefixtures("unsampled")


def refused(result, *words):
    assert result.exit_code == 1
    assert result.stderr.splitlines()[0].startswith("Error: ")
    assert all(word in result.stderr for word in words), result.stderr


CASES = [
    (["--outcome", "diagnosis"], "no column 'diagnosis'"),
    (["--outcome", "stage"], "--levels"),
    (["--levels", "CN,FTD"], "FTD"),
    (["--covariates", "coded"], "does not vary once the covariates"),
    (["--site", "sex", "--site", "stage"], "--site takes one column. Put stage"),
    (["--sensitivity", "lasso", "--sensitivity", "ising"], "'lasso'"),
    (["--prior", "pots"], "potts-dp"),
    (["--sensitivity", "ising,lasso"], "'lasso'"),
    (["--sensitivity", "forest"], "other than forest"),
    (["--family", "poisson"], "negative-binomial"),
    (["--family", "gaussian"], "dx has levels"),
    (["--superpixels", "many"], "auto, none or a count"),
    (["--mesh", "hemi-L.surf.gii"], "add --hemis L"),
    (["--mesh", ""], "--mesh needs a file's name"),
    (["--grid", "5x6"], "not --mesh and --grid"),
    (["--wrap", "0"], "--wrap goes with --grid"),
    (["--density", "1mm"], "only with --hippunfold"),
    (["--axes", "XYZ"], "'XYZ'"),
    (["--background", "t1.nii"], "for volumes"),
    (["--units", "mm,cm"], "2 units"),
    (["--flat", "hemi-L.surf.gii"], "--flat hemi-L.surf.gii is not of side R"),
    (["--mesh", "absent_{hemi}.gii"], "absent_L.gii"),
    (["--out", "people.csv"], "is a file"),
    (["--out", "people.csv/out"], "cannot be written"),
    (["--out", "surf"], "--overwrite"),
    (["--scheduler", "nonsense://"], "No Dask scheduler answers at nonsense://"),
]


def test_wrong_options_are_named(study):
    before = sorted(Path().rglob("*"))
    for words, message in CASES:
        result = study.fit(*words, *["--hemis", "R"] * ("--flat" in words))
        refused(result, message)
        assert sorted(Path().rglob("*")) == before


def test_impossible_folds_stop_validate_before_any_fit(study):
    refused(study.fit("--folds", 30, command="validate"), "too few for 30 folds")
    refused(study.fit("--group-by", "scanner", command="validate"), "'scanner'")


def test_a_missing_age_names_the_person_and_the_way_out(study):
    study.table.loc[3, "age"] = None
    study.save()
    refused(study.fit("--covariates", "age"), "age is missing", "sub-03", "--drop-missing")


def test_a_table_cannot_command_the_terminal(study):
    study.table.loc[3, "participant_id"] = "sub-\x1b]0;title\x07"
    study.save()
    result = study.fit()
    refused(result, "sub-?]0;title?")
    assert "\x1b" not in result.stderr


def test_a_scheduler_needs_the_extra(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    refused(study.fit("--scheduler", "nonsense://"), "neurosir[dask]")


def test_predict_and_report_need_a_result_folder(study):
    refused(run("report", "surf"), "surf has no model.nc")
    refused(run("report", "absent"), "not a folder")
    refused(run("predict", "surf", "people.csv", "--images", "x", "--out", "new.tsv"), "no model.nc")
    assert not Path("new.tsv").exists()


def test_a_tilde_that_names_no_user_is_part_of_the_name(study):
    refused(run("fit", "~$people.xlsx", *study.words()[2:]), "Cannot read the table ~$people.xlsx")
