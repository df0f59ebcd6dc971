"""The standardised study that every prior is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..spaces import Graph, patches
from ..spaces.graph import membership
from ..spaces.seeds import landmark_positions

FLAT = 1e-6
"""An axis along which the units spread less than this share of the longest is only rounding."""
N_PATCHES = 16
"""Priors take their scales from patches of about this share of the space, whatever its resolution."""


def coarse_patches(graph: Graph) -> np.ndarray:
    """(U,) a division of a graph into compact patches, of which each piece has at least one."""
    return patches(graph, min(graph.size, N_PATCHES + int(graph.pieces.max())))


@dataclass(frozen=True)
class Design:
    """Standardised predictors for n people, U units and q covariates, the intercept being the first.

    Attributes
    ----------
    units : (n, U)
        Σ area × x over each unit, centred, and scaled so that Σ column² / area has mean 1 over people.
        With sites, their fit on `fixed` is then taken out.
    fixed : (n, q)
    fixed_variances : (q,)
        Prior variances of the covariates' effects, in units of σ².
    shrunken : (q,) bool
        Covariates that share a learned variance, such as a site's indicators.
    outcome : (n,)
        The outcome as its family codes it. It may guide proposals and starts, but never the map's prior.
    graph : Graph
        The units' graph, in physical units.
    parcels : (U,) or None
        If the space has an atlas, each unit's label, numbered from 0 across the sides and measures.
    """

    units: np.ndarray
    fixed: np.ndarray
    fixed_variances: np.ndarray
    shrunken: np.ndarray
    outcome: np.ndarray
    graph: Graph
    parcels: np.ndarray | None = None

    @cached_property
    def areas(self) -> np.ndarray:
        """(U,) areas that average 1."""
        return self.graph.areas / self.graph.areas.mean()

    @cached_property
    def images(self) -> np.ndarray:
        """(U, n) the units in the layout and precision of the kernels."""
        return np.ascontiguousarray(self.units.T, dtype=np.float32)

    @cached_property
    def n_apart(self) -> int:
        """q if there are sites and the units are orthogonal to all of `fixed`; otherwise 0."""
        apart = self.shrunken.any() and np.allclose(self.fixed.T @ self.units, 0)
        return len(self.shrunken) if apart else 0

    @cached_property
    def positions(self) -> np.ndarray:
        """(U, d) the units in 1 to 3 dimensions. Without geometry, the main axes of their path lengths."""
        graph = self.graph
        positions = graph.positions if graph.positions.size else landmark_positions(graph, graph.distances)
        extents = np.ptp(positions, axis=0)
        positions = positions[:, extents > FLAT * extents.max()]
        if positions.shape[1] > 3:
            positions = positions @ np.linalg.eigh(np.cov(positions.T))[1][:, -3:]
        return np.ascontiguousarray(positions) if positions.size else np.zeros((graph.size, 1))

    @cached_property
    def patch_labels(self) -> np.ndarray:
        """(U,) each unit's patch."""
        return coarse_patches(self.graph)

    @cached_property
    def patch_spacing(self) -> float:
        """The usual distance between neighbouring patches; 0 if none touch."""
        distances = self.graph.contract(self.patch_labels).distances
        return float(np.median(distances)) if len(distances) else 0.0

    @cached_property
    def typical_variance(self) -> float:
        """The variance of a coefficient that makes a patch explain as much as the noise does."""
        members = membership(self.patch_labels)
        spread = np.average((members @ self.units.T).var(axis=1), weights=members @ self.areas)
        return float(1 / spread) if spread > 0 else 1.0
