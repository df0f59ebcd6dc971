"""The default prior's second member: a sum of foci, plus the diffuse part."""

from typing import Any

import numpy as np

from ..kernels.foci import FOCI, GEOMETRY, Foci, sweep_foci
from ..kernels.jit import record, scratch
from ..kernels.regression import Regression
from .design import Design
from .diffuse import Diffuse
from .partition import PartitionPrior
from .slots import SlotSampler

SLOTS = 12
"""The most foci that a map can have."""


class FociSampler(SlotSampler):
    """`radius` is that of a typical focus."""

    def __init__(
        self,
        prior: PartitionPrior,
        design: Design,
        diffuse: Diffuse,
        averaged: bool,
        radius: float,
        rng: np.random.Generator,
    ) -> None:
        size, dimensions = design.positions.shape
        super().__init__(prior, design, diffuse, averaged, SLOTS)
        now = record(FOCI, dimensions=dimensions, typical_radius=radius, usual_variance=self.usual_variance)
        self.foci = Foci(
            indptr=np.array(design.graph.indptr),
            neighbours=np.array(design.graph.indices),
            shares=np.cumsum(design.areas) / size,
            positions=np.ascontiguousarray(np.pad(design.positions, [(0, 0), (0, 3 - dimensions)])),
            geometries=np.zeros((SLOTS, GEOMETRY)),
            anchors=np.zeros(SLOTS, np.int64),
            geometry=scratch(GEOMETRY),
            profile=np.zeros(size, np.float32),
            axes=scratch(9).reshape(3, 3),
            queue=np.zeros(size + 1, np.int32),
            visits=np.zeros(size, np.int64),
            now=now,
        )

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_foci(self.foci, regression, rng)

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"geometries": self.foci.geometries, "anchors": self.foci.anchors}
