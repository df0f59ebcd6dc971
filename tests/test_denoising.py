import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import neurosir as ns

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"n_chains": 2, "max_sweeps": 200, "random_state": 0, "verbose": 0}
GRID = ns.Grid((16, 16))
TRUTH = np.zeros(GRID.shape)
TRUTH[2:8, 3:10], TRUTH[11:, 8:] = 3, -3
NOISY = TRUTH + 0.5 * np.random.default_rng(0).standard_normal(GRID.shape)


def test_it_finds_the_regions_the_noise_and_honest_intervals():
    found, truth = ns.denoise(NOISY, GRID, **QUICK), TRUTH.ravel()
    low, high = found.interval(0.99).T
    assert np.mean((found.mean - truth) ** 2) < 0.5**2 / 10
    assert np.mean((low <= truth) & (truth <= high)) > 0.95
    assert found.noise == pytest.approx(0.5, rel=0.1)
    assert adjusted_rand_score(truth, found.partition) > 0.98
    assert (found.pip[truth != 0] > 0.99).all()


def test_units_baseline_and_threads_change_nothing():
    plain = ns.denoise(NOISY, GRID, **QUICK | {"max_sweeps": 20})
    scaled = ns.denoise(1024 * NOISY.ravel() + 8, GRID, baseline=8, n_jobs=2, **QUICK | {"max_sweeps": 20})
    np.testing.assert_allclose((scaled.mean - 8) / 1024, plain.mean, atol=1e-5)


def test_missing_elements_are_left_out_of_superpixels():
    values = NOISY.copy()
    values[9] = np.nan
    found, gap = ns.denoise(values, GRID, n_superpixels=100, **QUICK), np.isnan(values.ravel())
    assert np.isnan(found.mean[gap]).all()
    assert (found.partition[gap] == -1).all()
    assert np.median(np.abs(found.mean - TRUTH.ravel())[~gap]) < 0.15


def test_a_map_without_noise_comes_back():
    np.testing.assert_allclose(ns.denoise(TRUTH, GRID, **QUICK).mean, TRUTH.ravel(), atol=0.01)


def test_a_short_run_says_so():
    with pytest.warns(ConvergenceWarning, match="max_sweeps"):
        assert not ns.denoise(NOISY, GRID, **QUICK | {"max_sweeps": 10}).converged


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones(256), {}, "same value"),
        (np.full(256, np.nan), {}, "NaN"),
        (np.where(TRUTH > 0, np.inf, NOISY), {}, "42 elements have an infinite"),
        (np.arange(255.0), {}, "255 values"),
        ([NOISY, NOISY], {}, "one map"),
        (NOISY, {"prior": "forest"}, "TLoHo"),
        (NOISY, {"baseline": np.nan}, "baseline"),
        (NOISY, {"n_chains": 0}, "n_chains"),
        (NOISY, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_refused(values, options, message):
    with pytest.raises(ns.InputError, match=message):
        ns.denoise(values, GRID, **options)
