"""How well K-fold, PSIS-LOO and WAIC rank the candidates of a search, on simulated studies.

python benchmarks/search_criteria.py

Every Potts-DP candidate runs the search's first round. The truth is the log predictive density of new
people under fresh chains on all the data, as in the fit that follows a search, scaled to the study's size.
"""

import numpy as np
import pandas as pd

import neurosir as ns
from neurosir.families import Family
from neurosir.priors import PottsDP
from neurosir.priors.design import Design
from neurosir.sampling.chain import seed_state
from neurosir.sampling.criteria import CRITERIA, log_mean_density
from neurosir.sampling.search import N_CHAINS, assign_folds, extend, rows_of
from neurosir.simulate import Study

SWEEPS = range(150)


def studies() -> list[Study]:
    grid = ns.Grid((30, 30))
    kinds = [{}, {"effect": "smooth"}, {"outcome": "binary", "r2": 0.6}, {"r2": 0.3}]
    scans = [
        ns.simulate.study(grid, 200, n_test=1000, random_state=k, **kind) for k, kind in enumerate(kinds)
    ]
    return scans + [ns.simulate.scenario(number, random_state=k) for number in (2, 3) for k in range(2)]


def estimates(prior: PottsDP, family: Family, design: Design, n: int) -> dict[str, float]:
    """Each criterion's elpd from the first n people of the design, and the truth from the others."""
    train = rows_of(design, np.arange(n))
    folds = assign_folds(train.outcome, np.random.default_rng(0))

    def chain(k: int, seen: Design, scored: Design) -> np.ndarray:
        state = seed_state(np.random.SeedSequence(k))
        return extend(prior, family, seen, scored, len(SWEEPS) // 2, state, SWEEPS).log_likelihood

    held = (chain(k, rows_of(train, folds != k), rows_of(train, folds == k)) for k in range(N_CHAINS))
    pooled = np.concatenate([chain(k, train, train) for k in range(N_CHAINS)])
    fresh = np.concatenate([chain(N_CHAINS + k, train, design) for k in range(N_CHAINS)])
    return {name: CRITERIA[name](pooled).sum() for name in ("loo", "waic")} | {
        "kfold": sum(log_mean_density(each).sum() for each in held),
        "truth": n * log_mean_density(fresh[:, n:]).mean(),
    }


def compare(study: Study) -> pd.DataFrame:
    """For each criterion: what its choice loses against the best, its optimism, and its rank correlation."""
    model = (ns.SIRClassifier if study.kind == "binary" else ns.SIRRegressor)(study.space)
    both, _ = model._study(np.vstack([study.X, study.X_test]), np.append(study.y, study.y_test), None, None)
    n, prior = len(study.y), PottsDP()
    designs = [each.design for each in both.reductions(prior.superpixel_counts(n, study.space.size))]
    table = pd.DataFrame(
        estimates(each, both.family, design, n) for design in designs for each in prior.candidates(design)
    )
    truth = table.pop("truth")
    loss = truth.max() - table.idxmax().map(truth)
    optimism = table.sub(truth, axis=0).mean()
    return pd.DataFrame(
        {"loss": loss, "optimism": optimism, "rank correlation": table.corrwith(truth, method="spearman")}
    )


if __name__ == "__main__":
    results = pd.concat(map(compare, studies())).groupby(level=0)
    print(results.mean().assign(worst_loss=results["loss"].max()).round(2).to_string())
