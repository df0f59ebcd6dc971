"""What the baselines see of the images, gathered once for all folds without learning from anyone."""

from dataclasses import dataclass

import numpy as np

from ..cohort import Images
from ..sampling.study import unit_measures
from ..spaces import superpixels, survey

MOST_VALUES = 25_000_000
"""People × elements kept at full resolution (100 MB). Larger studies are averaged over small patches."""


@dataclass(frozen=True)
class Features:
    """The images of n people on U elements, or patches of them that follow the geometry alone.

    Attributes
    ----------
    values : (n, U) float32
    areas, measures : (U,)
    means : (n, parts)
        The area-weighted mean of each side and measure.
    """

    values: np.ndarray
    areas: np.ndarray
    measures: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, images: Images) -> Features:
        """Read the images in batches, twice."""
        space = images.space
        layout = superpixels(
            space, survey(space, images.batches(), features=False), MOST_VALUES // len(images)
        )
        areas = layout.graph.areas
        parts = [np.setdiff1d(layout.labels[part.slice], -1) for part in space.parts]
        parts = [units for units in parts if len(units)]
        values, means = np.empty((len(images), layout.size), np.float32), np.empty((len(images), len(parts)))
        start = 0
        for block in images.batches(layout.labels >= 0):
            sums, rows = layout.reduce(block), slice(start, start + len(block))
            values[rows] = sums / areas
            means[rows] = np.column_stack(
                [sums[:, units].sum(axis=1) / areas[units].sum() for units in parts]
            )
            start = rows.stop
        return cls(values, areas, unit_measures(space, layout), means)

    def components(self, train: np.ndarray, *, standardise: bool) -> np.ndarray:
        """(n, r) everyone's scores on all the principal components of the `train` rows.

        Ridge on these is ridge on the images. Each measure has the same total variance, and they sum to 1.
        With `standardise`, each element is first divided by its own standard deviation.
        """
        scaled = self.values - self.values[train].mean(axis=0, dtype=float)
        variance = np.einsum("ij,ij->j", *[scaled[train]] * 2) / len(train)
        weights = self.areas * (variance > 0)
        if standardise:
            weights = weights / np.where(variance > 0, variance, 1)
        totals = np.bincount(self.measures, weights * variance)
        scaled *= np.sqrt(weights / np.where(totals > 0, totals * len(totals), 1)[self.measures])
        known = scaled[train]
        wide = known.shape[0] < known.shape[1]
        energies, vectors = np.linalg.eigh(known @ known.T if wide else known.T @ known)
        kept = energies > 1e-9 * energies[-1]
        lengths, vectors = np.sqrt(energies[kept]), vectors[:, kept]
        if not wide:
            return scaled @ vectors
        scores, others = np.empty((len(scaled), len(lengths))), np.setdiff1d(range(len(scaled)), train)
        scores[train], scores[others] = vectors * lengths, scaled[others] @ known.T @ vectors / lengths
        return scores
