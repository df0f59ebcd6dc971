import numpy as np
import pandas as pd
import pytest

from neurosir import formats
from neurosir.cohort import Cohort, as_images, hippunfold_space
from neurosir.errors import InputError
from neurosir.spaces import Joined, Surface
from tests.cohort.files import sheet, write_gifti

COORDS, FACES = sheet(4, 5)
TABLE = pd.DataFrame({"participant_id": ["sub-100", "10", "sub-2"], "score": [1, 2, 4]})


def write_person(root, number, version=1, density=None, session=None):
    """A simulated person whose thickness is their number on the left, and half a unit more on the right."""
    density = density or {1: "2mm", 2: "512"}[version]
    folder = root / f"sub-{number}" / (f"ses-{session}" if session else "")
    (folder / "surf").mkdir(parents=True, exist_ok=True)
    for side, hemi in enumerate("LR"):
        start = f"sub-{number}{f'_ses-{session}' if session else ''}_hemi-{hemi}"
        end = f"den-{density}_label-hipp"
        maps = f"surf/{start}_space-T1w_{end}" if version == 1 else f"metric/{start}_{end}"
        write_gifti(folder / f"{maps}_thickness.shape.gii", np.full(20, number + side / 2))
        write_gifti(folder / f"{maps}_curvature.shape.gii", np.full(20, -number - side / 2))
        formats.write_labels(
            folder / f"{maps}_atlas-multihist7_subfields.label.gii",
            np.arange(20) // 10 + 1,
            {1: "Sub", 2: "CA1"},
        )
        own = COORDS * [1, 1, 1 + number / 1000] + number
        for space, coords in [("T1w", own), ("unfold", COORDS * [1, 1, 0])]:
            formats.write_mesh(
                folder / f"surf/{start}_space-{space}_{end}_midthickness.surf.gii", coords, FACES
            )


def write_study(root, **options):
    for number in (2, 10, 100):
        write_person(root, number, **options)


@pytest.mark.parametrize(("version", "below"), [(1, "hippunfold"), (2, "")])
def test_both_layouts(tmp_path, version, below):
    write_study(tmp_path / below, version=version)
    cohort = Cohort.from_hippunfold(tmp_path, TABLE, outcome="score", measures=["thickness", "curvature"])
    assert np.asarray(cohort)[:2, ::20].tolist() == [[100, 100.5, -100, -100.5], [10, 10.5, -10, -10.5]]
    left = cohort.space.parts[0].space
    np.testing.assert_array_equal(left.flat, COORDS[:, :2])
    assert left.atlas.names == {1: "Sub", 2: "CA1"}
    assert np.linalg.norm(left.coords[0] - left.coords[4]) == pytest.approx(4, rel=0.05)
    assert f"v{version}" in cohort.notes[0]
    new = Cohort.from_hippunfold(tmp_path, TABLE[1:2], space=cohort.space)
    np.testing.assert_array_equal(new, cohort[[1]])


def test_the_mesh_ignores_the_order_of_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(hippunfold_space, "MESH_PEOPLE", 2)
    write_study(tmp_path)
    first, second = (
        Cohort.from_hippunfold(tmp_path, table, hemis="R").space for table in (TABLE, TABLE[::-1])
    )
    np.testing.assert_array_equal(first.coords, second.coords)


def test_a_space_remembers_its_measure(tmp_path):
    write_study(tmp_path)
    space = Cohort.from_hippunfold(tmp_path, TABLE, measures="curvature").space
    assert np.asarray(Cohort.from_hippunfold(tmp_path, TABLE, space=space))[0, 0] == -100
    with pytest.raises(InputError, match="holds curvature, not thickness"):
        Cohort.from_hippunfold(tmp_path, TABLE, space=space, measures="thickness")


def test_one_side_of_another_measure_does_not_fit_a_space(tmp_path):
    write_study(tmp_path)
    cohort = Cohort.from_hippunfold(tmp_path, TABLE, measures="curvature", hemis="L")
    with pytest.raises(InputError, match="hold curvature, but the space has gyrification"):
        as_images(cohort, Joined({"L": cohort.space.parts[0].space}, measures=["gyrification"]))


def test_a_space_of_as_many_vertices_is_not_enough(tmp_path):
    write_study(tmp_path)
    with pytest.raises(InputError, match="other triangles"):
        Cohort.from_hippunfold(tmp_path, TABLE, space=Surface(*sheet(5, 4), hemi="L"))


def test_versions_are_never_pooled(tmp_path):
    for number, version in [(2, 1), (10, 1), (100, 2)]:
        write_person(tmp_path, number, version)
    with pytest.raises(InputError, match=r"mixes HippUnfold v1 .* v2 \(sub-100\)"):
        Cohort.from_hippunfold(tmp_path, TABLE)
    with pytest.raises(InputError, match="sub-100 has no file"):
        Cohort.from_hippunfold(tmp_path, TABLE, density="2mm")
    assert Cohort.from_hippunfold(tmp_path, TABLE, density="2mm", drop_missing=True).ids == ["10", "sub-2"]


def test_densities_and_measures(tmp_path):
    write_study(tmp_path, version=2, density="native")
    with pytest.raises(InputError, match="only den-native"):
        Cohort.from_hippunfold(tmp_path, TABLE)
    write_study(tmp_path, version=2, density="2k")
    write_study(tmp_path, version=2, density="8k")
    for options, message in [
        ({}, r"several densities: 2k \(3\), 8k \(3\)"),
        ({"density": "native"}, "do not correspond"),
        ({"density": "1mm"}, "only at 2k"),
        ({"measures": ["myelin"]}, "only curvature, thickness"),
    ]:
        with pytest.raises(InputError, match=message):
            Cohort.from_hippunfold(tmp_path, TABLE, **options)
    assert len(Cohort.from_hippunfold(tmp_path, TABLE, density="8k")) == 3


def test_sessions(tmp_path):
    write_study(tmp_path, session="a")
    assert len(Cohort.from_hippunfold(tmp_path, TABLE)) == 3
    write_person(tmp_path, 2, session="b")
    with pytest.raises(InputError, match="sub-2 has the sessions ses-a, ses-b"):
        Cohort.from_hippunfold(tmp_path, TABLE)
    assert Cohort.from_hippunfold(tmp_path, TABLE, session="b", drop_missing=True).ids == ["sub-2"]
    assert len(Cohort.from_hippunfold(tmp_path, TABLE.assign(session_id=["a", "ses-a", "b"]))) == 3


def test_socioeconomic_status_is_no_session(tmp_path):
    write_study(tmp_path, session="1")
    assert len(Cohort.from_hippunfold(tmp_path, TABLE.assign(SES=[1, 2, 3]))) == 3
    assert len(Cohort.from_hippunfold(tmp_path, TABLE.assign(ses=[1, 2, 3]), covariates="SES")) == 3
    assert (
        "The column ses chose each row's session."
        in Cohort.from_hippunfold(tmp_path, TABLE.assign(ses=1)).notes
    )


def test_a_real_v1_person(real_data):
    cohort = Cohort.from_hippunfold(real_data / "formats", pd.DataFrame({"participant_id": ["sub-001"]}))
    left = cohort.space.parts[0].space
    assert cohort.shape == (1, 2 * 7262)
    assert left.flat is None
    assert "CA1" in left.atlas.names.values()
    assert 0.5 < np.nanmedian(cohort) < 3
