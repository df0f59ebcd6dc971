import numpy as np
import pandas as pd
import pytest

from neurosir.cohort import Cohort, CovariateEncoder
from neurosir.errors import InputError

PEOPLE = pd.DataFrame({"age": [60.0, 70, 80, 65, 75, 72], "sex": list("MFMFFM"), "site": [1, 1, 2, 2, 3, 3]})


def fit(frame=PEOPLE, **options):
    return CovariateEncoder.fit(frame, len(frame), **options)


def test_the_design_is_centred_and_scaled():
    encoder = fit(site="site")
    assert encoder.names == ["age", "sex[M]", "site[1]", "site[2]", "site[3]"]
    assert encoder.shrunken.tolist() == [False, False, True, True, True]
    assert encoder.references == {"sex": "F"}
    design = encoder.transform(PEOPLE, 6)
    raw = np.column_stack([PEOPLE.age, PEOPLE.sex == "M", *(PEOPLE.site == k for k in (1, 2, 3))])
    np.testing.assert_allclose(design, (raw - encoder.centers) / encoder.scales)
    np.testing.assert_allclose(design.mean(axis=0), 0, atol=1e-12)
    assert design[:, 0].std() == pytest.approx(1)
    assert CovariateEncoder.from_json(encoder.to_json()) == encoder


def test_order_units_and_batch_do_not_matter():
    design = fit().transform(PEOPLE, 6)
    assert fit(PEOPLE[::-1]) == fit()
    for factor in (1e-9, 1e9):
        other = PEOPLE.assign(age=factor * (PEOPLE.age + 2000))
        np.testing.assert_allclose(fit(other).transform(other, 6), design)
    np.testing.assert_array_equal(fit().transform(PEOPLE.iloc[[2], ::-1], 1), design[[2]])
    np.testing.assert_array_equal(fit().transform(PEOPLE.to_numpy(), 6), design)


def test_none_arrays_series_and_booleans():
    assert CovariateEncoder.fit(None, 4).transform(None, 3).shape == (3, 0)
    assert fit(PEOPLE.age.to_numpy()).names == ["x0"]
    assert fit((PEOPLE.age > 70).rename("old")).names == ["old[True]"]


def test_a_declared_first_category_is_the_reference_and_an_absent_one_is_average():
    encoder = fit(pd.DataFrame({"sex": pd.Categorical(PEOPLE.sex, ["X", "M", "F"])}))
    assert encoder.names == ["sex[F]"]
    assert encoder.transform(pd.DataFrame({"sex": ["X", "f"]}), 2).tolist() == [[0], [0.5]]


def test_an_unseen_category_is_refused_but_an_unseen_site_is_average():
    encoder = fit(site="site")
    with pytest.raises(InputError, match="not seen: 'X' for row 0"):
        encoder.transform(PEOPLE.assign(sex="X"), 6)
    assert not encoder.transform(PEOPLE.assign(site=9), 6)[:, 2:].any()
    np.testing.assert_array_equal(
        encoder.transform(PEOPLE.astype({"site": float}), 6), encoder.transform(PEOPLE, 6)
    )


def test_wrong_columns_are_named():
    with pytest.raises(InputError, match="missing: age; unexpected: years"):
        fit().transform(PEOPLE.rename(columns={"age": "years"}), 6)
    with pytest.raises(InputError, match="missing: age, sex, site"):
        fit().transform(None, 6)
    with pytest.raises(InputError, match="3 covariates, but 2"):
        fit().transform(np.ones((6, 2)), 6)
    with pytest.raises(InputError, match="5 images"):
        fit().transform(PEOPLE, 5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": [60, np.nan, 80, 65, 75, 72]}, "'age' is missing .* row 1"),
        ({"sex": ["M", "F", None, "F", "F", "M"]}, "'sex' is missing .* row 2"),
        ({"age": ["60", "70", "89+", "65", "75", "72"]}, r"'89\+' for row 2"),
        ({"age": 0.1}, "'age' is 0.1 for everyone"),
        ({"sex": "F"}, "'sex' is F for everyone"),
        ({"months": 12 * PEOPLE.age}, "months is collinear with age:"),
        ({"male": PEOPLE.sex == "M"}, r"male\[True\] is collinear with sex\[M\]"),
        ({"name": list("abcdef")}, "looks like an ID"),
        ({"scan": pd.date_range("2020-01-01", periods=6)}, "dates"),
    ],
)
def test_unusable_covariates_are_named(change, message):
    with pytest.raises(InputError, match=message):
        fit(PEOPLE.assign(**change))


def test_numbers_that_name_sites_are_categories_and_new_people_may_all_differ():
    assert fit().names[2:] == ["site[2]", "site[3]"]
    assert fit(PEOPLE.rename(columns={"site": "km_to_center"})).names[2:] == ["km_to_center"]
    assert fit(PEOPLE.assign(site=[0, 1, 1, 0, 1, 1])).names[2:] == ["site"]
    cohort = Cohort(np.zeros((6, 2)), PEOPLE)
    assert fit(cohort[:4].covariates).absent["site"] == ["3"]
    encoder = fit(pd.DataFrame({"site": [*range(6)] * 2}))
    apart = Cohort(np.zeros((6, 2)), {"site": range(6)}).covariates
    assert np.linalg.matrix_rank(encoder.transform(apart, 6)) == 5
    with pytest.raises(InputError, match=r"looks like an ID.*site="):
        fit(apart)
    with pytest.raises(InputError, match="looks like an ID"):
        fit(Cohort(np.zeros((8, 2)), {"name": list("abcdefgh")})[:7].covariates)


def test_one_new_person_may_be_a_row_or_a_dict():
    encoder = fit(site="site")
    for person in PEOPLE.iloc[2], PEOPLE.iloc[2].to_dict():
        np.testing.assert_array_equal(encoder.transform(person, 1), encoder.transform(PEOPLE, 6)[2:3])
    with pytest.raises(InputError, match="age has 2, sex has 3"):
        encoder.transform({"age": [60, 70], "sex": list("MFM")}, 2)
