import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csgraph

from neurosir.kernels import epa_attraction
from neurosir.priors import EPA, epa

from . import oracle
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler, standard_errors

SHRINKAGE = (4.0, 6.0)
ORDER = (2, 3, 5, 0, 4, 1)
FIXED = {"concentration": 0.8, "discount": 0.6, "temperature": 1.5}
PRIORS = {
    "fixed": EPA(**FIXED, permutation=ORDER),
    "shuffled": EPA(**FIXED),
    "learned": EPA(),
    "steep": EPA(concentration=1.0, discount=0.3, temperature=120.0),  # similarities span 100 decades
}
PARTITIONS = np.array(oracle.set_partitions(6))
PATHS = csgraph.dijkstra(oracle.GRAPH.matrix(oracle.GRAPH.distances))
DISTANCES = PATHS / PATHS[oracle.GRAPH.sources, oracle.GRAPH.indices].mean()
HYPERPRIORS = {"concentration": stats.expon(), "discount": stats.beta(1, 4), "temperature": stats.gamma(4)}


def support(prior, name, count):
    value = getattr(prior, name)
    return HYPERPRIORS[name].ppf((np.arange(count) + 0.5) / count) if value is None else np.array([value])


@cache
def joint(name):
    """Equation 3.1 of Teo (2023) for each order and partition, averaged over the learned parameters."""
    prior = PRIORS[name]
    orders = np.array([ORDER] if name == "fixed" else list(itertools.permutations(range(6))))
    labels = PARTITIONS[:, orders].transpose(1, 0, 2)
    together = np.tril(labels[..., :, None] == labels[..., None, :], -1)[:, :, 1:]
    opens = ~together.any(axis=-1)
    attractions = 0
    for temperature in support(prior, "temperature", 12):
        similar = np.tril(np.exp(-temperature * DISTANCES[orders[:, :, None], orders[:, None]]), -1)[:, 1:]
        shares = np.einsum("opjk,ojk->opj", together, similar / similar.sum(axis=-1, keepdims=True))
        attractions += np.where(opens, 1, shares).prod(axis=-1)
    alpha = support(prior, "concentration", 100)[:, None, None, None]
    delta = support(prior, "discount", 40)[:, None, None]
    patterns, earlier = np.array(list(itertools.product([0, 1], repeat=5))), np.arange(1, 6)
    opened = 1 + patterns.cumsum(axis=1) - patterns
    steps = np.where(patterns, alpha + delta * opened, earlier - delta * opened) / (alpha + earlier)
    weights = attractions * steps.prod(axis=-1).mean(axis=(0, 1))[opens @ 2 ** np.arange(4, -1, -1)]
    return orders, weights / weights.sum()


def partitions(name):
    return dict(zip(oracle.set_partitions(6), joint(name)[1].sum(axis=0), strict=True))


@cache
def exact(name, family):
    design = oracle.tiny_design(family)
    return design, oracle.exact_posterior(partitions(name), design, oracle.FAMILIES[family], SHRINKAGE)


def errors(name, family="gaussian", sweeps=4000):
    design, truth = exact(name, family)
    prior = replace(PRIORS[name], shrinkage_prior=SHRINKAGE)
    labels = run_sampler(prior, design, oracle.FAMILIES[family], sweeps)["labels"]
    return exact_errors(labels, truth, 0.002 if family == "gaussian" else 0.01)


def geweke(name, family="gaussian", sweeps=2000):
    design = oracle.tiny_design(family, 4, scale=0.4)
    prior, family = replace(PRIORS[name], shrinkage_prior=SHRINKAGE), oracle.FAMILIES[family]
    independent = oracle.joint_draws(partitions(name), design, family, SHRINKAGE)
    return geweke_error(prior, design, family, independent, sweeps)


@pytest.mark.parametrize("name", PRIORS)
def test_frequencies_match_the_exact_posterior(name):
    worst, variation = errors(name, sweeps=7000)
    assert worst < Z_LIMIT
    assert variation < 0.08


@pytest.mark.parametrize("left_out", ["sweep_units", "sweep_branches"])
@pytest.mark.parametrize("name", ["fixed", "steep"])
def test_each_partition_move_is_exact_alone(name, left_out, monkeypatch):
    monkeypatch.setattr(epa, left_out, lambda *_: None)
    assert errors(name)[0] < Z_LIMIT


@pytest.mark.parametrize("family", list(oracle.FAMILIES)[1:])
def test_each_family_matches_the_exact_posterior(family):
    worst, variation = errors("shuffled", family, sweeps=2000)
    assert worst < Z_LIMIT
    assert variation < 0.15


@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_geweke(family):
    assert geweke("learned", family) < Z_LIMIT


@pytest.mark.parametrize("name", ["shuffled", "steep"])
def test_the_order_has_its_exact_conditional(name):
    rng, partition = np.random.default_rng(0), (0, 0, 1, 0, 1, 1)
    state = PRIORS[name].prepare(oracle.tiny_design("gaussian"))(rng).epa
    places = []
    for _ in range(4000):
        epa_attraction.shuffle_order(state, np.array(partition, np.int32), 12, rng)
        places.append((state.order[:, None] == np.arange(6)).ravel())
    orders, weights = joint(name)
    weights = weights[:, oracle.set_partitions(6).index(partition)]
    expected = weights @ (orders[:, :, None] == np.arange(6)).reshape(-1, 36) / weights.sum()
    assert np.abs(expected - 1 / 6).max() > 0.03
    assert np.abs(np.mean(places, axis=0) - expected).max() < Z_LIMIT * np.sqrt(0.25 / 4000)


def test_without_data_the_learned_parameters_keep_their_priors():
    design = oracle.tiny_design("gaussian", scale=0.0)
    draws = run_sampler(EPA(shrinkage_prior=SHRINKAGE), design, oracle.FAMILIES["gaussian"], 6000)
    ranks = np.column_stack([law.cdf(draws[name]) for name, law in HYPERPRIORS.items()])
    moments = np.hstack([ranks - 1 / 2, ranks**2 - 1 / 3])
    assert np.abs(moments.mean(axis=0) / standard_errors(moments)).max() < Z_LIMIT


def test_a_sampler_with_half_the_distances_fails_both(monkeypatch):
    monkeypatch.setattr(epa, "unit_distances", lambda *_: DISTANCES / 2)
    assert errors("fixed")[0] > Z_LIMIT
    assert geweke("fixed", sweeps=6000) > Z_LIMIT
