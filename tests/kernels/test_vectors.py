import numpy as np
import pytest

from neurosir.kernels.vectors import add_rows


@pytest.mark.parametrize("used", range(10))
def test_add_rows_reads_just_the_rows_that_have_a_weight(used):
    rng = np.random.default_rng(used)
    rows, target = rng.normal(size=(12, 5)).astype(np.float32), np.ones(5, np.float32)
    weights = rng.normal(size=12) * (rng.permutation(12) < used)
    expected = 1 + weights @ rows
    rows[weights == 0] = np.nan
    add_rows(target, weights, rows)
    np.testing.assert_allclose(target, expected, atol=1e-5)
