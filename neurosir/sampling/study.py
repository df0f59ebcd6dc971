"""From a study's images, covariates and outcome to the standardised arrays that a prior is fitted to."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..cohort import Images
from ..cohort.messages import some
from ..families import Family
from ..priors.design import Design
from ..spaces import Space, Superpixels, superpixels, survey
from .noise import UnevenNoise
from .sites import keep_within_sites

CANCELLED = 1e-5
"""A sum that varies less than this share of what its elements do, as in demeaned maps, is only rounding."""


@dataclass(frozen=True)
class Reduction:
    """A study on one layout of U superpixels.

    Attributes
    ----------
    means, scales : (U,)
    slopes : (q, U)
        The design's units are (Σ area × x − means) / scales − fixed × slopes. Without sites these are 0.
    axes : (q, q)
        The design's `fixed` is the intercept and the covariates, times these.
    noise : UnevenNoise or None
    """

    superpixels: Superpixels
    means: np.ndarray
    scales: np.ndarray
    slopes: np.ndarray
    axes: np.ndarray
    design: Design
    noise: UnevenNoise | None = None

    @cached_property
    def weighted(self) -> Design:
        """What is sampled: the design with noise of one variance."""
        return self.design if self.noise is None else self.noise.evened(self.design)

    @property
    def deviations(self) -> np.ndarray:
        """(n, U) Σ area × x − means."""
        return (self.design.units + self.design.fixed @ self.slopes) * self.scales


@dataclass(frozen=True)
class Study:
    """Training data for n people.

    Attributes
    ----------
    covariates : (n, q)
    shrunken, sources : (q,)
        As a `CovariateEncoder` gives them.
    y : (n,)
        The outcome in the user's units, or levels coded from 0.
    onlooker : callable, optional
        Is shown each batch of images as it is reduced, which spares it a pass of its own.
    """

    images: Images
    space: Space
    covariates: np.ndarray
    shrunken: np.ndarray
    sources: np.ndarray
    family: Family
    y: np.ndarray
    onlooker: Callable[[np.ndarray], None] | None = None

    def reductions(self, counts: Sequence[int | None], most: int = 0) -> list[Reduction]:
        """Sum the images over each count of superpixels, and standardise them so that no unit matters.

        The images are read twice in all. Counts that give the same layout share one reduction. See
        `superpixels` for `most`.
        """
        coarse = any(count is not None and count < self.images.included.sum() for count in counts)
        found = survey(self.space, self.images.batches(), features=coarse)
        grouped = partial(superpixels, self.space, found, most=most, all_parts=not self.images.is_subset)
        layouts = list({layout.size: layout for layout in map(grouped, counts)}.values())
        if idle := [part.name for part in self.space.parts if not found.included[part.slice].any()]:
            message = f"No element of {some(idle)} varies in this subset of the cohort, so that is left out."
            warnings.warn(message, stacklevel=5)
        sums = [np.empty((len(self.y), layout.size)) for layout in layouts]
        start = 0
        for block in self.images.batches(found.included):
            for layout, units in zip(layouts, sums, strict=True):
                units[start : start + len(block)] = layout.reduce(block)
            start += len(block)
            if self.onlooker:
                self.onlooker(block)
        spreads = np.sqrt(np.where(found.included, found.variance, 0))[None]
        reductions = [
            self._standardised(layout, units, layout.reduce(spreads)[0])
            for layout, units in zip(layouts, sums, strict=True)
        ]
        if self.family.latent or not (noise := UnevenNoise.find(reductions[0].design)):
            return reductions
        return [  # under weights, differences between sites would otherwise come back
            replace(each, noise=noise, slopes=each.slopes + keep_within_sites(each.design, noise.weights))
            for each in reductions
        ]

    def _standardised(self, layout: Superpixels, units: np.ndarray, spreads: np.ndarray) -> Reduction:
        """The reduction with these (n, U) sums, which it overwrites. `spreads` sums the elements' own."""
        means = units.mean(axis=0)
        units -= means
        units[:, np.ptp(units, axis=0) < CANCELLED * spreads] = 0
        areas = layout.graph.areas / layout.graph.areas.mean()
        energy = np.einsum("ij,ij->j", units, units) / areas / len(units)
        measures = unit_measures(self.space, layout)
        totals = np.bincount(measures, energy)
        scales = np.sqrt(np.where(totals > 0, totals, 1) * len(totals))[measures]
        units /= scales
        fixed = np.column_stack([np.ones(len(units)), self.covariates])
        variances = np.full(fixed.shape[1], self.family.covariate_variance)
        shrunken, outcome = np.append(False, self.shrunken), self.family.encode(self.y)
        axes, own = np.eye(len(shrunken)), np.flatnonzero(~shrunken)[1:]
        prior = self.family.covariate_prior(self.y, fixed[:, own], self.sources[~self.shrunken])
        axes[np.ix_(own, own)], variances[own] = prior
        fixed[:, own] = fixed @ axes[:, own]
        design = Design(units, fixed, variances, shrunken, outcome, layout.graph, layout.parcels(self.space))
        return Reduction(layout, means, scales, keep_within_sites(design), axes, design)


def unit_measures(space: Space, layout: Superpixels) -> np.ndarray:
    """(U,) the number of each unit's measure. The two sides of one measure share its units."""
    measures = np.zeros(layout.size, int)
    for part in space.parts:
        labels = layout.labels[part.slice]
        measures[labels[labels >= 0]] = space.measure_names.index(part.measure) if part.measure else 0
    return measures
