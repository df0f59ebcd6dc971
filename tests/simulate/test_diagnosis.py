import numpy as np
import pytest
from scipy import optimize, special

from neurosir.errors import InputError
from neurosir.simulate import diagnosis_cohort


def test_the_cohort_looks_like_a_thickness_study():
    cohort = diagnosis_cohort()
    assert list(cohort.table) == ["participant_id", "diagnosis", "age", "sex", "apoe4"]
    assert cohort.table.participant_id.is_unique
    assert cohort.X.shape == (300, cohort.space.size)
    assert 0 < cohort.X.min() < cohort.X.max() < 2.5
    assert np.corrcoef(cohort.table.age, cohort.X.mean(axis=1))[0, 1] < -0.3
    assert cohort.space.graph.subgraph(cohort.coef != 0).pieces.max() == 2
    np.testing.assert_array_equal(cohort.X, diagnosis_cohort().X)


def test_a_probit_fit_recovers_the_stated_truth():
    cohort = diagnosis_cohort(4000, 1)
    table = cohort.table
    design = np.column_stack([cohort.X @ cohort.coef, table.age, table.sex == "M", table.apoe4]).astype(float)
    design = np.column_stack([design - design.mean(axis=0), np.ones(4000)])
    signs = np.where(table.diagnosis == "AD", 1, -1)
    fit = optimize.minimize(lambda slopes: -special.log_ndtr(signs * (design @ slopes)).sum(), np.zeros(5))
    errors = np.abs(fit.x - [1, *cohort.covariate_effects.values(), 0])
    assert (errors < [0.12, 0.02, 0.25, 0.22, 0.25]).all()


def test_three_levels_are_ordered_and_about_equally_common():
    cohort = diagnosis_cohort(900, levels=("CN", "MCI", "AD"))
    groups = [(cohort.X @ cohort.coef)[cohort.table.diagnosis == level] for level in cohort.levels]
    assert groups[0].mean() < groups[1].mean() < groups[2].mean()
    np.testing.assert_allclose([len(group) for group in groups], 300, atol=50)
    with pytest.raises(InputError, match="levels"):
        diagnosis_cohort(levels=("CN", "CN"))


def test_signal_scales_the_true_map():
    weak, strong = (diagnosis_cohort(5, signal=signal) for signal in (1, 2))
    np.testing.assert_allclose(2 * weak.coef, strong.coef)
    assert weak.coef.any()
