"""One streaming pass over a cohort's images: moments, usable elements and principal components."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.spaces.base import Space

COMPONENTS = 6
SKETCH_WIDTH = 24
BLOCK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class Survey:
    """What a cohort's images look like, element by element.

    Attributes
    ----------
    count : int
        The number of people.
    mean, variance : (p,) arrays
        Over people, with divisor ``count``. NaN where anyone's value is not finite.
    included : (p,) bool array
        In the space, finite for everyone, and not the same for everyone.
    features : (p, k) array or None
        Each element's correlations with the leading principal components of its part; 0 if left out.
    """

    count: int
    mean: np.ndarray
    variance: np.ndarray
    included: np.ndarray
    features: np.ndarray | None


def survey(space: Space, batches: Iterable[ArrayLike], *, features: bool) -> Survey:
    """Summarise images in one pass, with memory that does not grow with the number of people.

    Parameters
    ----------
    space : Space
    batches : iterable of (rows, p) arrays
    features : bool
        Whether to find the principal components that guide `superpixels`.
    """
    count, mean, squares = 0, np.zeros(space.size), np.zeros(space.size)
    low, high = np.full(space.size, np.inf), np.full(space.size, -np.inf)
    sketches = [(part.slice, _Sketch(part.space)) for part in space.parts] if features else []
    for block in _blocks(batches, space.size):
        rows = len(block)
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
        finite = np.isfinite(low) & np.isfinite(high)
        # Chan, Golub and LeVeque's update: deviations from the block's own mean, and one more row for the
        # shift between the two means. No large offset is ever squared.
        deviations = np.empty((rows + 1, space.size))
        deviations[:rows] = block
        if not finite.all():
            np.copyto(deviations[:rows], 0.0, where=~np.isfinite(block))
        centre = deviations[:rows].mean(axis=0)
        deviations[:rows] -= centre
        deviations[rows] = (centre - mean) * np.sqrt(count * rows / (count + rows))
        count += rows
        mean += (centre - mean) * (rows / count)
        squares += np.einsum("ij,ij->j", deviations, deviations)
        for columns, sketch in sketches:
            sketch.add(deviations[:, columns])
    if count < 2:
        raise InputError(f"At least two people's images are needed, got {count}.")
    included = space.included & finite & (high > low) & (squares > 0)
    loadings = [sketch.loadings(squares[columns], included[columns]) for columns, sketch in sketches]
    return Survey(
        count,
        np.where(finite, mean, np.nan),
        np.where(finite, squares / count, np.nan),
        included,
        np.concatenate(loadings) if features else None,
    )


def checked_block(block: ArrayLike, size: int) -> np.ndarray:
    """The block as an array, if it has one row per person and ``size`` columns."""
    block = np.asarray(block)
    if block.ndim != 2 or block.shape[1] != size:
        raise InputError(f"The space has {size} elements, but the images have shape {block.shape}.")
    return block


def _blocks(batches: Iterable[ArrayLike], size: int) -> Iterator[np.ndarray]:
    """The batches, cut so that a float64 copy of one stays small."""
    step = max(BLOCK_VALUES // size, 16)
    for batch in batches:
        block = checked_block(batch, size)
        yield from (block[start : start + step] for start in range(0, len(block), step))


class _Sketch:
    """The scatter matrix C of one part times a fixed matrix P, which gives C ≈ CP (P'CP)⁺ P'C (Nyström).

    P acts on elements, and CP is a sum over people, so their order does not matter.
    """

    def __init__(self, space: Space) -> None:
        self.root_areas = np.sqrt(space.areas / space.areas.mean()) * space.included
        self.probes = np.random.default_rng(0).standard_normal((SKETCH_WIDTH, space.size)) * self.root_areas
        self.product = np.zeros_like(self.probes)

    def add(self, deviations: np.ndarray) -> None:
        self.product += (self.probes @ deviations.T) @ deviations

    def loadings(self, squares: np.ndarray, included: np.ndarray) -> np.ndarray:
        """(p, COMPONENTS) leading factors of the elements' correlation matrix, weighted by area."""
        values, vectors = np.linalg.eigh(self.probes @ self.product.T)
        solid = values > 1e-9 * max(values[-1], 0)
        factors = self.product.T @ (vectors[:, solid] / np.sqrt(values[solid]))
        factors *= np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=included)[:, None]
        weighted = factors * self.root_areas[:, None]
        leading = np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1][:, :COMPONENTS]
        return np.pad(factors @ leading, [(0, 0), (0, COMPONENTS - leading.shape[1])])
