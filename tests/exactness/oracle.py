"""A tiny study, and its priors and posteriors by enumeration and direct algebra."""

import itertools
from collections import defaultdict
from functools import cache

import numpy as np
from scipy import special, stats

from neurosir.families import Gaussian, Logit, NegativeBinomial, Probit
from neurosir.priors.design import Design
from neurosir.priors.diffuse import DiffuseSampler
from neurosir.spaces import Graph

EDGES = [(0, 1), (1, 2), (3, 4), (4, 5), (0, 3), (1, 4), (2, 5), (1, 5)]
GRAPH = Graph.from_edges(
    6,
    EDGES,
    areas=[0.6, 1.5, 0.9, 1.2, 0.5, 1.3],
    borders=[1.0, 0.5, 1.5, 1.0, 0.7, 2.0, 1.0, 0.3],
    distances=[1.0, 1.2, 0.8, 1.0, 1.0, 1.3, 0.7, 1.0],
)
FAMILIES = {
    "gaussian": Gaussian(noise_shape=4.0, noise_rate=3.0),
    "probit": Probit(2),
    "ordinal-probit": Probit(4, cutpoint_scale=1.5),
    "logit": Logit(2),
    "ordinal-logit": Logit(3, cutpoint_scale=1.5),
    "counts": NegativeBinomial(typical_shape=3.0, shape_spread=0.5),
}
OUTCOMES = {
    "gaussian": [2.6, -1.9, 0.4, -3.0, 1.2, 0.3],
    "probit": [1, 0, 1, 0, 1, 0],
    "ordinal-probit": [3, 0, 1, 0, 2, 1],
    "logit": [1, 0, 1, 0, 1, 0],
    "ordinal-logit": [2, 0, 1, 0, 2, 1],
    "counts": [6.0, 0.0, 1.0, 0.0, 3.0, 1.0],
}


def tiny_design(family_name, n=6, scale=0.6):
    """Six units, of which the first two drive the outcome, and an intercept and one covariate."""
    rng = np.random.default_rng(5)
    units = rng.standard_normal((n, 6))
    outcome = np.resize(OUTCOMES[family_name], n)
    units[:, :2] = 0.4 * units[:, :2] + np.resize(OUTCOMES["gaussian"], n)[:, None] / 2
    fixed = np.column_stack([np.ones(n), rng.standard_normal(n)])
    return Design(scale * units, fixed, np.array([0.5, 0.3]), np.zeros(2, bool), outcome, GRAPH)


def canonical(labels):
    """Regions numbered by first appearance; −1 stays null."""
    seen = {-1: -1}
    return tuple(seen.setdefault(int(label), len(seen) - 1) for label in labels)


@cache
def set_partitions(size):
    if size == 1:
        return [(0,)]
    return [(*rest, label) for rest in set_partitions(size - 1) for label in range(max(rest) + 2)]


def normalised(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items() if weight > 0}


def potts_prior(coupling, count_weight, size_weight):
    """exp(Σ coupling) × V(M) × Π W(size), with the coupling in proportion to the border."""
    couplings = coupling * GRAPH.borders / GRAPH.borders.mean()
    weights = {}
    for partition in set_partitions(6):
        labels, sizes = np.array(partition), np.bincount(partition)
        inside = couplings[labels[GRAPH.sources] == labels[GRAPH.indices]].sum() / 2
        weights[partition] = (
            np.exp(inside) * count_weight(len(sizes)) * np.prod([size_weight(s) for s in sizes])
        )
    return normalised(weights)


def forest_prior(root_rates):
    """Sum over every way of giving each unit a parent, or making it a null or a live root."""
    weight = GRAPH.matrix(GRAPH.weights).toarray()
    laplacian = np.diag(weight.sum(axis=1)) - weight
    determinants = np.array([np.linalg.det(laplacian + rate * np.diag(GRAPH.areas)) for rate in root_rates])
    weights = defaultdict(float)
    for parents in itertools.product(*[[*np.flatnonzero(row), "null", "live"] for row in weight]):
        tops = list(range(6))
        for _ in range(6):
            tops = [top if isinstance(parents[top], str) else parents[top] for top in tops]
        if all(isinstance(parents[top], str) for top in tops):
            live, null = parents.count("live"), parents.count("null")
            mass = np.prod(
                [GRAPH.areas[j] if isinstance(k, str) else weight[j, k] for j, k in enumerate(parents)]
            )
            mass *= special.beta(1 + live, 1 + null) * np.sum(root_rates ** (live + null) / determinants)
            weights[canonical([top if parents[top] == "live" else -1 for top in tops])] += mass
    return normalised(weights)


def field_roots(design, lengths):
    """S for each length and for the evened rung, scaled so that the fit XSξ has a mean square of 1."""
    areas, roots = np.diag(GRAPH.areas), []
    variances = np.mean((design.units / GRAPH.areas) ** 2, axis=0)
    evening = variances**-0.5 / (1 + (0.015 * np.average(variances, weights=GRAPH.areas) / variances) ** 2)
    assert np.log(evening).std() > 0.3  # so the tiny studies have that rung
    for length, scales in [*((length, np.ones(6)) for length in lengths), (lengths[-1], evening)]:
        smoother = np.linalg.solve(areas + length**2 * GRAPH.laplacian().toarray(), areas)
        root = scales[:, None] * smoother @ smoother / np.sqrt(GRAPH.areas)
        roots.append(root / np.sqrt(np.sum((design.units @ root) ** 2) / len(design.units)))
    return np.array(roots)


def family_draws(family, count, rng):
    """Draws of a family's own parameters from their prior."""
    if isinstance(family, Gaussian):
        return {"sigma": np.sqrt(family.noise_rate / rng.gamma(family.noise_shape, size=count))}
    if isinstance(family, NegativeBinomial):
        return {"shape": family.typical_shape * rng.lognormal(0, family.shape_spread, count)}
    return {"cutpoints": np.sort(np.abs(rng.normal(0, family.cutpoint_scale, (count, family.n_levels - 2))))}


@cache
def _quasi_random(count, seed):
    uniform = stats.qmc.Sobol(9, rng=seed).random(count)
    return uniform, stats.gamma.ppf(uniform[:, 3:], 1.5)


def scale_draws(design, family, shrinkage_prior, lengths, count, seed=0, sampler=DiffuseSampler):
    """Quasi-random prior draws of b_η, each region's η, τ and the rung."""
    uniform, gammas = _quasi_random(count, seed)
    if shrinkage_prior:
        shrinkage = stats.gamma.ppf(uniform[:, 0], shrinkage_prior[0]) / shrinkage_prior[1]
    else:
        median, shape = (0.3, 3) if lengths or family.latent else (1, 1)
        shrinkage = median * design.typical_variance * stats.betaprime.ppf(uniform[:, 0], shape, shape)
    knee, *shapes = sampler.latent_prior if family.latent else sampler.measured_prior
    low, high = stats.betaprime.cdf(np.exp([-25, 25]) / knee, *shapes)
    variance = knee * stats.betaprime.ppf(low + (high - low) * uniform[:, 1], *shapes)
    roots = field_roots(design, lengths) if lengths else np.zeros((1, 6, 6))
    return {
        "shrinkage": shrinkage,
        "variances": shrinkage[:, None] / gammas,
        "diffuse_scale": np.sqrt(variance),
        "root": roots[(uniform[:, 2] * len(roots)).astype(int)],
    }


def parameter_draws(design, family, scales, rng):
    """Prior draws of all but the partition. `regions` has a last column of zeros, for the null label."""
    count = len(scales["shrinkage"])
    draws = scales | family_draws(family, count, rng)
    sigma = draws.get("sigma", np.ones(count))[:, None]
    field = np.einsum("tjk,tk->tj", scales["root"], rng.standard_normal((count, 6)))
    return draws | {
        "fixed": sigma * rng.normal(0, np.sqrt(design.fixed_variances), (count, 2)),
        "regions": np.pad(sigma * rng.normal(0, np.sqrt(scales["variances"])), [(0, 0), (0, 1)]),
        "field": sigma * scales["diffuse_scale"][:, None] * field,
    }


def _gaussian_evidence(design, family, scales):
    """The coefficients and σ² integrate out in closed form; the scales are averaged over."""
    n = len(design.outcome)
    loadings = scales["diffuse_scale"][:, None, None] * (design.units @ scales["root"])
    rest = np.eye(n) + (design.fixed * design.fixed_variances) @ design.fixed.T + loadings @ loadings.mT

    def evidence(partition):
        columns = design.units @ (np.array(partition)[:, None] == np.arange(6))
        covariance = rest + (columns * scales["variances"][:, None]) @ columns.T
        misfit = np.linalg.solve(covariance, design.outcome) @ design.outcome
        density = (family.noise_rate + misfit / 2) ** -(family.noise_shape + n / 2)
        return np.mean(density / np.sqrt(np.linalg.det(covariance)))

    return evidence


def _averaged_evidence(design, family, scales):
    """The likelihood, averaged over the prior of everything but the partition."""
    draws = parameter_draws(design, family, scales, np.random.default_rng(1))
    rest = draws["fixed"] @ design.fixed.T + draws["field"] @ design.units.T

    def evidence(partition):
        predictor = rest + draws["regions"][:, partition] @ design.units.T
        return np.exp(family.log_likelihood(design.outcome, predictor, draws).sum(axis=1)).mean()

    return evidence


def exact_posterior(partitions, design, family, shrinkage_prior, lengths=()):
    """The posterior probability of each partition, given their prior probabilities."""
    scales = scale_draws(design, family, shrinkage_prior, lengths, 2**14 if family.latent else 2**10)
    evidence = (_averaged_evidence if family.latent else _gaussian_evidence)(design, family, scales)
    return normalised({partition: mass * evidence(partition) for partition, mass in partitions.items()})


def joint_draws(partitions, design, family, shrinkage_prior, lengths=(), count=2**14):
    """Independent draws of a partition prior's parameters, named as a sampler names them."""
    rng = np.random.default_rng(2)
    draws = parameter_draws(design, family, scale_draws(design, family, shrinkage_prior, lengths, count), rng)
    labels = rng.choice(list(partitions), count, p=list(partitions.values()))
    coef = np.take_along_axis(draws["regions"], labels, axis=1) + draws["field"]
    hidden = {"regions", "field", "root", "variances"} | (set() if lengths else {"diffuse_scale"})
    return {name: values for name, values in draws.items() if name not in hidden} | {
        "coef": coef,
        "labels": labels,
    }
