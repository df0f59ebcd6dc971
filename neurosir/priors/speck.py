"""A start for the forest where one unit alone carries the outcome.

Its coefficient is then so far out in the prior's tail that chains can miss it, and agree on an empty map.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from .design import Design

LEAST_SHARE = 0.3
"""Of the outcome's variance that the covariates leave."""
LEAST_EVIDENCE = 10.0
"""In the log likelihood, beyond the log of the number of units."""


class Speck(NamedTuple):
    unit: int
    variance: float  # its squared slope over σ²


def find_speck(design: Design) -> Speck | None:
    """The unit that adds most to its neighbours, if it adds that much."""
    basis = linalg.orth(design.fixed, 1e-9).astype(np.float32)  # a site's indicators are collinear
    images = design.images - design.images @ basis @ basis.T
    outcome = (design.outcome - basis @ (basis.T @ design.outcome)).astype(np.float32)
    around = design.graph.matrix(design.graph.weights).astype(np.float32) @ images
    around /= np.linalg.norm(around, axis=1, keepdims=True) + 1e-30
    spread = np.vecdot(images, images)  # the whole, so that a smooth image's faint contrasts count little
    images -= np.vecdot(images, around)[:, None] * around
    shares = ((images @ outcome) ** 2 / np.maximum(spread * (outcome @ outcome), 1e-12)).clip(max=0.999)
    unit, freedom = int(shares.argmax()), len(outcome) - basis.shape[1] - 1
    evidence = -freedom / 2 * np.log1p(-shares[unit]) - np.log(len(shares))
    if shares[unit] < LEAST_SHARE or evidence < LEAST_EVIDENCE:
        return None
    return Speck(unit, float(freedom * shares[unit] / (1 - shares[unit]) / spread[unit]))
