"""Whether the uncertainty can be trusted, on simulated data.

python benchmarks/calibration.py [ranks] [families]

ranks: simulation-based calibration (Talts et al. 2018). Truths come from the default prior, each member as
likely, and their ranks among the posterior draws should be uniform.
families: held-out calibration and mixing for each kind of outcome, at the default settings.
"""

import argparse
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import neurosir as ns
from neurosir.families import Family, Gaussian, Probit
from neurosir.kernels.foci import draw_trial
from neurosir.kernels.forest import ROOT, draw_trees
from neurosir.kernels.slots import ABSENCE, SLOTS
from neurosir.kernels.zones import LEVEL
from neurosir.priors.design import Design
from neurosir.priors.foci import FociSampler
from neurosir.priors.zones import ZoneSampler
from neurosir.sampling.averaging import weighed
from neurosir.sampling.chain import Model, advance, seed_state
from neurosir.sampling.convergence import diagnose

N_DRAWS, THIN, N_BINS = 39, 15, 8


def draw_profiles(sampler: Any, rng: np.random.Generator) -> np.ndarray:
    """(K, U) the regions that have a coefficient, the foci or the zones."""
    count = rng.binomial(SLOTS, rng.beta(1, ABSENCE))
    if isinstance(sampler, ZoneSampler):
        return rng.standard_normal((count, len(sampler.zones.bumps))) @ sampler.zones.bumps > LEVEL
    if isinstance(sampler, FociSampler):
        profiles = np.zeros((count, sampler.design.graph.size))
        for profile in profiles:
            draw_trial(sampler.foci, rng)
            profile[:] = sampler.foci.profile
        return profiles
    forest = sampler.forest
    forest.now.root_rate, forest.now.live_share = rng.choice(forest.root_rates), 0
    draw_trees(forest, sampler.regression, rng)
    roots = np.arange(len(forest.parents))
    while (inner := forest.parents[roots] != ROOT).any():
        roots[inner] = forest.parents[roots[inner]]
    trees = np.unique(roots)
    return roots == trees[rng.random(len(trees)) < rng.random(), None]


def prior_draw(prior: Any, sampler: Any, family: Family, rng: np.random.Generator) -> dict[str, Any]:
    """One independent draw from a member of the forest prior. `sampler` only lends its tables."""
    design, (share, shape), profiles = sampler.design, prior.scale_prior, draw_profiles(sampler, rng)
    shrinkage = share * design.typical_variance * rng.gamma(shape) / rng.gamma(shape)
    regions = rng.normal(0, np.sqrt(shrinkage / rng.gamma(1.5, size=len(profiles)))) @ profiles
    knee, low, high = sampler.latent_prior if family.latent else sampler.measured_prior
    log_variance = np.inf
    while abs(log_variance) > 25:
        log_variance = np.log(knee * rng.gamma(low) / rng.gamma(high))
    rung = rng.integers(len(sampler.diffuse.fields))
    field = sampler.diffuse.colour(rung, rng.standard_normal((1, design.graph.size)))[0]
    sigma = 1.0 if family.latent else np.sqrt(family.noise_rate / rng.gamma(family.noise_shape))
    return {
        "coef": sigma * (regions + np.exp(log_variance / 2) * field),
        "fixed": sigma * rng.normal(0, np.sqrt(design.fixed_variances)),
        "shrinkage": shrinkage,
        "diffuse_scale": np.exp(log_variance / 2),
        "sigma": sigma,
    }


def quantities(draws: dict[str, Any]) -> dict[str, Any]:
    coef = draws["coef"]
    named = {"corner": coef[..., 0], "centre": coef[..., 55], "top half": coef[..., :50].sum(axis=-1)}
    named |= {"size of the map": np.abs(coef).sum(axis=-1), "covariate": draws["fixed"][..., 1]}
    return named | {name: draws[name] for name in ("shrinkage", "diffuse_scale")}


def rank_table(family: Family, replicates: int) -> pd.Series:
    """The p-value of a chi-squared test of uniform ranks, for each quantity."""
    rng, prior, space = np.random.default_rng(0), ns.priors.Forest(), ns.Grid((10, 10))
    units = ns.simulate.study(space, 80, random_state=0).X / 10.0
    fixed = np.column_stack([np.ones(len(units)), rng.standard_normal(len(units))])
    design = Design(units, fixed, np.full(2, 0.3), np.zeros(2, bool), np.zeros(len(units)), space.graph)
    starts, ranks = prior.members(design), []
    for seed in np.random.SeedSequence(0).spawn(replicates):
        truth = prior_draw(prior, rng.choice(starts)(rng), family, rng)
        latent = units @ truth["coef"] + fixed @ truth["fixed"] + rng.normal(0, truth["sigma"], len(units))
        outcome = (latent > 0).astype(int) if family.latent else latent
        model = Model(starts[0], family, outcome, prior.warmup, others=tuple(starts[1:]))
        warm = [advance(model, seed_state(child), range(model.warmup), 1)[0] for child in seed.spawn(4)]
        sweeps = range(model.warmup, model.warmup + THIN * N_DRAWS)
        draws = quantities(advance(model, weighed(warm)[0], sweeps, THIN)[1])
        ranks.append({name: np.sum(draws[name] < value) for name, value in quantities(truth).items()})
    bins = pd.DataFrame(ranks) * N_BINS // (N_DRAWS + 1)
    return bins.apply(lambda column: stats.chisquare(np.bincount(column, minlength=N_BINS)).pvalue)


def held_out(outcome: str, family: str, seed: int) -> dict[str, Any]:
    study = ns.simulate.study(ns.Grid((30, 30)), 400, n_test=4000, outcome=outcome, r2=0.6, random_state=seed)
    estimator = ns.SIRRegressor if outcome in ("continuous", "count") else ns.SIRClassifier
    start = time.process_time()
    model = estimator(study.space, family=family, random_state=0, verbose=0).fit(study.X, study.y)
    row = {"outcome": outcome, "family": family, "CPU s": time.process_time() - start}
    row |= {"converged": model.converged_}
    if estimator is ns.SIRRegressor:
        return row | {
            "95% coverage": ns.simulate.metrics.coverage(study.y_test, model.predict_interval(study.X_test))
        }
    predicted, observed = model.predict_proba(study.X_test), study.y_test[:, None] == model.classes_
    gaps = pd.Series((observed - predicted).ravel()).groupby((10 * predicted.ravel()).astype(int))
    row["calibration error"] = gaps.sum().abs().sum() / predicted.size
    if (cutpoints := model.posterior_.draws["cutpoints"]).size:
        row["cut-point ESS / draws"] = diagnose(cutpoints)[1].min() / cutpoints[..., 0].size
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["ranks", "families"])
    parser.add_argument("--replicates", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if "ranks" in arguments.parts:
        families = {"gaussian": Gaussian(noise_shape=3, noise_rate=3), "probit": Probit()}
        table = pd.DataFrame(
            {name: rank_table(family, arguments.replicates) for name, family in families.items()}
        )
        print(table.round(3), end="\n\n")
    if "families" in arguments.parts:
        pairs = [("continuous", "gaussian"), ("count", "negative-binomial")]
        pairs += [(outcome, link) for outcome in ("binary", "ordinal") for link in ("probit", "logit")]
        rows = pd.DataFrame(held_out(*pair, seed) for pair in pairs for seed in range(3))
        print(rows.groupby(["outcome", "family"], sort=False).mean().round(3).to_string(na_rep=""))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
