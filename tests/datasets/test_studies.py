"""Where the real file is not at hand, a simulated one in the documented layout stands in."""

import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import rdata

from neurosir import datasets, formats
from neurosir.errors import InputError


def serve_thalamus(mirror, real_data, sides="LR"):
    with zipfile.ZipFile(mirror.file(datasets.thalamus.MESHES), "w") as archive:
        for member, hemi in zip(datasets.thalamus.MEMBERS.values(), sides, strict=True):
            mesh = formats.read_mesh(real_data / f"thalamus/thalamus_hemi-{hemi}.surf.gii")
            archive.write(formats.write_mesh(mirror.root / f"{hemi}.vtk", *mesh), member)
    header, *rows = (real_data / "thalamus/participants.tsv").read_text().splitlines()
    mirror.file(datasets.thalamus.TABLE).write_text("\n".join([header, *reversed(rows)]))


def test_thalamus(real_mirror, real_data):
    serve_thalamus(real_mirror, real_data)
    cohort = datasets.fetch_thalamus().cohort
    table = pd.read_csv(real_data / "thalamus/participants.tsv", sep="\t", index_col=0)
    expected = np.load(real_data / "thalamus/thalamus_thickness.npz")
    rows = pd.Index(expected["participant_id"]).get_indexer(cohort.ids)
    assert cohort.shape == (136, 7768) and cohort.levels == ("men", "women")
    np.testing.assert_array_equal(np.asarray(cohort), np.hstack([expected["L"], expected["R"]])[rows])
    np.testing.assert_array_equal(cohort.outcome == "women", table["sex"][cohort.ids] == 2)
    np.testing.assert_array_equal(cohort.covariates["age"], table["age"][cohort.ids])
    assert set(cohort.exclusions["who"]) == set(table.index[table["age"].isna()])
    left, right = (part.space.coords.mean(axis=0) for part in cohort.space.parts)
    np.testing.assert_allclose(
        [left, right], [[-12, -19, 6], [12, -19, 6]], atol=3
    )  # Where thalami lie, in mm.
    assert datasets.fetch_thalamus("group", ()).cohort.levels == ("HC", "CUD")
    with pytest.raises(InputError, match="is the outcome"):
        datasets.fetch_thalamus("age")


def test_thalamus_refuses_another_mesh(real_mirror, real_data):
    serve_thalamus(real_mirror, real_data, sides="RL")
    with pytest.raises(InputError, match="another mesh"):
        datasets.fetch_thalamus()


@pytest.mark.parametrize("order", [1, -1])
def test_fink_takes_one_visit_of_each_person(real_mirror, order):
    values = np.random.default_rng(0).normal(size=(6, 14524)).astype(np.float32).astype(float)
    ids = np.repeat(["sub-a", "sub-b", "sub-c"], 2)
    table = pd.DataFrame({"participant_id": ids, "session": [1, 3] * 3, "group": [1.0, 1, 2, 2, 1, 1]})
    rdata.write_rds(real_mirror.file(datasets.fink.TABLE), table, compression=None)
    content = values if order == 1 else {"surf_obj": values, "sub_list": ids[::order]}
    rdata.write_rds(real_mirror.file(datasets.fink.THICKNESS), content, compression=None)
    if order == -1:
        with pytest.raises(InputError, match="not the same scans"):
            datasets.fetch_fink()
        return
    for start, visit in enumerate(["first", "last"]):
        cohort = datasets.fetch_fink(visit=visit).cohort
        np.testing.assert_array_equal(np.asarray(cohort), values[start::2])
        assert cohort.ids == ["sub-a", "sub-b", "sub-c"] and list(cohort.outcome) == ["1", "2", "1"]


def test_oasis_asks_before_agreeing(mirror):
    with pytest.raises(InputError, match="accept_terms=True"):
        datasets.fetch_oasis()
    assert not mirror.requests


def test_oasis(mirror, tmp_path):
    affine = nib.affines.from_matvec(np.eye(3) * 12, [-90, -126, -72])
    with tarfile.open(mirror.root / "archive_dartel.tgz", "w:gz") as archive:
        for number in range(1, 5):
            who = f"OAS1_000{number}_MR1"
            nib.Nifti1Image(np.full((16, 19, 16), number, np.float32), affine).to_filename(
                mirror.root / "a.nii.gz"
            )
            for tissue in (1, 2):
                archive.add(
                    mirror.root / "a.nii.gz", f"{who}/mwrc{tissue}{who}_mpr_anon_fslswapdim_bet.nii.gz"
                )
    rows = ["4_MR1,M,80,0,1500", "3_MR1,F,20,,1400", "2_MR1,F,70,0.5,1300", "1_MR1,M,75,1,1450"]
    text = "ID,M/F,Age,CDR,eTIV\n" + "".join(f"OAS1_000{row}\n" for row in rows)
    (mirror.root / "data_usage_agreement.txt").write_text("simulated")
    (mirror.root / "oasis_cross-sectional.csv").write_text("<html>\nPlease log in\n</html>")
    with pytest.raises(InputError, match=r"sectional\.csv\.unreadable"):
        datasets.fetch_oasis(accept_terms=True, n_subjects=4)
    (mirror.root / "oasis_cross-sectional.csv").write_text(text)
    mirror.requests.clear()
    with ThreadPoolExecutor() as pool:  # as the jobs of an array would, into a cache that is still empty
        settings = {"accept_terms": True, "n_subjects": 4, "data_dir": tmp_path / "shared"}
        *_, cohort = pool.map(lambda _: datasets.fetch_oasis(**settings).cohort, range(3))
    assert len(mirror.requests) == len(set(mirror.requests))
    assert np.asarray(cohort)[:, 0].tolist() == [1, 2, 4]
    assert list(cohort.outcome) == ["yes", "yes", "no"] and list(cohort.covariates["age"]) == [75, 70, 80]
    assert cohort.exclusions.to_numpy().tolist() == [["person", "OAS1_0003_MR1", "no dementia"]]
