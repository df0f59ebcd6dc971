"""The engine's updates against direct algebra. Steps run here as plain Python."""

import numpy as np
import pytest

from neurosir.kernels import blocks
from neurosir.kernels.jit import record
from neurosir.kernels.regression import NULL, SCALARS, load_people
from neurosir.priors.partition import allocate

N, UNITS = 40, 12


def direct(regression, fixed, weights, y, labels, variances):
    """The log marginal likelihood, V and m, from scratch."""
    members = labels[:, None] == np.arange(len(fixed), len(variances))
    columns = np.column_stack([fixed.T, regression.images.T.astype(float) @ members])
    covariance = np.linalg.inv(columns.T @ (weights[:, None] * columns) + np.diag(1 / variances))
    marginal = np.diag(1 / weights) + (columns * variances) @ columns.T
    rss, now = y @ np.linalg.solve(marginal, y), regression.now
    misfit = rss / 2 if now.noise_shape < 0 else (now.noise_shape + N / 2) * np.log(2 * now.noise_rate + rss)
    return -np.linalg.slogdet(marginal)[1] / 2 - misfit, covariance, covariance @ (columns.T @ (weights * y))


@pytest.mark.parametrize("noise_shape", [-1.0, 2.0])
def test_prices_and_updates_match_direct_algebra(noise_shape):
    rng = np.random.default_rng(0)
    images, fixed = (rng.standard_normal((k, N)).astype(np.float32) for k in (UNITS, 2))
    y, weights = images[:4].sum(axis=0) + rng.standard_normal(N), rng.uniform(0.3, 2, N)
    labels = rng.choice([NULL, 2, 3], UNITS).astype(np.int32)
    now = record(SCALARS, n_fixed=2, n_columns=4, n_people=N, heat=1, noise_shape=noise_shape, noise_rate=0.5)
    now.shrinkage = 0.7
    regression = allocate(images, fixed, labels, 20, now)
    load_people(regression, y, weights)
    changes = set()
    for _ in range(150):
        source, count = labels[rng.integers(UNITS)], now.n_columns
        block = rng.permutation(np.flatnonzero(labels == source))[: rng.integers(1, 5)]
        before = direct(regression, fixed, weights, y, labels, regression.variances[:count])[0]
        blocks.inspect_block(regression, block, source)
        target = rng.choice([NULL, *range(2, count), blocks.own_column(regression, source, len(block), rng)])
        price = blocks.price(regression, source, target)
        if target != source:
            blocks.move_block(regression, block, source, target)
        count, change = now.n_columns, now.n_columns - count
        changes.add(change)
        after, covariance, mean = direct(regression, fixed, weights, y, labels, regression.variances[:count])
        assert price == pytest.approx(after - before, abs=1e-3)
        np.testing.assert_allclose(regression.covariance[:count, :count], covariance, atol=1e-4)
        np.testing.assert_allclose(regression.mean[:count], mean, atol=1e-3)
    assert changes == {-1, 0, 1}
