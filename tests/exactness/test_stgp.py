from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from neurosir.priors import STGP, stgp
from neurosir.spaces import patches

from . import oracle, scaled
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler
from .oracle import GRAPH

PRIOR = STGP(knots=4, threshold=(0.1, 1.2), shrinkage_prior=scaled.SHRINKAGE)
GAUSSIAN = oracle.FAMILIES["gaussian"]


@cache
def prior_draws(count=2**16):
    """Shapes, thresholds and ϑ, from the conditional autoregression as it is published."""
    rng = np.random.default_rng(7)
    labels = patches(GRAPH, PRIOR.knots)
    knots = GRAPH.contract(labels)
    adjacency = knots.matrix(np.ones(len(knots.indices))).toarray()
    dependence, threshold = rng.beta(10, 1, count), rng.uniform(*PRIOR.threshold, count)
    covariance = np.linalg.inv(np.diag(adjacency.sum(axis=1)) - dependence[:, None, None] * adjacency)
    roots = stgp.knot_kernels(GRAPH, labels, knots) @ np.linalg.cholesky(covariance)
    latent = (roots @ rng.standard_normal((count, knots.size, 1)))[..., 0] / np.linalg.norm(roots, axis=2)
    return np.sign(latent) * (np.abs(latent) - threshold[:, None]).clip(0), threshold, dependence


@cache
def posterior():
    """The probability of each set of non-zero units, by weighting prior draws with their likelihood."""
    design, shapes = oracle.tiny_design("gaussian"), prior_draws()[0]
    rng = np.random.default_rng(8)
    variances = rng.gamma(scaled.SHRINKAGE[0], 1 / scaled.SHRINKAGE[1], len(shapes))
    variances /= rng.standard_gamma(1.5, len(shapes))
    loadings = (np.sqrt(variances)[:, None] * shapes @ design.units.T)[..., None]
    weights = defaultdict(float)
    for zero, weight in zip((shapes == 0).tolist(), scaled.evidence(design, GAUSSIAN, loadings), strict=True):
        weights[tuple(-int(unit) for unit in zero)] += weight
    return oracle.normalised(weights)


def errors(sweeps):
    labels = run_sampler(PRIOR, oracle.tiny_design("gaussian"), GAUSSIAN, sweeps)["labels"]
    return exact_errors(labels.clip(max=0), posterior(), 0.004)


def geweke(family):
    design, family = oracle.tiny_design(family, 4, scale=0.8), oracle.FAMILIES[family]
    shapes, threshold, dependence = (values[: 2**13] for values in prior_draws())
    independent = scaled.joint_draws(design, family, shapes)
    return geweke_error(
        PRIOR, design, family, independent | {"threshold": threshold, "dependence": dependence}, 2000
    )


def test_frequencies_match_the_posterior():
    worst, variation = errors(5000)
    assert worst < Z_LIMIT
    assert variation < 0.05


@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_geweke(family):
    assert geweke(family) < Z_LIMIT


def test_a_sampler_that_counts_the_data_twice_fails_both(monkeypatch):
    begin = stgp.ProcessSampler.begin
    monkeypatch.setattr(stgp.ProcessSampler, "begin", lambda self, work, heat: begin(self, work, 2 * heat))
    assert errors(2000)[0] > Z_LIMIT
    assert geweke("gaussian") > Z_LIMIT
