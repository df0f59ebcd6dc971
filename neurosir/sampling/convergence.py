"""The stopping rule: rank-normalised split R-hat and bulk ESS (Vehtari et al. 2021).

These are ArviZ's statistics, computed for thousands of units at once, because a fit checks them often.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from ..threads import thread_map

MAX_RHAT = 1.05
MIN_ESS = 100
UNIT_SHARE = 0.99


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace each row by the normal scores of its ranks; ties share their average rank."""
    count = values.shape[1]
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    scores = special.ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4)).astype(np.float32)
    result = np.empty(values.shape, np.float32)
    np.put_along_axis(result, order, scores[::2], axis=1)
    tied = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
    for row in np.flatnonzero(tied > 3):  # a few ties are accidents of rounding, and change nothing
        first, after = (np.searchsorted(ordered[row], ordered[row], side) for side in ("left", "right"))
        result[row, order[row]] = scores[first + after - 1]
    return result


def _diagnose(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size, n_halves, length = halves.shape
    scores = _normal_scores(np.ascontiguousarray(halves).reshape(size, -1)).reshape(halves.shape)
    means = scores.mean(axis=2, keepdims=True)
    padded = fft.next_fast_len(2 * length, real=True)
    spectra = fft.rfft(scores - means, padded)
    covariances = fft.irfft((spectra.real**2 + spectra.imag**2).mean(axis=1), padded)[:, :length] / length
    within = covariances[:, :1] * length / (length - 1)
    total = covariances[:, :1] + means.var(axis=1, ddof=1)
    constant = total[:, 0] < 1e-9
    total[constant] = within[constant] = 1
    correlations = 1 - (within - covariances) / total
    correlations[:, 0] = 1
    pairs = correlations[:, 0 : length - 1 : 2] + correlations[:, 1:length:2]
    time = 2 * np.minimum.accumulate(pairs, axis=1).clip(0).sum(axis=1) - 1  # Geyer's monotone sequence
    count = n_halves * length
    ess = np.where(constant, count, count / np.maximum(time, 1 / np.log10(count)))
    return np.sqrt(total / np.maximum(within, 1e-12))[:, 0], ess


def diagnose(draws: np.ndarray, n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """R-hat and bulk ESS, (k,) each, of draws (chains, draws, k). A constant counts as converged."""
    n_chains, length, size = draws.shape
    half = length // 2
    if half < 2:
        return np.full(size, np.inf), np.zeros(size)
    halves = draws[:, length - 2 * half :].reshape(2 * n_chains, half, size).transpose(2, 0, 1)
    blocks = thread_map(_diagnose, np.split(halves, range(128, size, 128)), n_jobs if size > 512 else 1)
    return np.concatenate([rhat for rhat, _ in blocks]), np.concatenate([ess for _, ess in blocks])


def _worst(units: np.ndarray, covariates: np.ndarray) -> float:
    """The largest value among the covariates and all but the worst units."""
    return float(max(np.quantile(units, UNIT_SHARE, method="inverted_cdf"), covariates.max()))


@dataclass(frozen=True)
class Convergence:
    """R-hat and bulk ESS of each unit's effect (U,), and of the intercept and covariates (q,)."""

    unit_rhat: np.ndarray
    unit_ess: np.ndarray
    covariate_rhat: np.ndarray
    covariate_ess: np.ndarray

    @classmethod
    def of(cls, coef: np.ndarray, fixed: np.ndarray, n_jobs: int | None = None) -> Convergence:
        return cls(*diagnose(coef, n_jobs), *diagnose(fixed))

    @property
    def rhat(self) -> float:
        """The R-hat that the covariates and 99% of the units stay under."""
        return _worst(self.unit_rhat, self.covariate_rhat)

    @property
    def ess(self) -> float:
        """The ESS that the covariates and 99% of the units exceed."""
        return -_worst(-self.unit_ess, -self.covariate_ess)

    @property
    def shortfall(self) -> float:
        """About how many times as many draws the rule needs; it is met at 1 or below."""
        pairs = (self.unit_rhat, self.unit_ess), (self.covariate_rhat, self.covariate_ess)
        return _worst(
            *(np.maximum((r - 1) / (MAX_RHAT - 1), MIN_ESS / np.maximum(e, 1e-9)) for r, e in pairs)
        )

    @property
    def converged(self) -> bool:
        return self.shortfall <= 1
