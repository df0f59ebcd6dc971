"""What the samplers of foci and of zones share."""

from typing import Any

import numpy as np

from ..kernels.slots import SLOTS
from .design import Design
from .diffuse import Diffuse, DiffuseSampler, VariancePrior
from .partition import PartitionPrior


class SlotSampler(DiffuseSampler):
    """A sum of terms in slots, plus the diffuse part. It starts with all slots empty, and has no regions.

    Its draws also have `blanks`: the entries of the members that it is averaged with, as zeros.
    """

    measured_prior = latent_prior = VariancePrior(1.0, 0.45, 12.0)
    """The diffuse part is a modest remainder. If it could as well vanish or replace all the terms, chains
    would be slow to cross between those two states. The forest covers both."""

    def __init__(
        self, prior: PartitionPrior, design: Design, diffuse: Diffuse, blanks: dict[str, float]
    ) -> None:
        super().__init__(prior, design, np.full(design.graph.size, -1), diffuse, SLOTS)
        self.blanks = blanks

    def draw(self) -> dict[str, Any]:
        return super().draw() | self.blanks

    def memory(self) -> dict[str, Any]:
        return super().memory() | self.slots
