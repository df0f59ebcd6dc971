"""The sampler for effect maps that are one coefficient times a shape."""

from abc import abstractmethod
from typing import Any

import numpy as np

from ..kernels.regression import Regression
from .design import Design
from .partition import PartitionPrior, PartitionSampler


class ScaledSampler(PartitionSampler):
    """The map is s × `shape` (U,), and the image's fit under the shape is the regression's only region.

    So s has the prior of a region's coefficient, and is drawn with σ², the covariates' effects and their
    variances. Shapes have priors that are symmetric about 0, so the sign of s does not matter.
    """

    def __init__(self, prior: PartitionPrior, design: Design) -> None:
        super().__init__(prior, design, np.zeros(1, int))
        self.shape = np.zeros(design.graph.size)

    @abstractmethod
    def reshape(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        """Update the shape in place, and the prior's own parameters."""

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        self.reshape(regression, rng, settling)
        regression.columns[self.n_fixed] = self.shape.astype(np.float32) @ self.design.images

    @property
    def scale(self) -> float:
        """|s| / σ."""
        return float(abs(self.parameters.coefficients[self.n_fixed]) / self.sigma)

    def draw(self) -> dict[str, Any]:
        draw = super().draw()
        coef = (draw["coef"] * self.shape).astype(np.float32)
        signs = coef > 0, coef < 0
        positive, negative = (bool(sign.any()) for sign in signs)
        labels = np.where(signs[1], int(positive), signs[0] - 1).astype(np.int16)
        return draw | {"coef": coef, "labels": labels, "n_regions": positive + negative, "scale": self.scale}
