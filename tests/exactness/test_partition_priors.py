from dataclasses import replace
from functools import cache
from math import gamma, perm, prod

import numpy as np
import pytest
from scipy import stats

from neurosir.priors import Forest, PottsDP, PottsMFM, PottsPY, diffuse, forest
from neurosir.priors.partition import PartitionSampler

from . import oracle
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler

SHRINKAGE = (4.0, 6.0)
BONDS = {"coupling": 0.7, "bond_scales": (0.0, 2.5), "bond_decay": 0.7}
PRIORS = {
    "forest": Forest(regions=(0.5, 3), smoothness=(0.0, 0.8)),
    "potts-dp": PottsDP(concentration=2.0, **BONDS),
    "potts-py": PottsPY(concentration=0.5, discount=0.4, **BONDS),
    "potts-mfm": PottsMFM(components=4, evenness=2.0, **BONDS),
}


def mfm_count_weight(count):
    rising = [prod(2.0 * total + k for k in range(6)) for total in range(60)]
    return sum(stats.poisson.pmf(total - 1, 3) * perm(total, count) / rising[total] for total in range(1, 60))


@cache
def partitions(name):
    if name == "forest":
        return oracle.forest_prior(forest.root_rate_grid(oracle.GRAPH, PRIORS[name].regions)[0])
    weights = {
        "potts-dp": (lambda count: 2.0**count, gamma),
        "potts-py": (
            lambda count: prod(0.5 + 0.4 * m for m in range(1, count)),
            lambda s: gamma(s - 0.4) / gamma(0.6),
        ),
        "potts-mfm": (mfm_count_weight, lambda size: gamma(size + 2.0) / gamma(2.0)),
    }
    return oracle.potts_prior(0.7, *weights[name])


def lengths(name, design):
    return [share * design.patch_spacing for share in PRIORS[name].smoothness] if name == "forest" else []


@pytest.fixture(autouse=True)
def demanding_settings(monkeypatch):
    """Skip rules that bind on six units, and a diffuse part that is seldom negligible and never huge."""
    monkeypatch.setattr(forest, "SUBTREE_LIMIT", 2)
    monkeypatch.setattr(diffuse.DiffuseSampler, "measured_prior", diffuse.VariancePrior(1.0, 0.5, 1.5))
    monkeypatch.setattr(diffuse.DiffuseSampler, "latent_prior", diffuse.VariancePrior(16.0, 0.5, 2.0))


@cache
def exact(name, family, n=6):
    design = oracle.tiny_design(family, n)
    shrinkage = None if family == "gaussian" else SHRINKAGE
    truth = oracle.exact_posterior(
        partitions(name), design, oracle.FAMILIES[family], shrinkage, lengths(name, design)
    )
    return replace(PRIORS[name], shrinkage_prior=shrinkage), design, truth


def errors(name, family, n=6, sweeps=12000, replicas=1):
    prior, design, truth = exact(name, family, n)
    labels = run_sampler(prior, design, oracle.FAMILIES[family], sweeps, replicas)["labels"]
    return exact_errors(labels, truth, 0.002 if family == "gaussian" else 0.01)


@pytest.mark.parametrize("name", PRIORS)
def test_frequencies_match_the_exact_posterior(name):
    worst, variation = errors(name, "gaussian", sweeps=20000)
    assert worst < Z_LIMIT
    assert variation < 0.05


@pytest.mark.parametrize("family", list(oracle.FAMILIES)[1:])
@pytest.mark.parametrize("name", ["forest", "potts-dp"])
def test_each_family_matches_the_exact_posterior(name, family):
    worst, variation = errors(name, family, sweeps=6000)
    assert worst < Z_LIMIT
    assert variation < 0.1


def test_more_people_than_columns():
    assert errors("forest", "gaussian", n=11)[0] < Z_LIMIT


@pytest.mark.parametrize("name", ["forest", "potts-dp"])
def test_tempering_keeps_the_posterior(name):
    assert errors(name, "gaussian", sweeps=6000, replicas=3)[0] < Z_LIMIT


def geweke(name, family, n=4, **options):
    design = oracle.tiny_design(family, n, scale=0.4)
    prior, family = replace(PRIORS[name], shrinkage_prior=SHRINKAGE), oracle.FAMILIES[family]
    independent = oracle.joint_draws(partitions(name), design, family, SHRINKAGE, lengths(name, design))
    return geweke_error(prior, design, family, independent, **options)


@pytest.mark.parametrize("family", oracle.FAMILIES)
@pytest.mark.parametrize("name", PRIORS)
def test_geweke(name, family):
    assert geweke(name, family, sweeps=8000 if name == "forest" else 4000) < Z_LIMIT


@pytest.mark.parametrize("name", ["forest", "potts-dp"])
def test_a_sampler_that_counts_the_data_twice_fails_both(name, monkeypatch):
    begin = PartitionSampler.begin
    monkeypatch.setattr(PartitionSampler, "begin", lambda self, working, heat: begin(self, working, 2 * heat))
    assert errors(name, "gaussian")[0] > 2 * Z_LIMIT
    assert geweke(name, "gaussian") > Z_LIMIT


def test_a_forest_sampler_with_a_wrong_normaliser_fails_both(monkeypatch):
    exact("forest", "gaussian")
    rates, log_determinants = forest.root_rate_grid(oracle.GRAPH, PRIORS["forest"].regions)
    monkeypatch.setattr(forest, "root_rate_grid", lambda *_: (rates, log_determinants + np.log(rates)))
    assert errors("forest", "gaussian")[0] > Z_LIMIT
    assert geweke("forest", "gaussian") > Z_LIMIT
