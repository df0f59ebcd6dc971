"""The sites' effects against their posterior by quadrature, in a study whose images have no effect."""

from dataclasses import replace

import numpy as np
import pytest

from neurosir.families import Gaussian, Logit, Probit
from neurosir.priors import Forest
from neurosir.sampling import sites

from . import oracle
from .checks import Z_LIMIT, run_sampler, standard_errors

SITES = np.arange(24) % 4
FAMILIES = [Gaussian(), Probit(), Logit()]


def design_for(family):
    indicators = np.eye(4)[SITES] - 0.25
    y = np.random.default_rng(1).normal(np.array([-1, -0.3, 0.2, 2])[SITES])
    return replace(
        oracle.tiny_design("gaussian"),
        units=np.zeros((24, 6)),
        fixed=np.column_stack([np.ones(24), indicators]),
        fixed_variances=np.full(5, 1e4),
        shrunken=np.arange(5) > 0,
        outcome=(y > 0).astype(int) if family.latent else y,
    )


def exact_moments(family, offsets):
    """Two moments of tanh of each site's level (8,), whose prior mean is a common one plus its offset."""
    y, levels, commons = design_for(family).outcome, np.linspace(-30, 30, 1501), np.linspace(-12, 12, 121)
    sums, total = np.zeros((2, 4)), 0.0
    for sigma in [1.0] if family.latent else np.geomspace(0.4, 2.5, 13):
        given = {"sigma": np.full(len(levels), sigma), "cutpoints": np.empty((len(levels), 0))}
        likelihoods = np.exp(family.log_likelihood(y, levels[:, None] + 0 * y, given) @ np.eye(4)[SITES]).T
        tilted = likelihoods[:, None] * np.array([1 + 0 * levels, np.tanh(levels), np.tanh(levels) ** 2])
        for spread in np.geomspace(0.03, 20, 24):
            priors = np.exp(-(((levels - commons[:, None]) / (sigma * spread)) ** 2) / 2) / (sigma * spread)
            shifted = [np.roll(tilted[k], -round(offsets[k] / 0.04), axis=1) for k in range(4)]
            parts = np.array(shifted) @ priors.T
            weights = parts[:, 0].prod(axis=0) * spread / (0.25 + spread**2)
            sums += (parts[:, 1:] / (parts[:, :1] + 1e-300) @ weights).T
            total += weights.sum()
    return sums.ravel() / total


def worst_error(family, fixed, offsets):
    levels = np.tanh(fixed @ design_for(family).fixed[:4].T + offsets)
    values = np.hstack([levels, levels**2])
    return np.max(
        np.abs(values.mean(axis=0) - exact_moments(family, offsets))
        / np.hypot(standard_errors(values), 0.003)
    )


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_sampler_and_then_the_second_draw_match_their_posteriors(family):
    design = design_for(family)
    draws = run_sampler(Forest(outlines="ragged", smoothness=0.0), design, family, 4000)
    assert worst_error(family, draws["fixed"], np.zeros(4)) < Z_LIMIT
    offsets = np.array([-0.8, -0.4, 0.2, 1.0])
    assert worst_error(family, draws["fixed"] - np.append(0, offsets), offsets) > Z_LIMIT
    draws["coef"] = np.ones_like(draws["coef"])
    slopes = np.outer(np.append(offsets.mean(), offsets), np.ones(6)) / 6
    fixed = sites.fixed_given_images(design, slopes, family, draws, np.random.default_rng(0))
    assert worst_error(family, fixed, offsets) < Z_LIMIT


@pytest.mark.parametrize("count", [2, 5])
def test_a_new_sites_effect_is_calibrated_under_the_prior(count):
    rng, size = np.random.default_rng(1), 20_000
    sigma = rng.uniform(1, 3, size)
    effects = rng.normal(0, 0.5 * sigma * np.abs(rng.standard_cauchy(size)), (count + 1, size)).T
    known, new = effects[:, 1:], effects[:, 0] - effects[:, 1:].mean(axis=1)
    drawn = sites.new_site_effects(known, sigma)
    drawn -= np.median(drawn)
    assert np.mean(np.abs(new) < np.abs(drawn)) == pytest.approx(0.5, abs=0.015)
    for factor in (1, 5):
        shares = [np.mean(np.abs(x) > factor * known.std(axis=1)) for x in (new, drawn)]
        assert shares[1] == pytest.approx(shares[0], abs=0.015)
