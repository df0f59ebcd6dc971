"""Intervals on cross-validated scores and on their paired differences.

Groups are reweighted at random (Rubin's Bayesian bootstrap), with one weight for all of a group's rows,
repeats and models. That treats the predictions as fixed, but each person also trains the folds that predict
the others. In a linear model without signal, the score is a sum over pairs of people in which each pair
appears twice, once each way, so its variance is twice what resampling finds. Variances are doubled for that.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from .metrics import Scorer

CONFIDENCE = 0.95
RESAMPLES = 1000
WEIGHTS_AT_ONCE = 2_000_000
SHARED_TRAINING = 2.0
DIRECTIONS = {"auc": 1, "log_loss": -1, "brier": -1, "sensitivity": 1, "specificity": 1, "r2": 1, "rmse": -1}
"""The metrics that models are compared on: 1 where higher is better, −1 where lower is."""


@dataclass(frozen=True)
class Resampled:
    """Each model's metrics, as arrays of the observed value followed by the resampled ones.

    Attributes
    ----------
    rarest : int
        The number of people at the rarest level, which sets the interval of a share that is 0 or 1.
    freedom : float
        The degrees of freedom of a variance between the groups: one fewer than there are, if they are equal.
    by_person : Resampled, optional
        If groups hold several people. A few groups can agree by chance, so no interval is narrower than this.
    """

    values: dict[str, dict[str, np.ndarray]]
    n_groups: int
    rarest: int
    freedom: float
    by_person: Resampled | None = None

    @classmethod
    def of(cls, scorers: Mapping[str, Scorer], groups: np.ndarray, rarest: int, seed: int) -> Resampled:
        """Score every model under the same weights; `groups` (n,) are numbered from 0."""
        rng, count = np.random.default_rng(seed), int(groups.max()) + 1
        step = int(np.clip(WEIGHTS_AT_ONCE // len(groups), 1, RESAMPLES))
        blocks = []
        for start in range(-step, RESAMPLES, step):
            weights = np.ones((1, count)) if start < 0 else rng.standard_exponential((step, count))
            blocks.append({name: scorer(weights[:, groups]) for name, scorer in scorers.items()})
        values = {
            name: {metric: np.concatenate([block[name][metric] for block in blocks]) for metric in metrics}
            for name, metrics in blocks[0].items()
        }
        # Satterthwaite's approximation, for a variance of rows that are summed by group.
        shares = np.bincount(groups) / len(groups)
        squares, cubes = np.sum(shares**2), np.sum(shares**3)
        return cls(values, count, rarest, (1 - squares) ** 2 / (squares - 2 * cubes + squares**2))

    def _widest(self, limits: Callable[[Resampled], np.ndarray]) -> np.ndarray:
        found = np.array([limits(each) for each in (self, self.by_person) if each])
        return np.array([found[:, 0].min(), found[:, 1].max()])

    def _score_limits(self, name: str, metric: str) -> np.ndarray:
        return self._widest(lambda each: each._limits(metric, each.values[name][metric]))

    def _gap_limits(self, name: str, baseline: str, metric: str) -> np.ndarray:
        return self._widest(
            lambda each: each._around(each.values[name][metric] - each.values[baseline][metric])
        )

    def scores(self) -> pd.DataFrame:
        """Columns model, metric, value, low and high."""
        rows = [
            (name, metric, values[0], *self._score_limits(name, metric))
            for name, metrics in self.values.items()
            for metric, values in metrics.items()
        ]
        return pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high"])

    def differences(self, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
        """Model − baseline for each of these pairs, with its limits and a verdict."""
        rows = []
        for name, baseline in pairs:
            for metric in (metric for metric in self.values[name] if metric in DIRECTIONS):
                gap = self.values[name][metric][0] - self.values[baseline][metric][0]
                low, high = self._gap_limits(name, baseline, metric)
                least, most = np.sort(DIRECTIONS[metric] * np.array([low, high]))
                verdict = "gain" if least > 1e-12 else "worse" if most < -1e-12 else "no gain"
                rows.append((name, baseline, metric, gap, low, high, verdict))
        return pd.DataFrame(
            rows, columns=["model", "baseline", "metric", "difference", "low", "high", "verdict"]
        )

    @property
    def _quantile(self) -> float:
        return stats.t.ppf((1 + CONFIDENCE) / 2, self.freedom)

    def _variance(self, values: np.ndarray) -> float:
        # The Bayesian bootstrap's variance of a mean of G values is (G − 1) / (G + 1) of the unbiased one.
        return values[1:].var() * SHARED_TRAINING * (self.n_groups + 1) / (self.n_groups - 1)

    def _around(self, values: np.ndarray) -> np.ndarray:
        return values[0] + np.array([-1, 1]) * self._quantile * np.sqrt(self._variance(values))

    def _limits(self, metric: str, values: np.ndarray) -> np.ndarray:
        """Limits that stay within the metric's range."""
        if metric in ("auc", "sensitivity", "specificity"):
            return self._wilson(values)
        if metric in ("log_loss", "brier", "rmse"):
            return np.exp(self._around(np.log(np.maximum(values, 1e-300))))
        if metric == "r2":
            return 1 - self._limits("rmse", 1 - values)[::-1]
        return self._around(values)

    def _wilson(self, values: np.ndarray) -> np.ndarray:
        """Wilson's limits for a share, from the number of independent trials that has its variance."""
        spread = max(values[0] * (1 - values[0]), 0)
        per_trial = SHARED_TRAINING / self.rarest if spread < 1e-12 else self._variance(values) / spread
        pull = self._quantile**2 * per_trial
        half = np.sqrt(pull * spread + pull**2 / 4)
        return np.clip((values[0] + pull / 2 + np.array([-half, half])) / (1 + pull), 0, 1)
