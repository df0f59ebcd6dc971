import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from neurosir.cohort import Cohort
from neurosir.errors import InputError
from neurosir.spaces import Grid
from tests.cohort.files import PATTERN, write_gifti


def test_people_come_in_the_tables_order_with_their_own_files(study):
    cohort = study.read()
    assert cohort.ids == study.ids
    np.testing.assert_array_equal(cohort.images, study.values)
    assert cohort.exclusions.empty and cohort.outliers.empty and not cohort.notes


def test_sub_10_never_takes_the_files_of_sub_100(study):
    study.path(0).unlink()
    study.path(5, "R").unlink()
    with pytest.raises(InputError, match=r"(?s)sub-10 has no file.*sub-6 has no file.*--drop-missing"):
        study.read()
    cohort = study.read(drop_missing=True)
    assert cohort.exclusions["who"].tolist() == ["sub-10", "sub-6"]
    np.testing.assert_array_equal(cohort.images, np.delete(study.values, [0, 5], axis=0))


def test_ids_keep_their_zeros_and_may_come_from_the_pattern(tmp_path):
    (tmp_path / "t.csv").write_text("code,y\n001,1\n01,2\n")
    for value, code in enumerate(["001", "01", "1"]):
        np.save(tmp_path / f"{code}.npy", np.full((2, 3), value))
    cohort = Cohort.from_table(tmp_path / "t.csv", tmp_path / "{code}.npy", Grid((2, 3)), outcome="y")
    assert (cohort.ids, np.asarray(cohort)[:, 0].tolist()) == (["001", "01"], [0, 1])


def test_bad_files_are_listed_together(study):
    write_gifti(study.path(1), np.ones(29))
    study.path(2).write_bytes(study.path(2).read_bytes()[:300])
    write_gifti(study.path(3), np.ones(30), structure="CortexRight")
    with pytest.raises(InputError) as error:
        study.read(drop_missing=True)
    for text in [
        "sub-100 has 29 vertices, but the mesh has 30",
        "sub-9: ",
        "sub-8 has a file of hemisphere R",
    ]:
        assert text in str(error.value)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("surf/{participant_id.__class__}_{hemi}.gii", "no column"),
        ("surf/{participant_id}*{hemi}*.gii", "Wildcards"),
        ("surf/{participant_id_{hemi}.gii", "brace"),
        ("surf/{up}/{hemi}.gii", "leads out of the folder"),
        ("surf/{same}_hemi-{hemi}_thickness.shape.gii", "sub-10 and sub-100 name the same file"),
        ("surf/{participant_id}_hemi-L_thickness.shape.gii", "30 values, but the space has 60"),
        ("surf/{participant_id}_hemi-L_thickness.shape.gii", "Is it of one side"),
        ("surf/all_{hemi}.mgh", "--stack-ids"),
    ],
)
def test_bad_patterns_are_explained(study, pattern, message):
    study.table = study.table.assign(up="..", same="sub-1")
    with pytest.raises(InputError, match=message):
        study.read(pattern)


def test_a_path_that_starts_from_the_table_is_pointed_out(study, tmp_path, monkeypatch):
    study.read()
    monkeypatch.chdir("surf")
    with pytest.raises(InputError, match="exists beside the table"):
        Cohort.from_table(tmp_path / "people.csv", PATTERN, study.space)


def test_a_column_of_paths(study):
    study.table["file"] = [str(study.path(row, "{hemi}").absolute()) for row in range(12)]
    np.testing.assert_array_equal(study.read("file").images, study.values)


def test_several_patterns_are_several_measures(study):
    other = PATTERN.replace("thickness", "curvature")
    for row, who in enumerate(study.ids):
        for hemi, values in zip("LR", np.split(-study.values[row], 2), strict=True):
            write_gifti(Path(other.format(participant_id=who, hemi=hemi)), values)
    cohort = study.read([PATTERN, other])
    assert [part.name for part in cohort.space.parts][1:3] == ["hemi-R_thickness", "hemi-L_curvature"]
    np.testing.assert_array_equal(cohort.images, np.hstack([study.values, -study.values]))
    for column, pattern in {"a": PATTERN, "b": other, "left": PATTERN.replace("{hemi}", "L")}.items():
        study.table[column] = [pattern.replace("{participant_id}", who) for who in study.ids]
    np.testing.assert_array_equal(study.read(["a", "b"]).images, cohort.images)
    study.table["right"] = study.table["left"].str.replace("hemi-L", "hemi-R")
    np.testing.assert_array_equal(study.read(["left", "right"]).images, study.values)


def test_a_stack_is_joined_on_exact_ids(study):
    order = np.argsort(study.ids)
    for hemi, values in zip(["lh", "rh"], np.split(study.values[order], 2, axis=1), strict=True):
        nib.MGHImage(values.T[:, None, None], np.eye(4)).to_filename(f"{hemi}.stack.mgh")
    listed = sorted(study.ids)
    Path("ids.txt").write_text("\n".join(listed))
    pd.DataFrame({"n": 1, "participant_id": listed}).to_csv("ids.csv", index=False)
    for source in ("ids.txt", "ids.csv", listed):
        np.testing.assert_array_equal(
            study.read("{fs_hemi}.stack.mgh", stack_ids=source).images, study.values
        )
    for wrong, message in [
        (listed[1:], "holds 12 maps, but its list has 11"),
        (["sub-00", *listed[1:]], "sub-0 is not in the stack"),
        ([listed[1], *listed[1:]], "2 times"),
    ]:
        with pytest.raises(InputError, match=message):
            study.read("{fs_hemi}.stack.mgh", stack_ids=wrong)


def test_the_rule_for_missing_vertices(study):
    study.values[:, 3], study.values[0, 4] = np.nan, 0
    for row in range(12):
        study.write(row)
    cohort = study.read()
    assert cohort.exclusions.to_numpy().tolist() == [["elements", "hemi-L 3", "missing in everyone"]]
    np.testing.assert_array_equal(np.vstack(list(cohort.images.batches())), study.values)

    study.values[1, 37], study.values[2, 10:20] = np.inf, np.nan
    study.write(1), study.write(2)
    with pytest.raises(InputError, match=r"(?s)sub-100 has NaN .*hemi-R 7.*sub-9 has NaN .*--drop-missing"):
        study.read()
    cohort = study.read(drop_missing=True)
    assert cohort.exclusions["who"].tolist() == ["sub-9", "hemi-L 3", "hemi-R 7"]
    expected = np.delete(study.values, 2, axis=0)
    expected[:, 37] = np.nan
    np.testing.assert_array_equal(np.vstack(list(cohort.images.batches())), expected)


def test_new_people_need_only_the_models_elements(study):
    study.values[0, 3] = np.nan
    study.write(0)
    needed = np.arange(60) != 3
    assert len(study.read(outcome=None, needed=needed)) == 12
    study.table = study.table[:1]
    assert study.read(outcome=None, needed=needed).covariates["sex"].tolist() == ["F"]
    with pytest.raises(InputError, match="sub-10 has NaN"):
        study.read(outcome=None, needed=~needed)


def test_cifti_gives_both_sides_from_one_file(study):
    axis = sum(
        (nib.cifti2.BrainModelAxis.from_surface(np.arange(1, 30), 30, "CortexRight"),),
        nib.cifti2.BrainModelAxis.from_surface(np.arange(30), 30, "CortexLeft"),
    )
    for who, values in zip(study.ids, np.delete(study.values, 30, axis=1), strict=True):
        nib.Cifti2Image(values[None], (nib.cifti2.ScalarAxis(["t"]), axis)).to_filename(f"{who}.dscalar.nii")
    study.values[:, 30] = np.nan
    np.testing.assert_array_equal(study.read("{participant_id}.dscalar.nii").images, study.values)


def test_copies_are_pointed_out_also_across_sides(study):
    shutil.copy(study.path(0), study.path(4, "R"))
    cohort = study.read()
    assert cohort.outliers["who"].tolist() == ["sub-10", "sub-7"]
    assert "copy of that of sub-7 hemi-R" in cohort.outliers["why"][0]
    assert cohort.notes == ["Maps are exact copies of other maps for 2 people. Nobody was left out for that."]
