import numpy as np
import pandas as pd
import pytest

from neurosir.cohort.cells import typed
from neurosir.errors import InputError


def column(*cells, name="x", **options):
    return typed(pd.Series(cells, [f"sub-{i}" for i in range(len(cells))], object, name), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["71,5", "80", "1,234"], [71.5, 80, 1.234]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234,567", "987,654"], [1234567, 987654]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234", "−2", "1e3", "0"], [1234, -2, 1000, 0]),
        (["1", "n/a", "NA", None, "#N/A", "#NULL!"], [1, *[np.nan] * 5]),
        (["1.316", "999", "1.205"], [1.316, 999, 1.205]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_array_equal(column(*cells), values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["71", "89+", "80"], r"'89\+' for sub-1"),
        (["71", "7O", "80"], "'7O' for sub-1"),
        (["71", "inf", "80"], "'inf' for sub-1"),
        (["0.512", "2,345", "1.25"], "'2,345' for sub-1, which may be"),
        (["1", "2", "3", *["not done"] * 5], "'not done' for sub-3"),
        (["950", "1.316", "987"], "may be 1.316 or 1316"),
        (["1,234", "2,345"], "may be 1234 or 1.234"),
        (["2020-01-02", "2021-03-04"], "dates"),
        (["01/02/2020", "03/04/2021"], "dates"),
        (["2015-02", "2015-03"], "dates"),
        (["08:30:00", "2:15 PM"], "times"),
        (pd.to_timedelta([120, 240], "D"), "times such as '120 days"),
        ([f"{age} years" for age in range(60, 67)], "should hold numbers"),
    ],
)
def test_unclear_cells_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells)


def test_a_point_is_unclear_in_a_table_with_decimal_commas():
    assert column("1,234", "2,500", marks={","}).tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match="may be"):
        column("1.234", "2.500", marks={","})


@pytest.mark.parametrize("mark", ".,")
def test_other_columns_cannot_make_thousands_among_hundreds_into_units(mark):
    with pytest.raises(InputError, match="may be"):
        column("950", f"1{mark}267", "987", marks={mark})


def test_categories_ignore_case_and_sort_numbers_by_value():
    assert column("M", "f", "m", "F", "F", "M").tolist() == list("MFMFFM")
    assert column("Zürich", "Zu\u0308rich", "ＣＮ", "CN", "CN.", "CN").tolist() == ["Zürich"] * 2 + ["CN"] * 4
    assert list(column("10", "2.0", "2", category=True).cat.categories) == ["2", "10"]


def test_decimal_codes_match_in_any_spelling_but_a_numbering_stays():
    assert column("1.5", "1.50", "1,5", ".5", "0.500", "0.5", category=True).nunique() == 2
    assert column("1.1", "1.10", "1.000", "1", category=True).nunique() == 4


def test_none_is_a_group_and_na_is_a_site_but_not_a_sex():
    assert column("None", "AD").notna().all()
    assert column("NA", "EU", name="Site").notna().all()
    assert column("NA", "EU", category=True).notna().all()
    assert column("F", "NA", "M", name="sex").isna().tolist() == [False, True, False]


def test_minus_is_a_level_only_beside_plus():
    assert column("+", "-", "n/a").cat.codes.tolist() == [0, 1, -1]
    assert column("F", "-", "M").isna().tolist() == [False, True, False]
