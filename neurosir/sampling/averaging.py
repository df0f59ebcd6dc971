"""Weighing the members of a prior by how well each predicts (pseudo-BMA; Yao et al. 2018)."""

import numpy as np
from scipy.special import softmax

from ..priors.base import Arrays
from .criteria import waic

PARSIMONY = 0.5
"""What an effective parameter costs beyond WAIC's 1, which is too kind to a flexible member."""
STRAGGLER = 10.0
"""A chain whose log likelihood is this far below that of the median chain has not settled yet."""
LUCK = 20.0
"""A chain that scores this much more on its own than its member does has found what the others still miss."""


def _score(pilot: np.ndarray) -> float:
    """A member's elpd by WAIC, less two penalties, from its log likelihoods (chains, T, n).

    Chains that disagree have each seen only part of the posterior, and so understate its spread.
    """
    totals = pilot.sum(axis=2).mean(axis=1)
    pilot = pilot[~(totals < np.median(totals) - STRAGGLER)]
    pooled = np.concatenate(pilot)
    disagreement = pilot.mean(axis=1).var(axis=0, ddof=int(len(pilot) > 1))
    return float(np.sum(waic(pooled) - PARSIMONY * pooled.var(axis=0, ddof=1) - disagreement))


def member_weights(pilots: np.ndarray) -> np.ndarray:
    """Weights in proportion to exp(score), from log likelihoods (chains, T, members, n).

    The first member is credited with what any of its chains has found, so that the run waits for the rest.
    """
    scores = np.array([_score(pilot) for pilot in np.moveaxis(pilots, 2, 0)])
    scores[0] = np.fmax.reduce([scores[0], *(_score(chain[None, :, 0]) - LUCK for chain in pilots)])
    return softmax(np.where(np.isfinite(scores), scores, np.finfo(float).min))


def weighed(states: list[Arrays]) -> list[Arrays]:
    """The chains' states at the end of a trial, with common `weights` in place of each one's `pilot`.

    After the warm-up only the first member can gain: one that was slow to settle would be slow to mix.
    """
    weights = member_weights(np.array([state["pilot"] for state in states]))
    others = np.minimum(weights, states[0].get("weights", weights))[1:]
    news = {"weights": np.append(1 - others.sum(), others)}
    return [{name: values for name, values in state.items() if name != "pilot"} | news for state in states]
