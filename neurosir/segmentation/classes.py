"""The Gaussian classes of a mixture, their prior, and what every mixture sampler shares."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import gammaln
from sklearn.cluster import KMeans

from ..errors import InputError
from ..kernels.jit import record
from ..kernels.mixture import MIXTURE
from ..kernels.tallies import Tally, allocate_tally
from ..posterior.partitions import spaced
from ..priors.base import Sampler
from ..spaces import Graph

MOST_CONTRASTS = 32
WATCHED_PAIRS = 400
"""The stopping rule follows whether each of this many pairs of units shares a class."""
KMEANS_UNITS = 20_000
ROUNDING = 1e-12
"""Means of a constant over uneven areas differ by less than this share of it."""


@dataclass(frozen=True, kw_only=True)
class Wishart:
    """The normal-inverse-Wishart prior of a class, set from the data as by Fraley and Raftery (2007).

    With d features, a class's covariance is inverse Wishart with d + 2 degrees of freedom and the scale
    matrix cov(features) / classes^(2/d). Its mean is normal about the image's, with that covariance
    over `mean_count`.

    Parameters
    ----------
    shared : bool
        Whether all classes have one covariance. That keeps a class from widening to take in mixed
        voxels, and suits a fixed number of tissues.
    classes : float
        A class is expected to fill about one part in this many of the feature space.
    mean_count : float
        κ₀, the number of units that the prior on a mean is worth.
    """

    shared: bool = False
    classes: float = 10.0
    mean_count: float = 0.01

    def __post_init__(self) -> None:
        if not isinstance(self.shared, bool | np.bool_):
            raise InputError(f"Wishart(shared=...) must be True or False, but got {self.shared!r}.")
        for name, value in [("classes", self.classes), ("mean_count", self.mean_count)]:
            if not (isinstance(value, Real) and 0 < float(value) <= 1e4):
                raise InputError(
                    f"Wishart({name}=...) must be above 0 and at most 10,000, but got {value!r}."
                )

    def spread(self, dimension: int) -> float:
        """ψ: the scale matrix is ψI for whitened features."""
        return self.classes ** (-2 / dimension)

    def tally(self, features: np.ndarray, labels: np.ndarray, room: int) -> Tally:
        """The kernels' state for whitened `features` (U, d), which shares `labels` (U,)."""
        size, d = features.shape
        rows, columns = np.tril_indices(d)
        statistics = np.column_stack([np.ones(size), features, features[:, rows] * features[:, columns]])
        counts, freedom = np.arange(size + 1), d + 2
        constants = -d / 2 * np.log1p(counts / self.mean_count)
        if not self.shared:
            constants += sum(
                gammaln((freedom + counts - i) / 2) - gammaln((freedom - i) / 2) for i in range(d)
            )
            constants += freedom * d / 2 * np.log(self.spread(d))
        now = record(MIXTURE, dimension=d, mean_count=self.mean_count, freedom=freedom, spread=self.spread(d))
        now.shared = self.shared
        return allocate_tally(np.ascontiguousarray(statistics), labels, room, constants, now)


def whiten(features: np.ndarray) -> np.ndarray:
    """Principal components (U, ≤ d) of unit variance, without the constant or repeated features."""
    varying = features[:, np.ptp(features, axis=0) > ROUNDING * np.abs(features).max(axis=0)]
    if not varying.size:
        raise InputError("Every superpixel has the same features. Raise n_superpixels.")
    scores = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    values, vectors = np.linalg.eigh(scores.T @ scores / len(scores))
    solid = np.flatnonzero(values > 1e-9 * values[-1])[::-1]
    return scores @ (vectors[:, solid] / np.sqrt(values[solid]))


def moments(features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means (K, d) and covariances (K, d, d) of `features` (U, d) under each row of `weights` (K, U)."""
    means = weights @ features / weights.sum(axis=1, keepdims=True)
    covariances = [np.cov(features.T, aweights=row, bias=True) for row in weights]
    return means, np.reshape(covariances, (*means.shape, -1))


def smoothed(values: np.ndarray, graph: Graph) -> np.ndarray:
    """Each unit's values (U, k) averaged with those of its neighbours."""
    return (values + graph.matrix(np.ones(len(graph.indices))) @ values) / (1 + np.diff(graph.indptr))[
        :, None
    ]


def kmeans(features: np.ndarray, count: int) -> np.ndarray:
    """(U,) at most `count` groups, numbered from 0 without gaps."""
    some = features[spaced(len(features), KMEANS_UNITS)]
    count = min(count, len(np.unique(some.round(6), axis=0)))
    labels = KMeans(count, n_init=1, random_state=0).fit(some).predict(features)
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


class MixtureSampler(Sampler):
    """A chain that holds its own features, and so ignores the working response and the heat."""

    tally: Tally
    sigma, log_likelihood = 1.0, 0.0

    def predictor(self, rng: np.random.Generator) -> np.ndarray:
        """(U,) the mean of the first feature in each unit's class."""
        totals = self.tally.totals[self.tally.labels]
        return totals[:, 1] / totals[:, 0]

    def draw(self) -> dict[str, Any]:
        """The stopping rule watches `coef` and `fixed`, so they hold what a switch of labels leaves alone."""
        labels = self.tally.labels
        first, second = labels[_watched_pairs(len(labels))]
        count = np.count_nonzero(np.bincount(labels + 1))
        return {
            "coef": (first == second).astype(np.float32),
            "fixed": np.array([count], float),
            "labels": (labels + 1).astype(np.min_scalar_type(len(self.tally.sizes))),
            "n_classes": count,
        }


@lru_cache(maxsize=16)
def _watched_pairs(size: int) -> np.ndarray:
    """(2, pairs) units spread over the image, each with a partner a log-uniform way further on."""
    first = spaced(size, WATCHED_PAIRS)
    gaps = size ** np.random.default_rng(0).random(len(first))
    return np.stack([first, (first + gaps.astype(int)) % size])
