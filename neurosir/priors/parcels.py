"""The default prior's member for a space with an atlas: a sum of parcels, plus the diffuse part."""

import numpy as np

from ..kernels.parcels import sweep_parcels
from ..kernels.regression import Regression
from .design import Design
from .diffuse import Diffuse
from .partition import PartitionPrior
from .slots import SlotSampler

HANDICAP = 4.0
"""Few effects keep to an atlas, yet a few of its labels predict any weak effect about as well as the truth's
own outline. The more labels there are to choose from, the more so."""


class ParcelSampler(SlotSampler):
    def __init__(
        self,
        prior: PartitionPrior,
        design: Design,
        diffuse: Diffuse,
        parcels: np.ndarray,
        rng: np.random.Generator,
        blanks: dict[str, float],
    ) -> None:
        super().__init__(prior, design, diffuse, blanks)
        self.parcels, self.count = parcels, int(parcels.max()) + 1
        self.handicap = HANDICAP + np.log(self.count) / 4
        self.profile = np.zeros(len(parcels), np.float32)

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_parcels(self.parcels, self.count, self.profile, regression, rng)
