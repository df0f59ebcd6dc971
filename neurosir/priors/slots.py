"""What the default prior's members with foci and with lobes share."""

from typing import Any

import numpy as np

from ..spaces.graph import group_means
from .design import Design
from .diffuse import Diffuse, DiffuseSampler
from .partition import PartitionPrior

FULL_PACE = 225.0
"""Steps shrink for an effect that would explain more than this many people's noise if it filled a patch."""


def typical_radius(design: Design) -> float:
    """The radius of a disc as large as one of the design's patches, and at least half an edge."""
    labels, positions, graph = design.patch_labels, design.positions, design.graph
    offsets = positions - group_means(labels, design.areas, positions, labels.max() + 1)[labels]
    edges = np.linalg.norm(positions[graph.sources] - positions[graph.indices], axis=1)
    disc = np.sqrt(2 * np.average(np.sum(offsets**2, axis=1), weights=design.areas))
    return float(max(disc, np.median(edges) / 2 if len(edges) else 0)) or 1.0


class SlotSampler(DiffuseSampler):
    """Starts with every slot empty. No unit ever has a region.

    If it is `averaged` with the forest, its draws have the forest's entries too, as zeros.
    """

    def __init__(
        self, prior: PartitionPrior, design: Design, diffuse: Diffuse, averaged: bool, slots: int
    ) -> None:
        super().__init__(prior, design, np.full(design.graph.size, -1), diffuse, slots)
        self.no_forest = {"root_rate": 0.0, "live_share": 0.0, "n_trees": 0} if averaged else {}
        self.usual_variance = FULL_PACE * design.typical_variance / len(design.units)

    def draw(self) -> dict[str, Any]:
        return super().draw() | self.no_forest

    def memory(self) -> dict[str, Any]:
        return super().memory() | self.slot_state
