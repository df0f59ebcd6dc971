"""Consensus clustering (Teo 2023, section 4.3.4): many short chains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from .errors import InputError
from .estimators.base import SIREstimator, check_count
from .posterior import Posterior
from .posterior.partitions import MAX_SIMILARITY_UNITS, similarity_matrix
from .priors import Prior, as_prior
from .priors.base import Arrays
from .sampling.chain import Model, advance, seed_state
from .sampling.fit import Options
from .sampling.progress import progress_bar
from .sampling.run import Run
from .spaces import Superpixels
from .threads import one_core_job

STAGES = 10
"""The chains are compared after each tenth of their depth."""
WARM_STAGES = 2


@dataclass(frozen=True, eq=False)
class Consensus:
    """What the last draws of many independent chains agree on, for p elements in U superpixels.

    Attributes
    ----------
    matrix : (U, U)
        The share of the chains in which two superpixels end in one cluster.
    partition : (p,) int
        The partition nearest to the chains' in variation of information, numbered as `partition_` is.
    coef, effect : (p,)
        The chains' average map, as `coef_` and `effect_`.
    depths : (D,) int
    differences : dict of width to (D,)
        The mean absolute difference between the matrix at each depth and at the one before, for the first
        `width` chains. ``plotting.plot_consensus(depths, differences)`` draws it.
    superpixels : Superpixels
        Its `labels` give each element's row of `matrix`.
    prior : Prior
    search : DataFrame or None
        As `prior_` and `search_`.
    """

    matrix: np.ndarray
    partition: np.ndarray
    coef: np.ndarray
    effect: np.ndarray
    depths: np.ndarray
    differences: dict[int, np.ndarray]
    superpixels: Superpixels
    prior: Prior
    search: pd.DataFrame | None

    def __repr__(self) -> str:
        return (
            f"Consensus({max(self.differences)} chains of {self.depths[-1]} sweeps, {self.prior.name} prior)"
        )


def _run_ensemble(model: Model, width: int, stride: int, options: Options) -> Arrays:
    """Each chain's draw at the end of the warm-up and of every later stage: (width, stages, …)."""
    sweeps, chains = range(STAGES * stride + 1), []
    seeds = np.random.SeedSequence(options.seed).spawn(width)
    parallel = Parallel(options.n_jobs, prefer="threads", batch_size=1, return_as="generator")
    with progress_bar("consensus", options.verbose > 0) as show:
        jobs = (one_core_job(advance, model, seed_state(seed), sweeps, stride) for seed in seeds)
        for _, draws in parallel(jobs):
            chains.append(draws)
            show(Run([], next_check=width * sweeps[-1], sweeps=len(chains) * sweeps[-1]))
    return {name: np.stack([chain[name] for chain in chains]) for name in chains[0]}


def successive_differences(labels: np.ndarray) -> np.ndarray:
    """(stages − 1,) mean absolute changes of the consensus matrix, from labels (chains, stages, U)."""
    changes, before = [], similarity_matrix(labels[:, 0])
    for stage in range(1, labels.shape[1]):
        after = similarity_matrix(labels[:, stage])
        changes.append(np.abs(after - before).mean(dtype=float))
        before = after
    return np.array(changes)


def consensus_clustering(
    model: SIREstimator,
    X: Any,
    y: Any = None,
    covariates: Any = None,
    site: str | None = None,
    *,
    width: int = 40,
    depth: int = 600,
) -> Consensus:
    """Pool the last draws of many short chains, where a few long ones would stick in different modes.

    The result weighs each mode by how easily chains find it, so it is not the posterior.

    Parameters
    ----------
    model : SIRRegressor or SIRClassifier
        Gives the space, prior, superpixels, seed and `n_jobs`, and is left as it is. Open settings are
        chosen as `fit` chooses them.
    X, y, covariates, site
        As for `fit`.
    width : int
        The number of chains.
    depth : int
        Sweeps of each, rounded down to a multiple of ten. The first fifth is the warm-up.
    """
    if not isinstance(model, SIREstimator):
        raise InputError(f"model must be a SIRRegressor or a SIRClassifier, but got {model!r}.")
    check_count("width", width, 2)
    check_count("depth", depth, STAGES)
    model = clone(model)
    prior, options = as_prior(model.prior), model._options()
    study, encoder = model._study(X, y, covariates, site)
    model._check_order()
    if (size := model._most_units(prior, study)) > MAX_SIMILARITY_UNITS:
        raise InputError(
            f"A consensus matrix takes at most {MAX_SIMILARITY_UNITS:,} superpixels, but this one would have "
            f"{size:,}. Lower n_superpixels."
        )
    with threadpool_limits(1):
        reduction, choice = model._choose(prior, study, options)
        design, stride = reduction.weighted, depth // STAGES
        shared = Model(choice.prior.prepare(design), study.family, design.outcome, WARM_STAGES * stride)
        draws = _run_ensemble(shared, width, stride, options)
    last = Run([], 0, STAGES * stride, draws={name: values[:, -1:] for name, values in draws.items()})
    pooled = Posterior.from_run(last, study, reduction, encoder, options.seed)
    widths = sorted({max(2, width // share) for share in (8, 4, 2, 1)})
    return Consensus(
        matrix=similarity_matrix(pooled.label_draws),
        partition=pooled.superpixels.project(pooled.unit_partition),
        coef=pooled.effect * study.space.areas,
        effect=pooled.effect,
        depths=draws["sweep"][0, 1:],
        differences={count: successive_differences(draws["labels"][:count]) for count in widths},
        superpixels=pooled.superpixels,
        prior=choice.prior,
        search=choice.table,
    )
