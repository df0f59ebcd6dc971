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
        raise InputError("The outcome does not vary once the covariates are adjusted for.")
    return np.column_stack([basis, rest / np.linalg.norm(rest)])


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
    n_people, size = images.shape
    outcome = np.asarray(y, dtype=float)
    design = np.empty((n_people, 0)) if covariates is None else np.column_stack([covariates]).astype(float)
    if outcome.shape != (n_people,) or len(design) != n_people:
        raise InputError(
            f"There are {n_people} images, but the outcome has shape {outcome.shape} and the covariates "
            f"{design.shape}."
        )
    if not (np.isfinite(outcome).all() and np.isfinite(design).all()):
        raise InputError("The outcome and covariates of an association map must be finite.")
    basis, included = _basis(outcome, design), images.included
    products, squares = np.zeros((basis.shape[1], included.sum())), np.zeros(included.sum())
    start, origin = 0, None
    for batch in images.batches():
        block = batch[:, included].astype(float, copy=False)
        origin = block[0].copy() if origin is None else origin  # keeps a large mean from costing precision
        block -= origin
        products += basis[start : start + len(block)].T @ block
        squares += np.einsum("ij,ij->j", block, block)
        start += len(block)
    adjusted = squares - np.sum(products[:-1] ** 2, axis=0)
    adjusted[~(adjusted > 1e-12 * squares)] = np.nan
    residual = np.maximum(adjusted - products[-1] ** 2, 1e-15 * adjusted)
    statistics = np.full(size, np.nan)
    statistics[included] = products[-1] / np.sqrt(residual / (n_people - basis.shape[1]))
    return statistics
