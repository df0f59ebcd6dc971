from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from neurosir.priors import Forest, diffuse, forest
from neurosir.priors.slots import SlotSampler
from neurosir.spaces import Graph

from . import oracle
from .checks import Z_LIMIT, exact_errors, geweke_error, run_sampler, standard_errors
from .scaled import SHRINKAGE, evidence

GAUSSIAN = oracle.FAMILIES["gaussian"]
RADII, COUNT = {"round": 1.1, "smooth": 0.4}, 2**16
# Folded, so that units 0 and 2 are close but do not touch.
POSITIONS = np.array(
    [[0, 0, 0], [1, 0.3, 0.2], [0.2, 0.6, 0], [-1, -0.5, 0.6], [1.4, -0.8, 0], [1.5, 1.2, -0.7]]
)


@pytest.fixture(autouse=True)
def demanding_settings(monkeypatch):
    """A diffuse part that is seldom negligible and never huge."""
    monkeypatch.setattr(diffuse, "LOW_SHAPE", 0.5)
    monkeypatch.setattr(diffuse, "MEASURED_TAIL", (1.0, 1.5))


@pytest.fixture(params=RADII)
def outline(request, monkeypatch):
    """Foci or lobes of a few units."""
    monkeypatch.setattr(forest, "typical_radius", lambda design: RADII[request.param])
    return request.param


def prior_of(outline):
    return Forest(outlines=outline, smoothness=0.0, shrinkage_prior=SHRINKAGE)


def design_of(outline, family, dimensions, **options):
    """In two dimensions, lobes get a graph of two pieces."""
    graph = oracle.GRAPH
    if outline == "smooth" and dimensions == 2:
        graph = Graph.from_edges(6, [(0, 1), (1, 2), (3, 4), (4, 5)], areas=graph.areas)
    graph = replace(graph, positions=POSITIONS[:, :dimensions])
    return replace(oracle.tiny_design(family, **options), graph=graph)


@cache
def lobe_profiles(dimensions):
    """Whether each slot is filled (T, J), and the profiles (T, J, 6), as docs/model.md defines them."""
    rng, positions = np.random.default_rng(7), POSITIONS[:, :dimensions]
    homes = np.repeat(np.eye(2), 3, axis=1) if dimensions == 2 else np.ones((1, 6))
    filled = rng.random((2 * COUNT, len(homes))) < rng.beta(1, 4, (2 * COUNT, 1))
    distances = np.linalg.norm(positions[:, None] - positions, axis=2) / (3 * RADII["smooth"])
    fields = rng.multivariate_normal(np.zeros(6), np.exp(-(distances**2) / 2), filled.shape) * homes
    allowed = np.all(~filled | (fields.max(axis=2) > 1.5), axis=1)
    return filled[allowed][:COUNT], (filled[..., None] * (fields > 0.5))[allowed][:COUNT].astype(float)


@cache
def focus_profiles(dimensions):
    """The same for foci."""
    rng, positions = np.random.default_rng(7), POSITIONS[:, :dimensions]
    filled = rng.random((COUNT, 12)) < rng.beta(1, 12, (COUNT, 1))
    count, areas = filled.sum(), oracle.GRAPH.areas
    anchors = rng.choice(6, count, p=areas / areas.sum())
    radii = RADII["round"] * np.exp(0.33 * np.sinh(rng.standard_normal((count, 1))))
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
    profiles = np.zeros((COUNT, 12, 6))
    profiles[filled] = reached * (3 * depths**2 - 2 * depths**3)
    return filled, profiles


def prior_draws(outline, design, family):
    rng = np.random.default_rng(8)
    filled, profiles = (focus_profiles if outline == "round" else lobe_profiles)(design.positions.shape[1])
    scales = oracle.scale_draws(design, family, SHRINKAGE, [0.0], COUNT)
    roots = oracle.alike(rng.random((COUNT, 2 * filled.shape[1] + 1)))
    loadings = np.sqrt(scales["shrinkage"])[:, None, None] * roots
    draws = oracle.parameter_draws(design, family, scales, rng)
    return draws | {"n_regions": filled.sum(axis=1), "profiles": profiles, "loadings": loadings}


def errors(outline, dimensions, sweeps):
    """Against prior draws weighted by their likelihood, with everything linear and σ² integrated out."""
    design = design_of(outline, "gaussian", dimensions)
    draws = prior_draws(outline, design, GAUSSIAN)
    roots = [draws["profiles"].mT @ draws["loadings"], draws["root"]]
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
    design, family = design_of(outline, family, dimensions, n=4, scale=0.4), oracle.FAMILIES[family]
    draws = prior_draws(outline, design, family)
    white = np.random.default_rng(9).normal(size=(COUNT, draws["loadings"].shape[2]))
    sizes = np.einsum("tjk,tk->tj", draws["loadings"], white)
    sigma = draws.get("sigma", np.ones(COUNT))[:, None]
    draws["coef"] = sigma * np.einsum("tj,tju->tu", sizes, draws["profiles"]) + draws["field"]
    hidden = {"regions", "field", "root", "loadings", "profiles"}
    independent = {name: values[: 2**14] for name, values in draws.items() if name not in hidden}
    return geweke_error(prior_of(outline), design, family, independent, 6000)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_frequencies_match_the_posterior(outline, dimensions):
    worst, variation = errors(outline, dimensions, 15000)
    assert worst < Z_LIMIT
    assert variation < 0.04


@pytest.mark.parametrize("family", oracle.FAMILIES)
def test_geweke(outline, family):
    assert geweke(outline, family) < Z_LIMIT


def test_a_sampler_that_counts_the_data_twice_fails_both(outline, monkeypatch):
    begin = SlotSampler.begin
    monkeypatch.setattr(SlotSampler, "begin", lambda self, work, heat: begin(self, work, 2 * heat))
    assert errors(outline, 2, 6000)[0] > Z_LIMIT
    assert geweke(outline, "gaussian") > Z_LIMIT


def test_a_sampler_whose_effects_are_too_large_fails(outline, monkeypatch):
    factor = {"round": 1.2, "smooth": 2.5}[outline]
    monkeypatch.setattr(forest, "typical_radius", lambda design: factor * RADII[outline])
    assert errors(outline, 2, 15000)[0] > Z_LIMIT
