"""The default prior's third member: a sum of lobes, plus the diffuse part."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..kernels.lobes import LEVEL, Lobes, sweep_lobes
from ..kernels.regression import Regression
from .design import N_PATCHES, Design
from .diffuse import Diffuse
from .partition import PartitionPrior
from .slots import SlotSampler

LENGTH = 3.0
"""The field's length scale, in typical radii."""
LANDMARKS, BUMPS = 128, 60
NEGLIGIBLE = 1e-4
"""The field's basis leaves out what has less than this share of the largest variance."""


def _smooth_fields(positions: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Directions and their fields, for a squared-exponential covariance.

    The basis is Nyström's, from a fixed sample of the units. Steps follow a basis field, or a bump at a unit.
    """
    landmarks = np.random.default_rng(0).permutation(len(positions))[:LANDMARKS]
    covariance = np.exp(-cdist(positions, positions[landmarks], "sqeuclidean") / length**2 / 2)
    variances, vectors = np.linalg.eigh(covariance[landmarks])
    kept = variances > NEGLIGIBLE * variances[-1]
    vectors = vectors[:, kept]
    directions = np.vstack([np.eye(kept.sum()), vectors[:BUMPS]])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return directions, directions @ (covariance @ (vectors / np.sqrt(variances[kept]))).T


def lobe_tables(design: Design, radius: float) -> tuple[np.ndarray, ...]:
    """The `directions`, `fields` and `floors` of `Lobes`.

    The largest piece has a slot, and so has any that holds a patch's area. A second lobe in one piece would
    trap chains in modes where two do the work of one.
    """
    areas = np.bincount(design.graph.pieces, design.areas)
    homes = np.union1d(np.flatnonzero(areas >= areas.sum() / N_PATCHES), areas.argmax())
    floors = np.where(design.graph.pieces == homes[:, None], -LEVEL, -np.inf)
    return tuple(x.astype(np.float32) for x in (*_smooth_fields(design.positions, LENGTH * radius), floors))


class LobeSampler(SlotSampler):
    """`tables` are those of `lobe_tables`."""

    def __init__(
        self,
        prior: PartitionPrior,
        design: Design,
        diffuse: Diffuse,
        averaged: bool,
        tables: tuple[np.ndarray, ...],
        rng: np.random.Generator,
    ) -> None:
        directions, fields, floors = tables
        super().__init__(prior, design, diffuse, averaged, len(floors))
        weights = np.zeros((len(floors), directions.shape[1]), np.float32)
        excess, profile = np.zeros((2, design.graph.size), np.float32)
        self.lobes = Lobes(directions, fields, floors, self.usual_variance, weights, excess, profile)

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_lobes(self.lobes, regression, rng)

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"lobes": self.lobes.weights}
