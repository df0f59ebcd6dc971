"""The element-by-element association map that goes beside the model's weights."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ..cohort import Images
from ..errors import InputError


def _basis(y: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Orthonormal columns for the intercept and covariates, then one for what they leave of the outcome."""
    centred = covariates - covariates.mean(axis=0)
    spreads = centred.std(axis=0)
    # The indicators of a site are collinear, so the columns' rank is found, not assumed.
    basis = linalg.orth(
        np.column_stack([np.ones(len(y)), centred[:, spreads > 0] / spreads[spreads > 0]]), 1e-9
    )
    if len(y) < basis.shape[1] + 2:
        raise InputError(f"{len(y)} people are too few to adjust for {basis.shape[1] - 1} covariate terms.")
    rest = y - y.mean()
    rest -= basis @ (basis.T @ rest)
    if not np.ptp(y) or np.linalg.norm(rest) <= 1e-9 * np.linalg.norm(y - y.mean()):
        raise InputError(
            "The outcome does not vary once the covariates are adjusted for. Does one of them, or the site, "
            "give it away?"
        )
    return np.column_stack([basis, rest / np.linalg.norm(rest)])


class Association:
    """The sums behind `association_map`, for images that are added batch by batch, in order."""

    def __init__(self, images: Images, y: ArrayLike, covariates: ArrayLike | None = None) -> None:
        count, outcome = len(images), np.asarray(y, dtype=float)
        design = np.empty((count, 0)) if covariates is None else np.column_stack([covariates]).astype(float)
        if outcome.shape != (count,) or len(design) != count:
            raise InputError(
                f"There are {count} images, but the outcome has shape {outcome.shape} and the covariates "
                f"{design.shape}."
            )
        if not (np.isfinite(outcome).all() and np.isfinite(design).all()):
            raise InputError("The outcome and covariates of an association map must be finite.")
        self._basis, self._included, self._seen = _basis(outcome, design), images.included, 0
        self._origin, self._squares = np.zeros((2, self._included.sum()))
        self._products = np.zeros((self._basis.shape[1], len(self._squares)))

    def add(self, batch: np.ndarray) -> None:
        block = batch.compress(self._included, axis=1).astype(float, copy=False)
        if not self._seen:
            self._origin[:] = block[0]  # keeps a large mean from costing precision
        block -= self._origin
        self._products += self._basis[self._seen : self._seen + len(block)].T @ block
        self._squares += np.einsum("ij,ij->j", block, block)
        self._seen += len(block)

    def statistics(self) -> np.ndarray:
        adjusted, products = self._squares - np.sum(self._products[:-1] ** 2, axis=0), self._products[-1]
        adjusted[~(adjusted > 1e-12 * self._squares)] = np.nan
        residual = np.maximum(adjusted - products**2, 1e-15 * adjusted)
        statistics = np.full(len(self._included), np.nan)
        statistics[self._included] = products / np.sqrt(residual / (self._seen - self._basis.shape[1]))
        return statistics


def association_map(images: Images, y: ArrayLike, covariates: ArrayLike | None = None) -> np.ndarray:
    """The t statistic of the outcome, in a regression of each element on the outcome and covariates.

    The images are read once, a batch at a time.

    Parameters
    ----------
    images : Images
    y : (n,) numbers
        Levels are coded 0, 1, … in their order.
    covariates : (n, q) numbers, optional
        Without an intercept, as from `CovariateEncoder.transform`.

    Returns
    -------
    (p,) array
        NaN where an element is left out, has no data, or does not vary beyond the covariates.
    """
    association = Association(images, y, covariates)
    for batch in images.batches():
        association.add(batch)
    return association.statistics()
