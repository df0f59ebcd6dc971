"""Estimates of how well a fit predicts new people: each person's expected log predictive density (elpd)."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp


def log_mean_density(log_likelihood: np.ndarray) -> np.ndarray:
    """(n,) from (T, n). For people whom the chain has not seen, this is the elpd itself."""
    return logsumexp(log_likelihood, axis=0) - np.log(len(log_likelihood))


def waic(log_likelihood: np.ndarray) -> np.ndarray:
    """(n,) from (T, n) for the training set (Watanabe 2010). WAIC is −2 times the sum."""
    return log_mean_density(log_likelihood) - log_likelihood.var(axis=0, ddof=1)


def psis_loo(log_likelihood: np.ndarray) -> np.ndarray:
    """(n,) from (T, n) for the training set, by Pareto-smoothed importance sampling (Vehtari et al. 2017)."""
    from arviz_stats.base import array_stats

    elpd = log_mean_density(log_likelihood)
    varying = (
        np.ptp(log_likelihood, axis=0) > 1e-6
    )  # someone whom every draw predicts alike has no tail to fit
    if varying.any():
        with np.errstate(all="ignore"):  # a tail too heavy to fit is left unsmoothed
            elpd[varying] = array_stats.loo(log_likelihood.T[varying, None])[0]
    return elpd


CRITERIA: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "kfold": log_mean_density,
    "loo": psis_loo,
    "waic": waic,
}
