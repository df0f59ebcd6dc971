"""The posterior predictive distribution: intervals, draws and checks.

Each function takes `Posterior.blocks`, so that only a few people are in memory at once.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import elementwise

from ..errors import InputError
from ..families import Gaussian, NegativeBinomial, Ordinal
from .draws import Block, Posterior, checked_probability, interval

type Blocks = Iterable[Block]
MAX_COUNT = 1e15
KEPT_REPLICATES = 200


def _normal_quantile(block: Block, level: float) -> np.ndarray:
    """(n,) a quantile of each person's mixture of T normals."""
    means = np.ascontiguousarray(block.predictor.T)
    sigma = np.broadcast_to(block.parameters["sigma"].T, means.shape)

    def excess(value: np.ndarray, person: np.ndarray) -> np.ndarray:
        rows = person.astype(int)
        return special.ndtr((value[:, None] - means[rows]) / sigma[rows]).mean(axis=1) - level

    own = means + sigma * special.ndtri(level)
    bracket = (own.min(axis=1) - sigma.min(), own.max(axis=1) + sigma.min())
    return elementwise.find_root(excess, bracket, args=(np.arange(len(means)),)).x


def _count_quantile(block: Block, level: float) -> np.ndarray:
    """(n,) the least count at which each person's mixture of T negative binomials reaches `level`.

    The search strides outwards from the quantile of one similar distribution, and then bisects.
    """
    predictor, shape = np.ascontiguousarray(block.predictor.T), block.parameters["shape"]
    chance = special.expit(np.log(shape) - predictor)
    similar = 1 / (1 / np.median(shape) + predictor.var(axis=1))
    guess = special.nbdtrik(level, similar, special.expit(np.log(similar) - predictor.mean(axis=1)))
    probe = np.ceil(np.nan_to_num(guess)).clip(0, MAX_COUNT - 1)
    below, above, stride = np.full(len(probe), -1.0), np.full(len(probe), MAX_COUNT), 1.0
    while len(rows := np.flatnonzero(above - below > 1)):
        reached = special.betainc(shape, probe[rows, None] + 1, chance[rows]).mean(axis=1) >= level
        above[rows[reached]], below[rows[~reached]] = probe[rows[reached]], probe[rows[~reached]]
        middle = (below[rows] + above[rows]) // 2
        probe[rows] = middle.clip(probe[rows] - stride, probe[rows] + stride)
        stride *= 2
    return above


def predictive_interval(posterior: Posterior, blocks: Blocks, probability: float) -> np.ndarray:
    """(n, 2) equal-tailed limits of each person's outcome: exact quantiles of the mixture over draws."""
    tail = (1 - checked_probability(probability)) / 2
    if isinstance(posterior.family, Ordinal):
        raise InputError("Predictive intervals are for scores and counts. For classes use predict_proba.")
    quantile = _normal_quantile if isinstance(posterior.family, Gaussian) else _count_quantile
    return np.concatenate([np.column_stack([quantile(x, tail), quantile(x, 1 - tail)]) for x in blocks])


def sample_outcomes(
    posterior: Posterior, blocks: Blocks, n_draws: int | None, rng: np.random.Generator
) -> np.ndarray:
    """(n_draws, n) outcomes, levels as their codes. A row's people share one draw of the parameters."""
    total = len(posterior.pooled["baseline"])
    if n_draws is not None and (not isinstance(n_draws, int | np.integer) or n_draws < 1):
        raise InputError(f"n_draws must be None or a whole number from 1 up, but got {n_draws!r}.")
    rows = np.arange(total) if n_draws is None else np.resize(rng.permutation(total), n_draws)
    return np.hstack([posterior.family.sample(*block.take(rows), rng) for block in blocks])


class _Statistics:
    """Statistics of T sets of outcomes, gathered from one block of people after another."""

    def __init__(self, posterior: Posterior, origin: float, levels: Sequence[object]) -> None:
        self.posterior, self.origin, self.count = posterior, origin, 0
        self.shares = {f"share of {level}": code for code, level in enumerate(levels)}
        if isinstance(posterior.family, NegativeBinomial):
            self.shares = {"share of zeros": 0}
        self.sums: np.ndarray = np.zeros(1)
        self.least: np.ndarray = np.array(np.inf)
        self.most: np.ndarray = np.array(-np.inf)

    def _log_likelihood(self, y: np.ndarray, block: Block) -> np.ndarray:
        family = self.posterior.family
        if y.ndim == 1 or not isinstance(family, Ordinal):
            return family.log_likelihood(y, *block)
        # An ordinal family takes one level for each person, not one for each draw and person.
        levels = (np.full(y.shape[1], level) for level in range(family.n_levels))
        return np.sum([(y == x) * family.log_likelihood(x, *block) for x in levels], axis=0)

    def add(self, y: np.ndarray, block: Block) -> None:
        """Count in the outcomes (n,) or (T, n) of a block of people."""
        offsets = y - self.origin
        terms = [self._log_likelihood(y, block), offsets, offsets**2, offsets**2 * offsets]
        terms += [y == code for code in self.shares.values()]
        self.sums = self.sums + np.array(np.broadcast_arrays(*(term.sum(axis=-1) for term in terms)))
        self.least, self.most = np.minimum(self.least, y.min(axis=-1)), np.maximum(self.most, y.max(axis=-1))
        self.count += y.shape[-1]

    def values(self) -> dict[str, np.ndarray]:
        """(T,) each statistic."""
        log_likelihood, first, second, third, *shares = self.sums / self.count
        found = dict(zip(self.shares, shares, strict=True)) | {"log loss": -log_likelihood}
        if isinstance(self.posterior.family, Ordinal):
            return found
        sd = np.sqrt(np.maximum(second - first**2, 0))
        skewness = (third - 3 * first * second + 2 * first**3) / np.where(sd > 0, sd, np.inf) ** 3
        moments = {"mean": first + self.origin, "sd": sd, "skewness": skewness}
        return moments | {"minimum": self.least, "maximum": self.most} | found


def predictive_check(
    posterior: Posterior, blocks: Blocks, y: np.ndarray, levels: Sequence[object], rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Statistics of the outcome `y` (n,) beside those of one replicate for each draw, and (k, n) of those.

    `levels` names the codes of a classifier's outcome, and is empty otherwise.
    """
    family, total = posterior.family, len(posterior.pooled["baseline"])
    shown, kept = np.linspace(0, total - 1, min(total, KEPT_REPLICATES)).astype(int), []
    observed, replicated = (_Statistics(posterior, float(y.mean()), levels) for _ in range(2))
    for block in blocks:
        observed.add(y[observed.count : observed.count + block.predictor.shape[1]], block)
        replicated.add(outcomes := family.sample(*block, rng), block)
        kept.append(outcomes[shown])
    rows = []
    for (name, seen), drawn in zip(observed.values().items(), replicated.values().values(), strict=True):
        above = np.mean(drawn > seen) + np.mean(drawn == seen) / 2
        rows.append([name, np.mean(seen), drawn.mean(), *interval(drawn, 0.95), above])
    columns = ["statistic", "observed", "mean", "low", "high", "tail_probability"]
    return pd.DataFrame(rows, columns=columns), np.hstack(kept)
