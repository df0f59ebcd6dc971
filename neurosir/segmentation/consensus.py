"""The overfitted mixture on an image too large to fit whole, after Ullah and Mengersen (2019).

It is fitted to several stratified samples, whose classes are matched and pooled. Every unit is then
labelled given the pooled classes. Samples are of small patches, so that units keep their neighbours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ..kernels.interrupts import interruptible
from ..kernels.jit import record
from ..kernels.mixture import MIXTURE
from ..kernels.overfitted import sweep_classes
from ..kernels.tallies import allocate_tally
from ..spaces import Graph, patches
from ..spaces.graph import group_means
from .classes import Wishart, kmeans, moments, smoothed
from .overfitted import colouring, count_islands, tables

PATCHES_PER_SAMPLE = 48
STRATA = 10
LABELLING_WARMUP, LABELLING_SWEEPS, LABELLING_PASSES = 10, 40, 2


class Classes(NamedTuple):
    """K Gaussian classes of d features."""

    counts: np.ndarray  # (K,) units in each
    means: np.ndarray  # (K, d)
    covariances: np.ndarray  # (K, d, d)

    @classmethod
    def of(cls, features: np.ndarray, weights: np.ndarray, wishart: Wishart) -> Classes:
        """Estimates from whitened `features` (U, d) and memberships (K, U), made regular by the prior."""
        counts, (means, covariances), d = weights.sum(axis=1), moments(features, weights), features.shape[1]
        sizes = counts[:, None, None]
        scatters = sizes * covariances
        if wishart.shared:
            scatters[:], sizes = scatters.sum(axis=0), sizes.sum()
        return cls(counts, means, (scatters + wishart.spread(d) * np.eye(d)) / (sizes + 1))

    def log_densities(self, features: np.ndarray) -> np.ndarray:
        """(U, K)."""
        laws = (stats.multivariate_normal(*pair) for pair in zip(self.means, self.covariances, strict=True))
        return np.column_stack([law.logpdf(features) for law in laws])


def stratified_samples(
    features: np.ndarray, graph: Graph, size: int, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """`count` masks (U,) of about `size` units. Each has its share of every k-means stratum of patches."""
    layout = patches(graph, -(-graph.size * PATCHES_PER_SAMPLE // size))
    units = np.bincount(layout)
    strata = kmeans(group_means(layout, graph.areas, features, len(units)), STRATA)
    samples = []
    for _ in range(count):
        chosen = np.zeros(len(units), bool)
        for stratum in range(strata.max() + 1):
            members = rng.permutation(np.flatnonzero(strata == stratum))
            filled = np.cumsum(units[members])
            chosen[members[filled - units[members] / 2 <= filled[-1] * size / graph.size]] = True
            chosen[members[0]] = True
        samples.append(chosen[layout])
    return samples


def pool(features: Sequence[np.ndarray], memberships: Sequence[np.ndarray], wishart: Wishart) -> Classes:
    """Match each sample's classes (K, u) to the reference class that fits their units best, and pool them.

    The reference is a sample with the median number of classes.
    """
    middle = np.argsort([len(weights) for weights in memberships], kind="stable")[len(memberships) // 2]
    reference, matched = Classes.of(features[middle], memberships[middle], wishart), []
    for sample, weights in zip(features, memberships, strict=True):
        matches = np.argmax(weights @ reference.log_densities(sample), axis=1)
        matched.append((np.arange(len(reference.counts))[:, None] == matches) @ weights)
    pooled = np.hstack(matched)
    return Classes.of(np.vstack(features), pooled[pooled.any(axis=1)], wishart)


def label_units(
    features: np.ndarray,
    graph: Graph,
    classes: Classes,
    sparsity: float,
    rate: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """(K, U) the probability of each class given their means and covariances, starting at this root rate."""
    densities, count = classes.log_densities(features), len(classes.counts)
    labels = classes.log_densities(smoothed(features, graph)).argmax(axis=1).astype(np.int32)
    state = colouring(tables(graph), count_islands(graph, labels), count, sparsity, rate)
    tally = allocate_tally(densities, labels, count + 1, np.empty(0), record(MIXTURE, n_columns=count))
    visits, units = np.zeros((count, graph.size), np.float32), np.arange(graph.size)
    for sweep in interruptible(range(-LABELLING_WARMUP, LABELLING_SWEEPS)):
        sweep_classes(state, tally, LABELLING_PASSES, sweep < 0, rng)
        if sweep >= 0:
            visits[labels, units] += 1
    return visits[visits.any(axis=1)] / LABELLING_SWEEPS
