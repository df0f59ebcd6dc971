"""The sampler that all partition priors share. Each prior adds its own move."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..kernels.blocks import LOCAL_SHAPE
from ..kernels.jit import record, scratch
from ..kernels.parameters import SHRINKAGE, SITE_SCALE, Parameters, draw_parameters, paint
from ..kernels.regression import SCALARS, Regression, load_people
from ..kernels.working import Working
from .base import Arrays, Prior, Sampler
from .design import Design

SPARE_COLUMNS = 32


class ScalePrior(NamedTuple):
    """b_η / (`share` × the design's typical variance) is beta-prime, with both shapes `shape`."""

    share: float
    shape: float


LIGHT_TAILED = ScalePrior(0.3, 3.0)
"""For levels and counts. An image can separate those by chance, and only the prior's tail then bounds b_η."""


@dataclass(frozen=True, kw_only=True)
class PartitionPrior(Prior):
    """A prior under which regions share a t₃ coefficient.

    Parameters
    ----------
    shrinkage_prior : (shape, rate), optional
        A gamma prior for the global scale b_η, on the standardised scale. By default b_η has a
        heavy-tailed prior around the value at which a sixteenth of the image explains as much as the noise.
    """

    shrinkage_prior: tuple[float, float] | None = None
    scale_prior: ClassVar[ScalePrior] = ScalePrior(1.0, 1.0)
    """The default for a measured outcome."""

    def __post_init__(self) -> None:
        self.check_several(
            "shrinkage_prior", lambda pair: len(pair) == 2 and min(pair) > 0, "(shape, rate), both positive"
        )


def allocate(images: np.ndarray, fixed: np.ndarray, labels: np.ndarray, room: int, now: Any) -> Regression:
    """A regression on `images` (U, r) and `fixed` (q, r), with room for this many columns."""
    rows = images.shape[1]
    columns = np.zeros((room, rows), np.float32)
    columns[: len(fixed)] = fixed
    return Regression(
        images=images,
        response=np.zeros(rows, np.float32),
        weights=np.ones(rows, np.float32),
        columns=columns,
        labels=labels,
        profiles=np.zeros((0, len(labels)), np.float32),
        slot_columns=np.zeros(0, np.int32),
        changes=np.zeros(len(labels), np.float32),
        sizes=np.zeros(room, np.int32),
        variances=np.ones(room),
        factor=np.zeros((room, room)),
        covariance=np.zeros((room, room)),
        mean=scratch(room),
        block=np.zeros((2, rows), np.float32),
        work=scratch(3 * (room + 1)).reshape(3, -1),
        now=now,
    )


class PartitionSampler(Sampler):
    """Alternates a move on the partition with draws of σ², the coefficients and their variances.

    `regions` (U,) numbers the starting regions from 0, with −1 for null. `slots` hold foci or zones.
    """

    def __init__(self, prior: PartitionPrior, design: Design, regions: np.ndarray, slots: int = 0) -> None:
        self.design = design
        self.slots = {
            "profiles": np.zeros((slots, len(regions)), np.float32),
            "slot_columns": np.full(slots, -1, np.int32),
        }
        n_people, self.n_fixed = design.fixed.shape
        self.degrees_of_freedom = max(n_people - np.count_nonzero(~design.shrunken), 1)
        self.equal_weights = np.ones(n_people)
        self.labels = np.where(regions < 0, -1, regions + self.n_fixed).astype(np.int32)
        count = self.n_fixed + int(regions.max()) + 1
        share, shape = prior.scale_prior
        typical = design.typical_variance * share
        shape, rate = prior.shrinkage_prior or (shape, shape / typical)
        self.shrinkage = record(
            SHRINKAGE, shape=shape, rate=rate, typical=0 if prior.shrinkage_prior else typical
        )
        self.now = record(SCALARS, n_fixed=self.n_fixed, n_columns=count, n_people=n_people, sigma=1)
        self.now.shrinkage = shape / rate
        variances = np.full(count + 2 * SPARE_COLUMNS, shape / rate / LOCAL_SHAPE)
        variances[: self.n_fixed] = np.where(design.shrunken, SITE_SCALE**2, design.fixed_variances)
        self.furnish(variances)

    def furnish(self, variances: np.ndarray) -> None:
        """Allocate room for as many columns as there are prior variances."""
        design, room = self.design, len(variances)
        regression = allocate(design.images, design.fixed.T, self.labels, room, self.now)
        self.regression = regression._replace(variances=variances, **self.slots)
        residual = np.zeros(len(design.fixed), np.float32)
        self.parameters = Parameters(np.zeros(room), residual, design.shrunken, self.shrinkage)

    @abstractmethod
    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        """Update the partition, and the prior's own parameters."""

    def begin(self, working: Working, heat: float) -> None:
        """Make room for new regions, and take the noise model of this sweep."""
        now, variances = self.now, self.regression.variances
        if now["n_columns"] + SPARE_COLUMNS > len(variances):
            self.furnish(np.tile(variances, 2))
        now["heat"], now["noise_shape"], now["noise_rate"] = heat, working.noise_shape, working.noise_rate
        if working.noise_shape == 0 and not working.latent_scale:
            now["n_people"] = self.degrees_of_freedom
        if not working.measured and self.shrinkage["typical"]:
            self.shrinkage["typical"] = self.design.typical_variance * LIGHT_TAILED.share
            self.shrinkage["shape"] = LIGHT_TAILED.shape

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.begin(working, heat)
        weights = self.equal_weights if working.weights is None else working.weights
        load_people(self.regression, working.response, weights)
        self.move(self.regression, rng, settling)
        draw_parameters(self.regression, self.parameters, rng)
        self.sigma, self.log_likelihood = self.now["sigma"], self.now["log_likelihood"]

    def predictor(self, rng: np.random.Generator) -> np.ndarray:
        return (self.regression.response - self.parameters.residual).astype(float)

    def draw(self) -> dict[str, Any]:
        coefficients, size = self.parameters.coefficients, len(self.labels)
        effects, labels = np.empty(size, np.float32), np.empty(size, np.int16)
        paint(self.regression, coefficients, effects, labels)
        return {
            "coef": effects,
            "fixed": coefficients[: self.n_fixed].copy(),
            "labels": labels,
            "n_regions": self.now["n_columns"] - self.n_fixed,
            "shrinkage": self.now["shrinkage"],
        }

    def memory(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "variances": self.regression.variances,
            "regression": self.now,
            "shrinkage": self.shrinkage,
        }

    def restore(self, saved: Arrays) -> None:
        if len(saved["variances"]) != len(self.regression.variances):
            self.furnish(saved["variances"].copy())
        super().restore(saved)
