"""Fitting a fold for as long as its predictions need, which is often much less than its map would."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..cohort import Cohort
from ..estimators.base import SIREstimator
from ..families import Ordinal
from ..posterior import Posterior
from ..priors import as_prior
from ..sampling.run import FIRST_DRAWS

MOST_NOISE = 0.01
"""The share of the predictions' expected squared error that may come from the chains' randomness."""
FEWEST_CHAINS = 4
"""With fewer, that share cannot be measured well enough to stop on."""
MARGIN = 2


def fit_record(model: SIREstimator) -> dict[str, Any]:
    """How a fit went. One that Ctrl-C cut short stops the whole job."""
    if model.interrupted_:
        raise KeyboardInterrupt
    found, sweeps = model.posterior_.convergence, model.posterior_.n_sweeps
    return {"converged": bool(found.converged), "rhat": found.rhat, "ess": found.ess, "sweeps": sweeps}


def fit_fold(
    model: SIREstimator, X: Cohort, y: np.ndarray, new: Cohort
) -> tuple[SIREstimator, dict[str, Any]]:
    """A fitted copy of the model and its record, with longer chains until the predictions for `new` settle.

    A model with a `max_sweeps` of its own is fitted once, as it would be outside a validation.
    """
    prior, model = as_prior(model.prior), clone(model)
    shortest = prior.warmup + max(FIRST_DRAWS, prior.warmup)
    measurable = model.n_chains >= FEWEST_CHAINS
    growing = measurable and model.max_sweeps is None
    cap = min(shortest, prior.max_sweeps) if growing else model.max_sweeps
    while True:
        record = fit_record(model.set_params(max_sweeps=cap).fit(X, y))
        noise = chain_noise(model.posterior_, new) if measurable and record["sweeps"] >= shortest else np.nan
        record |= {"map_converged": record["converged"], "noise": noise}
        record["converged"] |= bool(noise <= MOST_NOISE)
        if record["converged"] or not growing or cap == prior.max_sweeps:
            return model, record
        # The noise falls as 1 / sweeps. Each run starts afresh, so it aims well below the limit.
        cap = int(np.fmin(record["sweeps"] * MARGIN * noise / MOST_NOISE, prior.max_sweeps))
        if getattr(model, "search_", None) is not None:  # a longer run need not search again
            model.set_params(prior=model.prior_, n_superpixels=model.posterior_.superpixels.size)


def chain_noise(posterior: Posterior, new: Cohort) -> float:
    """The Monte Carlo variance of the predictions, as a share of the squared error expected of them.

    It is measured between chains, to catch ones that are stuck, and between their halves, to catch drift.
    """
    family, baseline = posterior.family, posterior.draws["baseline"]
    blocks = list(posterior.blocks(new.images, new.covariates))
    halves = np.array(
        [
            np.concatenate([family.mean(*block.take(rows)) for block in blocks])
            for rows in np.array_split(np.arange(baseline.size), 2 * len(baseline))
        ]
    )
    variance = max(
        means.var(axis=0, ddof=1).sum() / len(means) for means in (halves, (halves[::2] + halves[1::2]) / 2)
    )
    if isinstance(family, Ordinal):
        error = np.sum(halves.mean(axis=0) * (1 - halves.mean(axis=0)))
    else:
        rng = np.random.default_rng(0)
        error = sum(family.sample(*block, rng).var(axis=0).sum() for block in blocks)
    return float(variance / max(error, np.finfo(float).tiny))
