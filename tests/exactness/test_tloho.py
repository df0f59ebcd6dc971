from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse import csgraph

from neurosir.denoising import MeansSampler
from neurosir.kernels.working import Working
from neurosir.priors import TLoHo, tloho
from neurosir.spaces import Graph, Grid

from . import oracle, spanning
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler, standard_errors

PRIOR = TLoHo(penalty=0.3, global_scale=0.7)
GRAPHS = {"whole": oracle.GRAPH, "two pieces": spanning.TWO_PIECES}


@pytest.fixture(autouse=True)
def skip_rules_bind(monkeypatch):
    monkeypatch.setattr(tloho, "SCHEDULE", spanning.BINDING)


@cache
def partitions(graph):
    return spanning.tloho_prior(GRAPHS[graph], PRIOR.penalty)


def prior_draws(prior, design, family, count):
    """All but the partition. `regions` are the coefficients of regions whose area is 1."""
    rng = np.random.default_rng(1)
    draws = oracle.family_draws(family, count, rng)
    sigma = draws.get("sigma", np.ones(count))[:, None]
    variances = spanning.horseshoe_variances(prior.global_scale * np.sqrt(6 / len(design.units)), count)
    fixed = sigma * rng.normal(0, np.sqrt(design.fixed_variances), (count, 2))
    return draws | {"fixed": fixed, "regions": sigma * rng.normal(0, np.sqrt(variances))}


def coefficients(regions, labels, design):
    extents = (labels[..., None] == labels[..., None, :]) @ design.areas
    return np.take_along_axis(regions, np.atleast_2d(labels), axis=1) / np.sqrt(extents)


def gaussian_evidence(columns, variances, rest, outcome, family):
    covariance = rest + (columns * variances[:, None]) @ columns.T
    misfit = np.linalg.solve(covariance, outcome) @ outcome
    density = (family.noise_rate + misfit / 2) ** -(family.noise_shape + len(outcome) / 2)
    return np.mean(density / np.sqrt(np.linalg.det(covariance)))


def scaled_members(partition, areas):
    members = np.array(partition)[:, None] == np.arange(6)
    return members / np.sqrt(np.maximum(areas @ members, 1e-9))


@cache
def exact(name, graph="whole"):
    design, family = replace(oracle.tiny_design(name), graph=GRAPHS[graph]), oracle.FAMILIES[name]
    draws, variances = prior_draws(PRIOR, design, family, 2**12), spanning.horseshoe_variances(0.7, 2**11)
    rest = np.eye(6) + (design.fixed * design.fixed_variances) @ design.fixed.T

    def evidence(partition):
        columns = design.units @ scaled_members(partition, design.areas)
        if name == "gaussian":
            return gaussian_evidence(columns, variances, rest, design.outcome, family)
        predictor = (draws["fixed"] @ design.fixed.T + draws["regions"] @ columns.T).clip(-30, 30)
        return np.exp(family.log_likelihood(design.outcome, predictor, draws).sum(axis=1)).mean()

    return design, oracle.normalised({key: mass * evidence(key) for key, mass in partitions(graph).items()})


def errors(name, graph="whole", sweeps=10000, replicas=1):
    design, truth = exact(name, graph)
    labels = run_sampler(PRIOR, design, oracle.FAMILIES[name], sweeps, replicas)["labels"]
    return exact_errors(labels, truth, 0.002 if name == "gaussian" else 0.01)


def geweke(name, sweeps=4000):
    # A short chain misjudges its error if large coefficients are very rare, or if it sticks at one. Huge
    # counts pin their predictor, so they need the smaller scale.
    prior, family = replace(PRIOR, global_scale=0.05 if name == "counts" else 0.25), oracle.FAMILIES[name]
    design, masses = oracle.tiny_design(name, 4, scale=0.4), partitions("whole")
    draws = prior_draws(prior, design, family, 2**13)
    labels = np.random.default_rng(2).choice(list(masses), 2**13, p=list(masses.values()))
    draws |= {"coef": coefficients(draws.pop("regions"), labels, design), "labels": labels}
    return geweke_error(prior, design, family, draws, sweeps)


@pytest.mark.parametrize("graph", GRAPHS)
def test_frequencies_match_the_exact_posterior(graph):
    worst, variation = errors("gaussian", graph)
    assert worst < Z_LIMIT
    assert variation < 0.05


@pytest.mark.parametrize("family", ["ordinal-probit", "logit", "counts"])
def test_other_families_match_the_exact_posterior(family):
    worst, variation = errors(family, sweeps=3000)
    assert worst < Z_LIMIT
    assert variation < 0.1


@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_geweke(family):
    assert geweke(family) < Z_LIMIT


def test_a_sampler_that_overcounts_the_ways_to_cut_fails_both(monkeypatch):
    monkeypatch.setattr(tloho, "gammaln", np.zeros_like)
    assert errors("gaussian", sweeps=3000)[0] > Z_LIMIT
    assert geweke("gaussian") > Z_LIMIT


def means_chain(graph, values, sweeps, prior=PRIOR):
    """Yield the denoising sampler after each sweep."""
    rng, regions, family = np.random.default_rng(3), graph.pieces, oracle.FAMILIES["gaussian"]
    statistics = np.column_stack([np.ones(graph.size), values])
    sampler = MeansSampler(prior, statistics, prior.span(graph, regions), regions, rng)
    for _ in range(sweeps):
        sampler.sweep(Working(values, None, family.noise_shape, family.noise_rate), rng, 1.0, False)
        yield sampler


@pytest.mark.parametrize("graph", GRAPHS)
def test_denoising_matches_the_exact_posterior(graph):
    values, variances = np.array(oracle.OUTCOMES["gaussian"]), spanning.horseshoe_variances(0.7, 2**11)
    family, ones = oracle.FAMILIES["gaussian"], np.ones(6)
    truth = {
        key: mass * gaussian_evidence(scaled_members(key, ones), variances, np.eye(6), values, family)
        for key, mass in partitions(graph).items()
    }
    labels = np.array([sampler.tally.labels.copy() for sampler in means_chain(GRAPHS[graph], values, 10000)])
    worst, variation = exact_errors(labels, oracle.normalised(truth))
    assert worst < Z_LIMIT
    assert variation < 0.05


def test_without_data_the_forest_is_minimum_spanning_rather_than_uniform():
    graph = Graph.from_edges(5, np.column_stack(np.triu_indices(5, 1)))
    expected = Counter()
    for forest, mass in spanning.minimum_forests(graph).items():
        expected[np.bincount(np.ravel(list(forest))).max()] += mass
    chain = means_chain(graph, np.zeros(5), 30000, replace(PRIOR, global_scale=1e-6))
    parents, weights = map(
        np.array, zip(*[(s.tree.parents.copy(), s.tree.weights[0]) for s in chain], strict=True)
    )
    hubs = ((parents[:, :, None] == np.arange(5)).sum(axis=1) + (parents >= 0)).max(axis=1)
    found = (hubs[:, None] == [2, 3, 4]).astype(float)
    scores = [
        (found.mean(axis=0) - truth) / standard_errors(found)
        for truth in ([expected[k] for k in (2, 3, 4)], [0.48, 0.48, 0.04])
    ]
    assert np.abs(scores[0]).max() < Z_LIMIT < np.abs(scores[1]).max()
    assert stats.kstest(weights[::10], "uniform").pvalue > 0.001


def test_the_forest_stays_minimal_and_its_regions_stay_subtrees():
    graph = Graph.concatenate([Grid((7, 8)).graph, Grid((3, 3, 2)).graph, Grid((1,)).graph])
    values = 3.0 * (np.arange(graph.size) % 8 > 3) + np.random.default_rng(0).standard_normal(graph.size)
    for sampler in means_chain(graph, values, 150):
        tree, labels = sampler.tree, sampler.tally.labels
        children = np.flatnonzero(tree.parents >= 0)
        pairs = np.sort([children, tree.parents[children]], axis=0).T
        np.testing.assert_array_equal(tree.ends[tree.links[children]], pairs)
        least = csgraph.minimum_spanning_tree(
            sparse.csr_array((tree.weights, tree.ends.T), (graph.size,) * 2)
        )
        np.testing.assert_array_equal(np.sort(least.data), np.sort(tree.weights[tree.links[children]]))
        assert np.sum(labels[pairs[:, 0]] != labels[pairs[:, 1]]) == len(set(labels)) - 3
