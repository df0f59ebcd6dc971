from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

from neurosir.priors import Forest, forest, parcels, zones
from neurosir.priors.diffuse import VariancePrior
from neurosir.priors.slots import SlotSampler
from neurosir.spaces import patches

from . import oracle
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler, standard_errors
from .scaled import SHRINKAGE, evidence

GAUSSIAN = oracle.FAMILIES["gaussian"]
RADIUS, SLOTS, COUNT = 1.1, 12, 2**16
# Folded, so that units 0 and 2 are close but do not touch.
POSITIONS = np.array(
    [[0, 0, 0], [1, 0.3, 0.2], [0.2, 0.6, 0], [-1, -0.5, 0.6], [1.4, -0.8, 0], [1.5, 1.2, -0.7]]
)
PARCELS = np.array([0, 0, 1, 2, 3, 3])


@pytest.fixture(autouse=True)
def demanding_settings(monkeypatch):
    """Foci of a few units, and a diffuse part that is seldom negligible."""
    monkeypatch.setattr(forest, "typical_radius", lambda design: RADIUS)
    monkeypatch.setattr(SlotSampler, "measured_prior", VariancePrior(1.0, 0.5, 1.5))
    monkeypatch.setattr(SlotSampler, "latent_prior", VariancePrior(16.0, 0.5, 2.0))


def design_of(family, dimensions, **options):
    graph = replace(oracle.GRAPH, positions=POSITIONS[:, :dimensions])
    return replace(oracle.tiny_design(family, **options), graph=graph, parcels=PARCELS)


def prior_of(outline):
    return Forest(outlines=outline, smoothness=0.0, shrinkage_prior=SHRINKAGE)


def draw_foci(count, dimensions, rng):
    positions, areas = POSITIONS[:, :dimensions], oracle.GRAPH.areas
    anchors = rng.choice(6, count, p=areas / areas.sum())
    radii = RADIUS * np.exp(0.33 * np.sinh(rng.standard_normal((count, 1))))
    centres = positions[anchors] + 0.35 * radii * rng.standard_normal((count, dimensions))
    offsets = positions - centres[:, None]
    if dimensions > 1:
        offsets = offsets @ stats.ortho_group.rvs(dimensions, count, random_state=rng)
    axes = radii * np.exp(0.2 * np.sinh(rng.standard_normal((count, dimensions))))
    softness = (1.5 * rng.standard_normal((count, 1))).clip(1e-9, 2)
    depths = (0.5 + (1 - np.linalg.norm(offsets / axes[:, None], axis=2)) / softness).clip(0, 1)
    reached, touching = np.eye(6)[anchors] * depths > 0, oracle.GRAPH.matrix(oracle.GRAPH.borders).toarray()
    for _ in range(5):
        reached |= (reached @ touching) * depths > 0
    return reached * (3 * depths**2 - 2 * depths**3)


def draw_zones(count, dimensions, rng):
    graph = design_of("gaussian", dimensions).graph
    areas, covariance = np.diag(graph.areas), np.full((6, 6), 0.2)
    for n_patches, share in [(4, 0.35), (16, 0.35), (64, 0.1)]:
        length = 0.45 * np.median(graph.distances) * 4 / np.sqrt(n_patches)
        smoother = np.linalg.solve(areas + length**2 * graph.laplacian().toarray(), areas)
        bumps = smoother @ smoother @ np.eye(6)[patches(graph, n_patches)]
        bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
        covariance += share * bumps @ bumps.T
    return rng.multivariate_normal(np.zeros(6), covariance, count) > 0.8


def draw_parcels(count, dimensions, rng):
    return rng.integers(4, size=(count, 1)) == PARCELS


@cache
def prior_profiles(outline, dimensions):
    """Whether each slot is filled (T, J), and the profiles (T, J, 6), as docs/model.md defines them."""
    rng = np.random.default_rng(7)
    filled, profiles = rng.random((COUNT, SLOTS)) < rng.beta(1, 12, (COUNT, 1)), np.zeros((COUNT, SLOTS, 6))
    draw = {"round": draw_foci, "curved": draw_zones, "atlas": draw_parcels}[outline]
    profiles[filled] = draw(filled.sum(), dimensions, rng)
    return filled, profiles


def prior_draws(outline, design, family):
    rng = np.random.default_rng(8)
    scales = oracle.scale_draws(design, family, SHRINKAGE, [0.0], COUNT, sampler=SlotSampler)
    variances = scales["shrinkage"][:, None] / rng.standard_gamma(1.5, (COUNT, SLOTS))
    filled, profiles = prior_profiles(outline, design.positions.shape[1])
    draws = oracle.parameter_draws(design, family, scales, rng)
    return draws | {"n_regions": filled.sum(axis=1), "profiles": profiles, "variances": variances}


def errors(outline, dimensions, sweeps):
    """Against prior draws weighted by their likelihood, with everything linear and σ² integrated out."""
    design = design_of("gaussian", dimensions)
    draws = prior_draws(outline, design, GAUSSIAN)
    roots = [draws["profiles"].mT * np.sqrt(draws["variances"])[:, None], draws["root"]]
    roots[1] = roots[1] * draws["diffuse_scale"][:, None, None]
    weights = evidence(design, GAUSSIAN, design.units @ np.concatenate(roots, axis=2))
    covered = defaultdict(float)
    for inside, weight in zip((draws["profiles"].max(axis=1) >= 0.5).tolist(), weights, strict=True):
        covered[tuple(int(unit) - 1 for unit in inside)] += weight
    chain = run_sampler(prior_of(outline), design, GAUSSIAN, sweeps)
    worst, variation = exact_errors(chain["labels"].clip(max=0), oracle.normalised(covered), 0.006)
    gap = chain["n_regions"].mean() - np.average(draws["n_regions"], weights=weights)
    return max(worst, abs(gap) / np.hypot(standard_errors(chain["n_regions"][:, None])[0], 0.02)), variation


def geweke(outline, family, dimensions=3):
    design, family = design_of(family, dimensions, n=4, scale=0.4), oracle.FAMILIES[family]
    draws = prior_draws(outline, design, family)
    sizes = np.random.default_rng(9).normal(0, np.sqrt(draws["variances"]))
    sigma = draws.get("sigma", np.ones(COUNT))[:, None]
    draws["coef"] = sigma * np.einsum("tj,tju->tu", sizes, draws["profiles"]) + draws["field"]
    hidden = {"regions", "field", "root", "variances", "profiles"}
    independent = {name: values[: 2**14] for name, values in draws.items() if name not in hidden}
    return geweke_error(prior_of(outline), design, family, independent, 6000)


@pytest.mark.parametrize(
    ("outline", "dimensions"), [("round", 1), ("round", 2), ("round", 3), ("curved", 3), ("atlas", 3)]
)
def test_frequencies_match_the_posterior(outline, dimensions):
    worst, variation = errors(outline, dimensions, 15000)
    assert worst < Z_LIMIT
    assert variation < 0.04


@pytest.mark.parametrize(
    ("outline", "family"),
    [
        *product(["round"], oracle.FAMILIES),
        *product(["curved"], ["gaussian", "probit", "counts"]),
        ("atlas", "probit"),
    ],
)
def test_geweke(outline, family):
    assert geweke(outline, family) < Z_LIMIT


@pytest.mark.parametrize("outline", ["round", "curved"])
def test_a_sampler_that_counts_the_data_twice_fails_both(monkeypatch, outline):
    begin = SlotSampler.begin
    monkeypatch.setattr(SlotSampler, "begin", lambda self, work, heat: begin(self, work, 2 * heat))
    assert errors(outline, 2, 6000)[0] > Z_LIMIT
    assert geweke(outline, "gaussian") > Z_LIMIT


def test_a_sampler_whose_foci_are_too_large_fails(monkeypatch):
    monkeypatch.setattr(forest, "typical_radius", lambda design: 1.2 * RADIUS)
    assert errors("round", 2, 15000)[0] > Z_LIMIT


def test_a_sampler_that_never_offers_the_last_parcel_fails(monkeypatch):
    sweep = parcels.sweep_parcels
    monkeypatch.setattr(
        parcels, "sweep_parcels", lambda labels, count, *rest: sweep(labels, count - 1, *rest)
    )
    assert errors("atlas", 3, 2000)[0] > Z_LIMIT


def test_a_sampler_whose_zones_are_too_rough_fails(monkeypatch):
    monkeypatch.setattr(zones, "BLUR", zones.BLUR / 2)
    assert errors("curved", 3, 15000)[0] > Z_LIMIT
