import numpy as np
import pandas as pd
import pytest

from neurosir.cohort import Cohort
from neurosir.errors import InputError
from tests.cohort.files import PATTERN


def test_spelling_separator_and_decimal_commas_do_not_matter(study):
    clean = study.read(levels=["CN", "AD"])
    study.table["age"] = study.table["age"].str.replace(".", ",")
    study.table.loc[0, ["dx", "sex"]] = " cn", "f "
    study.table.columns = ["Participant ID", "DX", "Age ", "SEX"]
    saved = study.read(levels="CN,AD", separator=";")
    pd.testing.assert_frame_equal(saved.covariates, clean.covariates)
    assert saved.outcome.tolist() == ["CN", "AD"] * 6
    assert saved.levels == ("CN", "AD")


def test_a_data_frame_keeps_its_declared_order(study):
    frame = study.table.astype({"age": float}).assign(sex=pd.Categorical(study.table.sex, ["M", "F"]))
    cohort = Cohort.from_table(
        frame.set_index("participant_id"), PATTERN, study.space, outcome="age", covariates="sex"
    )
    assert list(cohort.covariates["sex"].cat.categories) == ["M", "F"]
    assert cohort.outcome.dtype == float
    assert cohort.outcome.tolist() == frame["age"].tolist()


def test_rows_outside_the_levels_are_counted_and_need_nothing_else(study):
    study.table.loc[2, ["dx", "age"]] = "MCI", "89+"
    study.path(2).unlink()
    cohort = study.read(levels=["CN", "AD"])
    assert cohort.exclusions.to_numpy().tolist() == [["person", "sub-9", "dx is MCI, not one of CN, AD"]]
    assert "1 person: MCI (1)" in cohort.notes[0]
    assert "sub-9" in cohort.personal_notes[0]
    assert "sub-" not in "".join(cohort.notes)
    np.testing.assert_array_equal(cohort.images, np.delete(study.values, 2, axis=0))


def test_missing_cells_stop_the_run_or_are_listed(study):
    study.table.loc[0, "age"], study.table.loc[3, "dx"] = "n/a", None
    with pytest.raises(
        InputError, match=r"(?s)dx .* sub-8.*age .* sub-10\..*--drop-missing \(drop_missing=True"
    ):
        study.read(levels=["CN", "AD"])
    cohort = study.read(drop_missing=True)
    assert cohort.exclusions[["who", "reason"]].to_numpy().tolist() == [
        ["sub-10", "missing age"],
        ["sub-8", "missing dx"],
    ]
    assert len(cohort) == len(cohort.outcome) == len(cohort.covariates) == len(cohort.table) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": ["agee", "sx"]}, r"(?s)Did you mean age\?.*Did you mean sex\?"),
        ({"levels": ["CN", "Dementia"]}, r"'Dementia' matches no row .* CN \(6\), AD \(6\)"),
        ({"levels": ["CN", "cn"]}, "different levels"),
        ({"covariates": ["DX"]}, "used twice"),
        ({"covariates": ["participant_id"]}, "used twice"),
        ({"covariates": ["name"]}, "looks like an ID"),
        ({"select": "sex=X"}, "matches no row"),
        ({"select": "sex"}, "COLUMN=VALUE"),
        ({"select": "sex=F"}, "'sex' is F for everyone"),
        ({"categorical": ["name"]}, "no covariate"),
    ],
)
def test_wrong_options_are_explained(study, options, message):
    study.table["name"] = list("abcdefghijkl")
    with pytest.raises(InputError, match=message):
        study.read(**options)


def test_an_adnimerge_shape(study):
    first = study.table.assign(VISCODE="bl", SITE=[2, 11, 11, 128] * 3, MMSE=[-4, -1, *range(20, 30)])
    study.table = pd.concat([first.assign(VISCODE="m12", dx=None), first[:-1]])
    with pytest.raises(InputError, match=r"(?s)sub-10 is repeated, on lines 2, 14.*--select"):
        study.read()
    cohort = study.read(select=["viscode=BL"], covariates=["SITE", "MMSE"])
    assert cohort.ids == study.ids[:-1]
    assert cohort.exclusions["who"].tolist() == ["sub-0"]
    assert list(cohort.covariates["SITE"].cat.categories) == ["2", "11", "128"]
    assert cohort.covariates["MMSE"].tolist()[:2] == [-4, -1]
    assert any("MMSE is -4 or -1 for 2 people" in note for note in cohort.notes)


def test_any_negative_far_below_the_other_values_is_pointed_out(study):
    study.table = study.table.assign(age=[-4.4, -2, 888.8, *range(70, 79)], change=[-2, *range(11)])
    notes = [note for note in study.read(covariates=["age", "change"]).notes if "such codes" in note]
    assert [note[:39] for note in notes] == ["age is -4.4 or -2 or 888.8 for 3 people"]


def test_site_na_and_group_none_are_values(study):
    study.table = study.table.assign(place=["NA", "NA", "EU"] * 4, dx=["None", "AD"] * 6)
    cohort = study.read(site="place", covariates=["age"])
    assert (cohort.site, list(cohort.covariates["place"].cat.categories)) == ("place", ["EU", "NA"])
    assert set(cohort.outcome) == {"None", "AD"}
    assert "NA in place was read as a category, for 8 people" in cohort.notes[0]
    with pytest.raises(InputError, match="If NA is a category"):
        study.read(covariates=["place"])


def test_repeated_people_are_allowed_on_request(study):
    study.table["person"] = [f"p{row // 2}" for row in range(12)]
    assert study.read(id_column="person", repeated=True).ids[:3] == ["p0", "p0", "p1"]


def test_a_row_without_an_id_is_named_by_its_line(study):
    study.table.loc[4, "participant_id"] = None
    with pytest.raises(InputError, match="no ID on line 6"):
        study.read()


def test_a_categorical_outcome_brings_its_order(study):
    frame = study.table.assign(dx=pd.Categorical(study.table.dx, ["CN", "MCI", "AD"]))
    assert Cohort.from_table(frame, PATTERN, study.space, outcome="dx").levels == ("CN", "AD")


def test_a_category_of_one_person_is_pointed_out(study):
    study.table.loc[0, "sex"] = "Female"
    assert study.read().notes == ["Only one person has sex Female. Is it misspelled?"]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (pd.Categorical(["CN", "AD"] * 6), None),
        (pd.Categorical(["CN", "MCI", "AD"] * 4), None),
        (pd.Categorical([2, 10] * 6), None),
        (pd.Categorical([2, 10, 1] * 4), None),
        (pd.Categorical(["CN", "AD"] * 6, ordered=True), ("AD", "CN")),
    ],
)
def test_categories_that_are_merely_sorted_give_the_outcome_no_order(study, cells, levels):
    cohort = Cohort.from_table(study.table.assign(dx=cells), PATTERN, study.space, outcome="dx")
    assert (cohort.levels, cohort.outcome.tolist()) == (levels, list(cells))


def test_ids_may_be_the_row_numbers_in_another_order(study):
    frame = study.table.assign(number=range(12, 0, -1))
    cohort = Cohort.from_table(frame, PATTERN, study.space, outcome="dx", id_column="number")
    assert cohort.outcome["12"] == "CN"


@pytest.mark.parametrize("options", [{"site": "site"}, {"categorical": "site"}, {}])
def test_na_among_numbered_groups_is_missing(study, options):
    study.table["site"] = ["NA", "NA", *"0011220011"]
    with pytest.raises(InputError, match="site is missing for 2 people") as error:
        study.read(covariates="site", **options)
    assert "--categorical" not in str(error.value)
    cohort = study.read(covariates="site", drop_missing=True, **options)
    assert list(cohort.covariates["site"].cat.categories) == ["0", "1", "2"]


@pytest.mark.parametrize("select", [["site=1", "Site=2"], {"site": 1, "SITE": [2]}])
def test_selections_of_one_column_add_up_in_any_spelling(study, select):
    study.table["site"] = [1, 2, 3, 4] * 3
    assert set(study.read(select=select).table["site"]) == {"1", "2"}


@pytest.mark.parametrize("column", ["participant_id", "RID"])
def test_a_selection_of_ids_is_told_without_them(study, column):
    study.table["RID"] = range(7000, 7012)
    chosen = study.table[column][:6].tolist()
    cohort = study.read(select={column: chosen})
    assert f"Selected 6 of 12 rows, those with a listed {column}." in cohort.notes
    assert set(cohort.exclusions["reason"]) == {f"no row with a listed {column}"}


def test_a_missing_cell_is_quoted(study):
    study.table.loc[[0, 1], "sex"] = "-", None
    with pytest.raises(InputError, match=r"sub-10, sub-100\. Read as missing: '-'\."):
        study.read()


@pytest.mark.parametrize(("value", "noted"), [(999, True), (9999, True), (99, False)])
def test_a_code_far_above_the_other_values_is_pointed_out(study, value, noted):
    study.table.loc[0, "age"] = value
    for roles in ({}, {"outcome": "age", "covariates": []}):
        assert (f"age is {value} for 1 person" in "".join(study.read(**roles).notes)) == noted


def test_several_codes_do_not_hide_each_other(study):
    study.table.loc[[0, 1], "age"] = 777, 999
    assert "age is 777 or 999 for 2 people" in "".join(study.read().notes)


@pytest.mark.parametrize(
    ("name", "values", "places"),
    [
        ("ScanSite", [1, 2, 3], True),
        ("site_number", [1, 2, 3], True),
        ("site", [1.1, 1.2, 2.1], True),
        ("age_center", [-2, 0, 3], False),
        ("motion_in_scanner", [0.1, 0.2, 0.4], False),
    ],
)
def test_numbers_are_places_if_the_name_and_the_values_allow(study, name, values, places):
    study.table[name] = values * 4
    assert (study.read(covariates=[name]).covariates[name].dtype == "category") == places
