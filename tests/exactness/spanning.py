"""T-LoHo's prior on a tiny graph, by enumeration."""

import itertools
from collections import Counter
from math import comb

from scipy import stats

from neurosir.spaces import Graph

from .oracle import canonical, normalised

TWO_PIECES = Graph.from_edges(6, [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (4, 5)], areas=[1, 2, 1, 3, 1, 2])
BINDING = {
    "rounds": 2,
    "passes": 3,
    "interior_rate": 0.5,
    "subtree_limit": 1.2,
    "cut_rate": 0.6,
    "cut_limit": 1.2,
}
"""A schedule whose rules for skipping a move all apply on six units."""


def components(size, edges):
    labels = list(range(size))
    for a, b in edges:
        labels = [labels[a] if label == labels[b] else label for label in labels]
    return canonical(labels)


def minimum_forests(graph):
    """Kruskal's algorithm takes a uniform choice of the edges that close no cycle, until none is left."""
    edges = [(a, b) for a, b in zip(graph.sources.tolist(), graph.indices.tolist(), strict=True) if a < b]
    forests = {frozenset(): 1.0}
    for _ in range(graph.size - graph.pieces.max() - 1):
        grown = Counter()
        for forest, mass in forests.items():
            labels = components(graph.size, forest)
            free = [(a, b) for a, b in edges if labels[a] != labels[b]]
            for edge in free:
                grown[forest | {edge}] += mass / len(free)
        forests = grown
    return forests


def tloho_prior(graph, penalty):
    weights = Counter()
    for forest, mass in minimum_forests(graph).items():
        for cuts in range(len(forest) + 1):
            for kept in itertools.combinations(forest, len(forest) - cuts):
                weights[components(graph.size, kept)] += (
                    mass * (1 - penalty) ** cuts / comb(len(forest), cuts)
                )
    return normalised(weights)


def horseshoe_variances(scale, count):
    """Quasi-random draws (count, 6) of τ²λ²."""
    cauchy = stats.halfcauchy.ppf(stats.qmc.Sobol(7, rng=0).random(count))
    return (scale * cauchy[:, :1] * cauchy[:, 1:]) ** 2
