import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import special, stats

from neurosir.priors import Ising, IsingDP, IsingGMRF
from neurosir.priors.ising import IsingPrior
from neurosir.priors.partition import PartitionSampler

from . import oracle, scaled
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler
from .oracle import GRAPH

FIELD = {"sparsity": -0.4, "coupling": 0.35, "shrinkage_prior": scaled.SHRINKAGE}
PRIORS = {
    "ising": Ising(**FIELD),
    "ising-gmrf": IsingGMRF(dependence=0.9, **FIELD),
    "ising-dp": IsingDP(**FIELD),
}
GAUSSIAN = oracle.FAMILIES["gaussian"]


@cache
def inclusions():
    """The Ising prior of each set of units, labelled 0 inside and −1 outside."""
    couplings = FIELD["coupling"] * 4 * 6 * GRAPH.borders / GRAPH.borders.sum()
    weights = {}
    for labels in map(np.array, itertools.product([-1, 0], repeat=6)):
        agreement = couplings[labels[GRAPH.sources] == labels[GRAPH.indices]].sum() / 2
        area = GRAPH.areas[labels == 0].sum() / GRAPH.areas.mean()
        weights[tuple(labels.tolist())] = np.exp(FIELD["sparsity"] * area + agreement)
    return oracle.normalised(weights)


@cache
def atoms():
    """Times the Chinese restaurant process on the included units, with α gamma(2, 2)."""
    alphas = stats.gamma.ppf((np.arange(2000) + 0.5) / 2000, 2) / 2
    weights = {}
    for included, mass in inclusions().items():
        labels, size = np.array(included), included.count(0)
        inside = labels == 0
        for partition in oracle.set_partitions(size) if size else [()]:
            labels[inside], sizes = partition, np.bincount(np.array(partition, int))
            urn = np.mean(alphas ** len(sizes) / special.poch(alphas, size)) * special.gamma(sizes).prod()
            weights[tuple(labels.tolist())] = mass * urn
    return weights


def slab_root(name, design, included):
    """A (6, 6) root of the shape's covariance: the inverse of Q on the included units, and 0 elsewhere."""
    weights = GRAPH.matrix(GRAPH.weights).toarray()
    precision = np.diag(design.areas) if name == "ising" else np.diag(weights.sum(axis=1)) - 0.9 * weights
    precision *= design.typical_variance * np.mean(design.units**2 @ (1 / np.diag(precision)))
    block, root = np.ix_(*[np.array(included) == 0] * 2), np.zeros((6, 6))
    root[block] = np.linalg.cholesky(np.linalg.inv(precision[block]))
    return root


@cache
def exact(name):
    design = oracle.tiny_design("gaussian")
    if name == "ising-dp":
        return oracle.exact_posterior(atoms(), design, GAUSSIAN, scaled.SHRINKAGE)
    uniform = stats.qmc.Sobol(3, rng=0).random(2**10).T
    variances = stats.gamma.ppf(uniform[0], scaled.SHRINKAGE[0]) / stats.gamma.ppf(uniform[1], 1.5)
    scales = (np.sqrt(variances / scaled.SHRINKAGE[1]) * stats.norm.ppf(uniform[2]))[:, None, None]
    loadings = {included: design.units @ slab_root(name, design, included) for included in inclusions()}
    return oracle.normalised(
        {
            k: m * scaled.evidence(design, GAUSSIAN, scales * loadings[k]).mean()
            for k, m in inclusions().items()
        }
    )


def errors(name, sweeps, replicas=1):
    labels = run_sampler(PRIORS[name], oracle.tiny_design("gaussian"), GAUSSIAN, sweeps, replicas)["labels"]
    return exact_errors(labels if name == "ising-dp" else labels.clip(max=0), exact(name))


def geweke(name, family, sweeps=4000):
    design, family = oracle.tiny_design(family, 4, scale=0.4), oracle.FAMILIES[family]
    if name == "ising-dp":
        independent = oracle.joint_draws(atoms(), design, family, scaled.SHRINKAGE, count=2**13)
    else:
        rng = np.random.default_rng(6)
        roots = np.array([slab_root(name, design, included) for included in inclusions()])
        roots = rng.choice(roots, 2**13, p=list(inclusions().values()))
        independent = scaled.joint_draws(design, family, (roots @ rng.standard_normal((2**13, 6, 1)))[..., 0])
    return geweke_error(PRIORS[name], design, family, independent, sweeps)


@pytest.mark.parametrize("name", PRIORS)
def test_frequencies_match_the_exact_posterior(name):
    worst, variation = errors(name, 12000 if name == "ising-dp" else 6000)
    assert worst < Z_LIMIT
    assert variation < (0.1 if name == "ising-dp" else 0.05)


def test_a_given_concentration_is_held():
    design = oracle.tiny_design("gaussian")
    draws = run_sampler(replace(PRIORS["ising-dp"], concentration=3), design, GAUSSIAN, 2000)
    assert set(draws["concentration"]) == {3}
    assert exact_errors(draws["labels"], exact("ising-dp"))[0] > Z_LIMIT


def test_tempering_keeps_the_posterior():
    assert errors("ising-gmrf", 2000, replicas=3)[0] < Z_LIMIT


@pytest.mark.parametrize("family", oracle.FAMILIES)
@pytest.mark.parametrize("name", PRIORS)
def test_geweke(name, family):
    assert geweke(name, family) < Z_LIMIT


@pytest.mark.parametrize("name", PRIORS)
def test_a_sampler_that_counts_each_pair_twice_fails_both(name, monkeypatch):
    field = IsingPrior.field
    monkeypatch.setattr(IsingPrior, "field", lambda self, design: field(replace(self, coupling=0.7), design))
    assert errors(name, 2000)[0] > Z_LIMIT
    assert geweke(name, "gaussian") > Z_LIMIT


def test_a_sampler_that_counts_the_data_twice_fails_both(monkeypatch):
    begin = PartitionSampler.begin
    monkeypatch.setattr(PartitionSampler, "begin", lambda self, working, heat: begin(self, working, 2 * heat))
    assert errors("ising", 3000)[0] > Z_LIMIT
    assert geweke("ising", "gaussian") > Z_LIMIT
