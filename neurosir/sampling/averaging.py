"""Weighing the members of a prior by how well each predicts (pseudo-BMA; Yao et al. 2018)."""

import numpy as np
from scipy.special import softmax

from ..priors.base import Arrays
from .criteria import waic


def member_weights(pilots: np.ndarray) -> np.ndarray:
    """Weights in proportion to exp(elpd) by WAIC, from log likelihoods (chains, T, members, n).

    Of three or more chains, each member's worst is left out, since it may not have settled yet.
    """
    order = np.argsort(pilots.sum(axis=(1, 3)), axis=0)[int(len(pilots) > 2) :]
    pooled = np.concatenate(np.take_along_axis(pilots, order[:, None, :, None], axis=0))
    elpd = waic(pooled).sum(axis=1)
    return softmax(np.where(np.isfinite(elpd), elpd, np.finfo(float).min))


def weighed(states: list[Arrays]) -> list[Arrays]:
    """The chains' states at the end of a trial, with common `weights` in place of each one's `pilot`.

    After the warm-up only the first member can gain: one that was slow to settle would be slow to mix.
    """
    weights = member_weights(np.array([state["pilot"] for state in states]))
    others = np.minimum(weights, states[0].get("weights", weights))[1:]
    news = {"weights": np.append(1 - others.sum(), others)}
    return [{name: values for name, values in state.items() if name != "pilot"} | news for state in states]
