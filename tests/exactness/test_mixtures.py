import itertools
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import special, stats
from scipy.sparse import csgraph

from neurosir.families import Gaussian
from neurosir.priors import EPA, Forest, PottsDP, TLoHo, forest, tloho
from neurosir.sampling.chain import Model, advance, seed_state
from neurosir.segmentation import Overfitted, Wishart, consensus, overfitted
from neurosir.segmentation.partitions import prepare_partitions

from . import oracle, spanning
from .checks import Z_LIMIT, exact_errors

FEATURES = np.array([[1.1, 0.3], [0.8, -0.2], [-0.9, 0.9], [0.6, -0.8], [-0.3, -1.0], [-1.2, 0.5]])
WISHART = Wishart(classes=1.5, mean_count=0.5)
SPARSE = Overfitted(classes=3, sparsity=0.2, ladder=(0.8, 3.0))
PRIORS = {
    "potts-dp": PottsDP(concentration=2.0, coupling=0.7, bond_scales=(0.0, 2.5)),
    "epa": EPA(concentration=1.0, discount=0.2, temperature=1.0, permutation="fixed"),
    "forest": Forest(regions=(0.5, 3)),
    "tloho": TLoHo(penalty=0.3),
}


@pytest.fixture(autouse=True)
def skip_rules_bind(monkeypatch):
    monkeypatch.setattr(tloho, "SCHEDULE", spanning.BINDING)
    monkeypatch.setattr(overfitted, "SUBTREE_LIMIT", 1.2)


@cache
def evidence(members):
    """The product of each unit's Student predictive density given those before it."""
    total, count, freedom, mean, scale = 1.0, 0.5, 4, np.zeros(2), np.eye(2) / 1.5
    for x in FEATURES[list(members)]:
        total *= stats.multivariate_t(mean, scale * (count + 1) / count / (freedom - 1), freedom - 1).pdf(x)
        scale = scale + count / (count + 1) * np.outer(x - mean, x - mean)
        count, freedom, mean = count + 1, freedom + 1, mean + (x - mean) / (count + 1)
    return total


def posterior(prior):
    def likelihood(labels):
        return np.prod([evidence(tuple(np.flatnonzero(labels == k))) for k in set(labels)])

    return oracle.normalised({key: mass * likelihood(np.array(key)) for key, mass in prior.items()})


def epa_prior():
    steps = oracle.GRAPH.matrix(oracle.GRAPH.distances).toarray()
    distances = csgraph.dijkstra(steps)
    similarity, weights = np.exp(-distances / distances[steps > 0].mean()), {}
    for partition in oracle.set_partitions(6):
        weights[partition] = 1.0
        for j in range(1, 6):
            opened, together = max(partition[:j]) + 1, np.equal(partition[:j], partition[j])
            share = similarity[j, :j] @ together / similarity[j, :j].sum()
            weights[partition] *= (j - 0.2 * opened) * share if share else 1 + 0.2 * opened
    return weights


def partitions(name):
    if name == "potts-dp":
        return oracle.potts_prior(0.7, lambda count: 2.0**count, special.gamma)
    if name == "forest":
        return oracle.forest_prior(forest.root_rate_grid(oracle.GRAPH, PRIORS[name].regions)[0])
    return epa_prior() if name == "epa" else spanning.tloho_prior(oracle.GRAPH, 0.3)


@cache
def class_prior(graph, sparsity):
    """Of each way to give the units three classes: a sum over forests, and an integral over log q."""
    weight = graph.matrix(graph.weights / graph.weights.mean()).toarray()
    areas, rates = graph.areas / graph.areas.mean(), np.geomspace(0.5 / 6, overfitted.HIGHEST_RATE, 401)[1::2]

    @cache
    def forests(members):
        """The summed weight of the forests on these units with 0, 1, 2, … trees (the matrix-tree theorem)."""
        inside = weight[np.ix_(members, members)]
        laplacian = (np.diag(inside.sum(axis=1)) - inside) / areas[list(members)]
        return np.poly(-laplacian)[::-1].round(12) * areas[list(members)].prod() if members else np.ones(1)

    powers = rates[:, None] ** np.arange(7)
    by_count = (powers / (powers @ forests(tuple(range(6))))[:, None]).sum(axis=0)
    by_count /= special.poch(3 * sparsity, np.arange(7))
    masses = {}
    for labels in itertools.product(range(3), repeat=6):
        terms = [forests(tuple(np.flatnonzero(np.equal(labels, k)))) for k in range(3)]
        terms = [term * special.poch(sparsity, np.arange(len(term))) for term in terms]
        masses[labels] = np.convolve(np.convolve(*terms[:2]), terms[2]) @ by_count
    return oracle.normalised(masses)


def overfitted_posterior(graph):
    masses = Counter()
    for labels, mass in class_prior(graph, SPARSE.sparsity).items():
        masses[oracle.canonical(labels)] += mass
    return posterior(masses)


def errors(start, truth, sweeps=5000):
    model = Model(start, Gaussian(), np.zeros(1), 50)
    labels = advance(model, seed_state(np.random.SeedSequence(3)), range(50 + sweeps), 1)[1]["labels"]
    return exact_errors(np.array([oracle.canonical(row) for row in labels.astype(int) - 1]), truth)


@pytest.mark.parametrize("name", PRIORS)
def test_each_partition_prior_matches_the_exact_posterior(name):
    start = prepare_partitions(PRIORS[name], WISHART, FEATURES, oracle.GRAPH)
    worst, variation = errors(start, posterior(partitions(name)))
    assert worst < Z_LIMIT
    assert variation < 0.1


@pytest.mark.parametrize("graph", [oracle.GRAPH, spanning.TWO_PIECES])
def test_the_tempered_overfitted_mixture_matches_the_exact_posterior(graph):
    worst, variation = errors(SPARSE.prepare(WISHART, FEATURES, graph), overfitted_posterior(graph))
    assert worst < Z_LIMIT
    assert variation < 0.1


def shared_evidence(labels):
    """With one covariance the features are matrix t, and those of one class are correlated."""
    between = np.eye(6) + np.equal.outer(labels, labels) / 0.5
    scatter = np.eye(2) / 1.5 + FEATURES.T @ np.linalg.solve(between, FEATURES)
    return np.linalg.det(scatter) ** -5 / np.linalg.det(between)


def test_classes_that_share_a_covariance_match_the_exact_posterior():
    truth = {key: mass * shared_evidence(key) for key, mass in partitions("potts-dp").items()}
    start = prepare_partitions(PRIORS["potts-dp"], replace(WISHART, shared=True), FEATURES, oracle.GRAPH)
    worst, variation = errors(start, oracle.normalised(truth))
    assert worst < Z_LIMIT
    assert variation < 0.1


def test_tempering_that_always_swaps_fails(monkeypatch):
    monkeypatch.setattr(overfitted, "log_prior", lambda roots, sparsity: 0.0)
    start = SPARSE.prepare(WISHART, FEATURES, oracle.GRAPH)
    assert errors(start, overfitted_posterior(oracle.GRAPH), 2000)[0] > Z_LIMIT


def test_labelling_with_known_classes_matches_the_exact_posterior(monkeypatch):
    monkeypatch.setattr(consensus, "LABELLING_SWEEPS", 30000)
    classes = consensus.Classes(np.ones(3), FEATURES[[0, 2, 4]], np.array([np.eye(2)] * 3))
    prior, densities = class_prior(oracle.GRAPH, 0.2), classes.log_densities(FEATURES)
    labels = np.array(list(prior))
    masses = np.array(list(prior.values())) * np.exp(densities[np.arange(6), labels].sum(axis=1))
    found = consensus.label_units(FEATURES, oracle.GRAPH, classes, 0.2, 1.0, np.random.default_rng(0))
    np.testing.assert_allclose(found, [masses @ (labels == k) / masses.sum() for k in range(3)], atol=0.02)
