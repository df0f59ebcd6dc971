"""The default prior's second member: a sum of foci, plus the diffuse part."""

from typing import Any

import numpy as np

from ..kernels.foci import FOCI, GEOMETRY, Foci, sweep_foci
from ..kernels.jit import record, scratch
from ..kernels.regression import Regression
from ..kernels.slots import SLOTS
from ..spaces.graph import group_means
from .design import Design
from .diffuse import Diffuse
from .partition import PartitionPrior
from .slots import SlotSampler

FULL_PACE = 225.0
"""Steps shrink for a focus that would explain more than this many people's noise if it filled a patch."""


def typical_radius(design: Design) -> float:
    """The radius of a disc as large as one of the design's patches, and at least half an edge."""
    labels, positions, graph = design.patch_labels, design.positions, design.graph
    offsets = positions - group_means(labels, design.areas, positions, labels.max() + 1)[labels]
    edges = np.linalg.norm(positions[graph.sources] - positions[graph.indices], axis=1)
    disc = np.sqrt(2 * np.average(np.sum(offsets**2, axis=1), weights=design.areas))
    return float(max(disc, np.median(edges) / 2 if len(edges) else 0)) or 1.0


class FociSampler(SlotSampler):
    def __init__(
        self,
        prior: PartitionPrior,
        design: Design,
        diffuse: Diffuse,
        radius: float,
        rng: np.random.Generator,
        blanks: dict[str, float],
    ) -> None:
        size, dimensions = design.positions.shape
        super().__init__(prior, design, diffuse, blanks)
        now = record(FOCI, dimensions=dimensions, typical_radius=radius)
        now.typical_variance = FULL_PACE * design.typical_variance / len(design.units)
        self.foci = Foci(
            indptr=design.graph.indptr.astype(np.uint32),
            neighbours=design.graph.indices.astype(np.uint32),
            shares=np.cumsum(design.areas) / size,
            positions=np.ascontiguousarray(np.pad(design.positions, [(0, 0), (0, 3 - dimensions)])),
            geometries=np.zeros((SLOTS, GEOMETRY)),
            anchors=np.zeros(SLOTS, np.int64),
            geometry=scratch(GEOMETRY),
            profile=np.zeros(size, np.float32),
            axes=scratch(9).reshape(3, 3),
            queue=np.zeros(size + 1, np.uint32),
            visits=np.zeros(size, np.int64),
            now=now,
        )

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_foci(self.foci, regression, rng)

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"geometries": self.foci.geometries, "anchors": self.foci.anchors}
