from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir import formats
from tests.cli.conftest import QUICK, run
from tests.cohort.files import PATTERN, sheet

pytestmark = pytest.mark.usefixtures("undrawn")


def predict(table, *more):
    table.to_csv("new.csv", index=False)
    return run("predict", "out", "new.csv", "--out", "new.tsv", *more)


def test_probabilities_follow_the_levels_and_not_the_batch(study):
    study.table.loc[0, "participant_id"] = "=sub"
    study.save()
    for hemi in "LR":
        old, new = (PATTERN.format(participant_id=who, hemi=hemi) for who in ("sub-00", "=sub"))
        Path(old).rename(new)
    study.fit("--outcome", "stage", "--levels", "CN,MCI,AD", "--covariates", "age", "--site", "sex")
    new = study.table[["participant_id", "age", "sex"]]
    assert predict(new, "--images", PATTERN).exit_code == 0
    everyone = pd.read_table("new.tsv")
    assert list(everyone) == ["participant_id", "predicted", "p[CN]", "p[MCI]", "p[AD]"]
    assert everyone["participant_id"][0] == "'=sub"
    model, covariates = ns.load("out/model.nc"), new[["age", "sex"]].infer_objects()
    expected = model.predict_proba(study.values, covariates)
    np.testing.assert_allclose(everyone[["p[AD]", "p[CN]", "p[MCI]"]], expected, rtol=1e-6)
    assert list(everyone["predicted"]) == list(model.predict(study.values, covariates))

    assert "--overwrite" in predict(new[7:8], "--images", PATTERN).stderr
    assert predict(new[7:8], "--images", PATTERN, "--overwrite").exit_code == 0
    pd.testing.assert_frame_equal(pd.read_table("new.tsv"), everyone[7:8].reset_index(drop=True))
    assert "no column 'age'" in predict(new[["participant_id"]], "--images", PATTERN, "--overwrite").stderr
    assert len(pd.read_table("new.tsv")) == 1
    assert "has not seen" not in predict(new, "--images", PATTERN, "--overwrite").stderr
    assert "has not seen sex X" in predict(new.assign(sex="X"), "--images", PATTERN, "--overwrite").stderr


def test_scores_get_intervals_and_swapped_measures_are_refused(study):
    thickness, area = (
        study.stack("thickness", study.values[:, :30]),
        study.stack("area", study.values[:, 30:]),
    )
    ids = ["--stack-ids", "ids.txt"]
    run(
        "fit",
        "people.csv",
        *thickness,
        *area,
        *ids,
        "--grid",
        "5x6",
        "--outcome",
        "score",
        "--out",
        "out",
        *QUICK,
    )
    assert Path("out/area_pip.npy").exists()
    assert "in the order thickness, area" in predict(study.table, *area, *thickness, *ids).stderr
    assert predict(study.table, *thickness, *area, *ids).exit_code == 0
    found = pd.read_table("new.tsv")
    assert ((found["low"] < found["predicted"]) & (found["predicted"] < found["high"])).all()
    assert np.corrcoef(found["predicted"], study.table["score"])[0, 1] > 0.8
    swapped = [*area, *thickness, *ids, "--overwrite", "--measures"]
    assert predict(study.table, *swapped, "Area,thickness").exit_code == 0
    pd.testing.assert_frame_equal(pd.read_table("new.tsv"), found)
    assert (
        "must be thickness, area, but are area, depth" in predict(study.table, *swapped, "area,depth").stderr
    )


def test_hippunfold_from_fit_to_predict_remembers_the_sheet(study):
    for row, who in enumerate(study.table["participant_id"][:12]):
        stem = f"hu/hippunfold/{who}/surf/{who}_hemi-L_space-T1w_den-2mm_label-dentate"
        formats.write_map(f"{stem}_thickness", study.values[row, :30], kind="gifti")
        formats.write_mesh(f"{stem}_midthickness.surf.gii", *sheet(5, 6), structure="HippocampusDentateLeft")
    study.table = study.table[:12]
    study.save()
    files = ["people.csv", "--hippunfold", "hu", "--label", "dentate", "--hemis", "L"]
    result = run("fit", *files, "--outcome", "score", "--out", "out", *QUICK)
    assert result.exit_code == 0, result.stderr
    assert formats.read_structure("out/coef.shape.gii") == "HippocampusDentateLeft"
    assert predict(study.table[2:3], "--hippunfold", "hu").exit_code == 0
    other = predict(study.table[2:3], "--hippunfold", "hu", "--measures", "surfarea", "--overwrite")
    assert "The model takes thickness, not surfarea" in other.stderr
    files = "hu/hippunfold/{participant_id}/surf/{participant_id}_hemi-L_space-T1w_den-2mm_label-dentate"
    named = ["--images", files + "_thickness.shape.gii", "--overwrite", "--measures"]
    assert "takes thickness, not area" in predict(study.table[2:3], *named, "area").stderr
    assert predict(study.table[2:3], *named, "thickness").exit_code == 0
    expected = ns.load("out/model.nc").predict(study.values[2:3, :30])
    np.testing.assert_allclose(pd.read_table("new.tsv")["predicted"], expected, rtol=1e-6)


def test_a_model_of_numbered_levels_scores_the_tables_numbers_in_python(study):
    study.fit("--outcome", "coded", "--levels", "2,1")
    assert ns.load("out/model.nc").score(study.values, study.table["coded"]) > 0.8


def test_predictions_never_replace_the_table_or_the_model(study):
    study.fit()
    for name in ("people.csv", "out/model.nc"):
        before = Path(name).read_bytes()
        result = run("predict", "out", "people.csv", "--images", PATTERN, "--out", name, "--overwrite")
        assert (result.exit_code, "is an input" in result.stderr) == (1, True)
        assert Path(name).read_bytes() == before


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(study, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    assert study.fit("--out=~/out").exit_code == 0
    assert run("predict", "~/out", "people.csv", "--images", PATTERN, "--out=~/new.tsv").exit_code == 0
    ns.load("~/out/model.nc").save("~/copy.nc")
    assert {file.name for file in Path("home").iterdir()} == {"out", "new.tsv", "copy.nc"}
    assert not Path("~").exists()


def test_na_is_missing_in_new_people_unless_it_was_a_level(study):
    study.table["region"] = ["NA", "NA", "EU", "EU"] * 10
    study.save()
    study.fit("--covariates", "sex,region", "--categorical", "region")
    study.table.loc[1, "sex"] = "NA"
    result = predict(study.table[:2], "--images", PATTERN, "--drop-missing")
    assert "sub-01 has no prediction: missing sex" in result.stderr
    assert list(pd.read_table("new.tsv")["participant_id"]) == ["sub-00"]


def test_plus_and_minus_are_levels_from_fit_to_predict(study):
    study.table = study.table.assign(amyloid=list("-++-") * 10, dx=list("-+") * 20)
    study.save()
    assert "points to +" in study.fit("--covariates", "amyloid").stdout
    assert predict(study.table[:1], "--images", PATTERN).exit_code == 0
