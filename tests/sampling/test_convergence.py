import numpy as np
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from neurosir.sampling.convergence import Convergence, diagnose


def chains(correlations, length=400):
    noise = np.random.default_rng(0).standard_normal((len(correlations), 4, length))
    return np.stack([lfilter([1], [1, -rho], row) for rho, row in zip(correlations, noise, strict=True)], -1)


def test_statistics_agree_with_arviz():
    draws = chains([0, 0.5, 0.8, 0.95, 0.6, 0.6])
    draws[..., 4] = np.exp(3 * draws[..., 4])
    draws[..., 5] = draws[..., 5].clip(0.5)  # mostly ties, as under a spike at zero
    rhat, ess = diagnose(draws)
    axes = {"chain_axis": 0, "draw_axis": 1}
    np.testing.assert_allclose(rhat, array_stats.rhat(draws, method="z_scale", **axes), rtol=1e-4)
    np.testing.assert_allclose(ess, array_stats.ess(draws, method="bulk", **axes), rtol=0.06)


def test_the_rule_allows_one_unit_in_a_hundred_but_no_covariate():
    draws = chains([0] * 200)
    draws[..., 0] = 0  # a constant has converged
    assert Convergence.of(draws, draws[..., :2]).converged
    draws[0, :, 1:3] += 3
    assert Convergence.of(draws, draws[..., :1]).converged
    assert not Convergence.of(draws, draws[..., :2]).converged
    draws[0, :, 3] += 3
    assert not Convergence.of(draws, draws[..., :1]).converged


def test_chains_stuck_at_different_constants_have_not_converged():
    stuck = np.broadcast_to(np.arange(4.0)[:, None, None], (4, 100, 1))
    assert not Convergence.of(stuck, chains([0], 100)).converged
