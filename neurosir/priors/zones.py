"""The default prior's third member: a sum of zones, plus the diffuse part."""

from typing import Any

import numpy as np

from ..kernels.regression import Regression
from ..kernels.slots import SLOTS
from ..kernels.zones import Zones, sweep_zones
from ..spaces import patches
from .design import N_PATCHES, Design
from .diffuse import Diffuse, Field
from .partition import PartitionPrior
from .slots import SlotSampler

SCALES = {4: 0.35, 16: 0.35, 64: 0.1}
"""The share of a field's variance in the bumps of so many patches. One flat bump has the rest."""
BLUR = 0.45
"""A bump is its patch, smoothed over this share of the distance between patches."""


def make_bumps(design: Design) -> np.ndarray:
    """(M, U) bumps whose sum, with standard normal heights, has variance 1 at each unit."""
    graph = design.graph
    bumps = [np.full((1, graph.size), np.sqrt(1 - sum(SCALES.values())))]
    for count, share in SCALES.items():
        labels = patches(graph, count) % (2 * count)  # the specks of a mask would each add a patch
        field = Field(graph, BLUR * design.patch_spacing * np.sqrt(N_PATCHES / count))
        rows = field.smooth(labels == np.arange(labels.max() + 1)[:, None])
        bumps.append(rows * np.sqrt(share / np.sum(rows**2, axis=0)))
    stacked = np.concatenate(bumps)
    return np.where(stacked > 1e-9, stacked, 0).astype(np.float32)  # subnormal numbers are slow


class ZoneSampler(SlotSampler):
    def __init__(
        self,
        prior: PartitionPrior,
        design: Design,
        diffuse: Diffuse,
        bumps: np.ndarray,
        rng: np.random.Generator,
        blanks: dict[str, float],
    ) -> None:
        super().__init__(prior, design, diffuse, blanks)
        count, size = bumps.shape
        field, profile = np.zeros((2, size), np.float32)
        self.zones = Zones(
            bumps, np.zeros((SLOTS, count)), np.zeros((SLOTS, size), np.float32), field, profile
        )

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_zones(self.zones, regression, rng)

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"heights": self.zones.heights, "fields": self.zones.fields}
