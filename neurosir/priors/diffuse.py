"""The diffuse part of the effect map: a Gaussian field whose smoothness is learned on a short ladder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import SuperLU, splu

from ..kernels.diffuse import DIFFUSE, Ladder, draw_predictor, find_cavities, finish_sweep, load_rotated
from ..kernels.jit import record, scratch
from ..kernels.parameters import draw_parameters
from ..kernels.regression import Regression, load_people
from ..kernels.smoothing import BATCH, Smoother, smooth_rows
from ..kernels.working import KNOWN, Working
from ..spaces import Graph
from ..threads import thread_map
from .base import Arrays
from .design import Design
from .partition import PartitionPrior, PartitionSampler, allocate

SMOOTHING_STEPS = 2
UNEVEN = 0.25
"""A rung is added if the logarithms of the units' standard deviations vary by more than this."""
QUIET = 0.015
"""That rung fades out below this share of the mean variance, as in the background of a loose mask."""
NO_LIMITS = np.zeros((2, 0))


class VariancePrior(NamedTuple):
    """τ²/(knee + τ²) is beta(low_shape, high_shape)."""

    knee: float
    low_shape: float
    high_shape: float


def factorise_screened(graph: Graph, rate: float) -> SuperLU:
    """Factorise Laplacian + rate × diag(area), which is symmetric and positive definite."""
    matrix = sparse.csc_array(graph.laplacian() + sparse.diags_array(rate * graph.areas))
    return splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


@dataclass
class Field:
    """The map ξ ↦ Sξ from white noise to a field, S = diag(scales) ((A + ℓ²L)⁻¹A)² A^−½, with A the areas."""

    graph: Graph
    length: float
    scales: np.ndarray | float = 1.0

    @cached_property
    def _smoother(self) -> Smoother:
        factor = factorise_screened(self.graph, self.length**-2)
        order, lower = np.argsort(factor.perm_c), sparse.tril(factor.L, -1, "csc")
        masses = self.graph.areas[order] / self.length**2
        indptr, rows = lower.indptr.astype(np.uint32), lower.indices.astype(np.uint32)
        return Smoother(order, masses, factor.U.diagonal(), indptr, rows, lower.data)

    def smooth(self, values: np.ndarray) -> np.ndarray:
        """Smooth each row of `values` (T, U) over a distance of about ℓ. It may overwrite them."""
        values = np.ascontiguousarray(values, float)
        if self.length:
            smooth_rows(self._smoother, values, SMOOTHING_STEPS, np.zeros((self.graph.size, BATCH)))
        return values


def ladder_fields(design: Design, smoothness: tuple[float, ...]) -> list[Field]:
    """One for each length and, if parts of the image are much quieter, one whose effect is larger there."""
    lengths = sorted({share * design.patch_spacing for share in smoothness})
    fields = [Field(design.graph, length) for length in lengths]
    variances = np.einsum("ij,ij->j", design.units, design.units) / design.areas**2
    variances /= np.average(variances, weights=design.areas) or 1
    if np.cov(np.log(variances + QUIET) / 2, aweights=design.areas, ddof=0) > UNEVEN**2:
        scales = variances**1.5 / (variances**2 + QUIET**2)
        fields.append(Field(design.graph, lengths[len(lengths) // 2], scales))
    return fields


def _rung(
    field: Field, design: Design, units: np.ndarray, fixed: np.ndarray, span: np.ndarray | None
) -> tuple[np.ndarray, ...]:
    """One rung's arrays, for units and covariates whose rows are the people or the columns of `span`."""
    loadings = field.smooth(units / (design.areas / field.scales))
    loadings *= np.sqrt(design.areas)  # XS
    gain = np.sqrt(len(design.units) / (np.vdot(loadings, loadings) or 1))  # so that K's diagonal averages 1
    loadings *= gain
    eigenvalues, basis = np.linalg.eigh(loadings @ loadings.T)
    basis, units, fixed, loadings = (x.astype(np.float32) for x in (basis, units, fixed, loadings))
    people = basis if span is None else span @ basis
    return people, eigenvalues.clip(0), units.T @ basis, fixed.T @ basis, basis.T @ loadings, gain


class Diffuse:
    """The study in the eigenbasis of each rung. All chains share it.

    `smoothness` gives each rung's length ℓ as a share of the distance between the design's patches.
    `meanwhile` is other work, for the threads that run out of rungs.
    """

    def __init__(
        self, design: Design, smoothness: tuple[float, ...], meanwhile: Iterable[Callable[[], Any]] = ()
    ) -> None:
        self.fields = ladder_fields(design, smoothness)
        self.root_areas = np.sqrt(design.areas)
        units, fixed, span = design.units, design.fixed, None
        if len(units) > units.shape[1] + fixed.shape[1]:  # more people than columns: keep their span only
            span, triangle = linalg.qr(np.hstack([fixed, units]), mode="economic", overwrite_a=True)
            span, (fixed, units) = span.astype(np.float32), np.hsplit(triangle, [fixed.shape[1]])
        jobs: list[Callable[[], Any]] = [
            partial(_rung, field, design, units, fixed, span) for field in self.fields
        ]
        rungs = thread_map(lambda job: job(), [*jobs, *meanwhile])[: len(jobs)]
        stacked = [np.ascontiguousarray(arrays) for arrays in zip(*rungs, strict=True)]
        self.bases, self.eigenvalues, self.images, self.fixed, self.loadings, self.gains = stacked

    def sample(self, rung: int, draws: Arrays, rng: np.random.Generator) -> np.ndarray:
        """(T, U) full draws of the field given the residuals: prior draws, corrected by the data."""
        loadings, residual = self.loadings[rung], draws["residual"]
        scale, floor, sigma = (
            draws[key][:, None].astype(np.float32) for key in ("diffuse_scale", "floor", "sigma")
        )
        white = rng.standard_normal((len(residual), loadings.shape[1]), np.float32)
        noise = np.sqrt(floor) * rng.standard_normal(residual.shape, np.float32)
        misfit = (residual / sigma - scale * (white @ loadings.T) - noise) / (
            floor + scale**2 * self.eigenvalues[rung]
        )
        white += scale * (misfit.astype(np.float32) @ loadings)
        return self.colour(rung, white) * (scale * sigma)

    def colour(self, rung: int, white: np.ndarray) -> np.ndarray:
        """(T, U) fields of τσ = 1, from white noise."""
        field = self.fields[rung]
        return field.smooth(white / self.root_areas) * (self.gains[rung] * field.scales)


class DiffuseSampler(PartitionSampler):
    """A partition sampler whose effect map also has a diffuse part.

    With equal weights the diffuse part is integrated out throughout. Unequal weights fit no fixed
    eigenbasis, so the partition then moves with the diffuse fit as an offset, and the diffuse part is
    updated on an auxiliary response that has equal weights.
    """

    measured_prior: ClassVar[VariancePrior] = VariancePrior(1.0, 0.1, 0.25)
    """It has much of its mass on a negligible diffuse part."""
    latent_prior: ClassVar[VariancePrior] = VariancePrior(16.0, 0.1, 6.0)
    """Classes that separate cannot bound τ², so the prior's tail must."""

    def __init__(
        self, prior: PartitionPrior, design: Design, regions: np.ndarray, diffuse: Diffuse, slots: int = 0
    ) -> None:
        self.diffuse = diffuse
        now = record(DIFFUSE, variance=0.01, floor=1, n_apart=design.n_apart)
        people = np.zeros(len(design.fixed), np.float32)
        self.ladder = Ladder(
            diffuse.bases,
            diffuse.eigenvalues,
            diffuse.images,
            diffuse.fixed,
            people,
            np.zeros(diffuse.eigenvalues.shape, np.float32),
            scratch(len(diffuse.fields), bool),
            np.zeros((2, diffuse.images.shape[2]), np.float32),
            now,
        )
        self.offset = np.zeros(len(people))
        self.fit = np.empty(0)
        super().__init__(prior, design, regions, slots)

    def furnish(self, variances: np.ndarray) -> None:
        super().furnish(variances)
        rotated = allocate(
            self.diffuse.images[0], self.diffuse.fixed[0], self.labels, len(variances), self.now
        )
        self.rotated = [
            rotated._replace(images=images, variances=variances, **self.slots)
            for images in self.diffuse.images
        ]
        self.rotated_parameters = self.parameters._replace(residual=np.zeros_like(rotated.response))

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.begin(working, heat)
        ladder = self.ladder
        measured = working.measured
        now, prior = ladder.now, self.measured_prior if measured else self.latent_prior
        now["knee"], now["low_shape"], now["high_shape"] = prior
        rotated = self.rotated[now["rung"]]
        if working.weights is None:
            load_rotated(rotated, ladder, working.response)
            self.move(rotated, rng, settling)
        else:
            load_rotated(rotated, ladder, self._move_weighted(working, working.weights, rng, settling))
        limits = NO_LIMITS if working.limits is None else working.limits
        self.fit = np.empty(0 if measured and working.weights is None else len(self.offset))
        # Regions form first: they cannot start once the diffuse part explains everything.
        finish_sweep(rotated, ladder, self.rotated_parameters, limits, not settling, self.fit, rng)
        self.sigma, self.log_likelihood = self.now["sigma"], self.now["log_likelihood"]
        if working.weights is not None:
            count = self.now["n_columns"]
            self.offset[:] = self.fit - self.parameters.coefficients[:count] @ self.regression.columns[:count]
            self.offset /= self.sigma

    def _move_weighted(
        self, working: Working, weights: np.ndarray, rng: np.random.Generator, settling: bool
    ) -> Any:
        """Move the partition, and return u, where u ~ N(predictor, floor) and y ~ N(u, 1/weights − floor)."""
        people: Regression = self.regression
        self.now["noise_shape"] = KNOWN
        load_people(people, working.response - self.offset, weights)
        self.move(people, rng, settling)
        draw_parameters(people, self.parameters, rng)
        floor = self.ladder.now["floor"] = 0.99 / weights.max()
        rest = 1 - floor * weights
        gap = rest * self.parameters.residual - np.sqrt(floor * rest) * rng.standard_normal(len(rest))
        if working.noise_shape != KNOWN:  # the density of y given u bears on σ² too
            self.now["noise_shape"] = working.noise_shape + len(gap) / 2
            self.now["noise_rate"] = working.noise_rate + gap**2 @ (weights / rest) / 2
        return working.response - gap

    def predictor(self, rng: np.random.Generator) -> np.ndarray:
        if not len(self.fit):
            self.fit = np.empty(len(self.offset))
            draw_predictor(self.rotated[0], self.ladder, self.rotated_parameters.residual, self.fit, rng)
        return self.fit

    def cavity(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        out = np.empty((2, len(self.ladder.response)))
        find_cavities(self.rotated[0], self.ladder, self.rotated_parameters.residual, out)
        return out[0], self.ladder.now["floor"] * (out[1] ** 2 - 1).clip(0)

    def draw(self) -> dict[str, Any]:
        now = self.ladder.now
        return super().draw() | {
            "diffuse_scale": now["variance"] ** 0.5,
            "diffuse_length": self.diffuse.fields[now["rung"]].length,
            "rung": now["rung"],
            "floor": now["floor"],
            "residual": self.rotated_parameters.residual.copy(),
        }

    def complete(self, draws: Arrays, rng: np.random.Generator) -> Arrays:
        for rung in range(len(self.diffuse.fields)):
            if (rows := draws["rung"] == rung).any():
                draws["coef"][rows] += self.diffuse.sample(rung, {k: v[rows] for k, v in draws.items()}, rng)
        return {name: values for name, values in draws.items() if name not in ("rung", "floor", "residual")}

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"diffuse": self.ladder.now, "offset": self.offset}
