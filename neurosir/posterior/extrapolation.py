"""New people who are so unlike the training people that their predictions cannot be trusted."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cohort import CovariateEncoder
from ..cohort.messages import some
from ..cohort.terms import Bend
from ..sampling.study import Reduction

FAR, FAR_TERM = 8, 5
"""Times the training people's root-mean-square distance from their mean: of an image or a covariate, and of
the image's term in the linear predictor."""
CLEAR_OF_ZERO, HOLE = 3, 0.01
"""A hole is this share of the area at 0, where the training mean is that many standard deviations from 0."""


def _point_out(names: Sequence[str], odd: np.ndarray, what: str, detail: str) -> None:
    if odd.any():
        warnings.warn(f"{what} for {some(np.array(names)[odd], 5)}: {detail}", stacklevel=3)


def _point_out_far(names: Sequence[str], distances: np.ndarray, limit: float, what: str, hint: str) -> None:
    detail = f"up to {distances.max():,.0f} times the usual distance from its mean. {hint}"
    _point_out(names, distances > limit, f"{what} is far outside the training set's range", detail)


def point_out_covariates(encoder: CovariateEncoder, coded: np.ndarray, names: Sequence[str]) -> None:
    """Warn of covariates (n, q), as the encoder codes them, that are in other units or codes."""
    for term, column in zip(encoder.terms, coded.T, strict=True):
        if pair := encoder.pairs.get(term.name):
            low, high = (np.array(pair) - term.center) / term.scale
            what = f"{term.name} lies outside its two values in training, {pair[0]:g} and {pair[1]:g},"
            _point_out(names, (column < low - 1e-6) | (column > high + 1e-6), what, "is it coded alike?")
        elif not isinstance(term, Bend):
            _point_out_far(names, np.abs(column), FAR, term.name, "Is it in the same units?")


@dataclass(frozen=True, eq=False)
class Spread:
    """How the training images vary over U superpixels. A model file may lack any of these.

    Attributes
    ----------
    unit_spreads : (U,)
        Σ ((sum − mean) / spread)² over the superpixels averages 1.
    term_weights : (U,)
        Σ weight × (sum − mean) is the image's term in the linear predictor, scaled to a mean square of 1.
    hole_shares : (U,)
        Each superpixel's share of the area, or 0 if 0 is a usual value there.
    """

    unit_spreads: np.ndarray | None = None
    term_weights: np.ndarray | None = None
    hole_shares: np.ndarray | None = None

    @classmethod
    def of(cls, reduction: Reduction, effect: np.ndarray) -> Spread:
        """From the training images and the (U,) posterior mean."""
        areas, deviations = reduction.superpixels.graph.areas, reduction.deviations
        clear = np.abs(reduction.means) > CLEAR_OF_ZERO * deviations.std(axis=0)
        zeros = np.isclose(deviations, -reduction.means, atol=0)  # as in tissue maps less lesions
        clear &= ~zeros.any(axis=0)
        return cls(
            reduction.scales * np.sqrt(areas / areas.mean()),
            effect / (np.std(deviations @ effect) or np.inf),
            clear * areas / areas.sum(),
        )

    def distances(self, deviations: np.ndarray) -> np.ndarray:
        """(n,) each person's distance from the mean image, with a mean square of 1 in the training people."""
        if self.unit_spreads is None:
            return np.zeros(len(deviations))
        return np.linalg.norm(deviations / self.unit_spreads, axis=1)

    def oddities(self, deviations: np.ndarray, means: np.ndarray) -> np.ndarray:
        """(n, 3) each person's distance, holes and term, from their (n, U) sums less the `means`."""
        found = np.zeros((len(deviations), 3))
        found[:, 0] = self.distances(deviations)
        if self.hole_shares is not None:
            found[:, 1] = (deviations == -means) @ self.hole_shares
        if self.term_weights is not None:
            found[:, 2] = np.abs(deviations @ self.term_weights)
        return found


def point_out_images(oddities: np.ndarray, names: Sequence[str], log_link: bool) -> None:
    """Warn of each person's first fault among their `Spread.oddities`."""
    distances, holes, terms = oddities.T
    _point_out_far(names, distances, FAR, "The image", "Is it the same measure, in the same units?")
    holes = holes * (distances <= FAR)
    detail = f"up to {holes.max():.0%} of its area. Did its processing fail?"
    _point_out(names, holes > HOLE, "The image is 0 where the training images are far from 0", detail)
    terms = terms * (distances <= FAR) * (holes <= HOLE)
    hint = "Check the image." + log_link * " Effects on a count multiply, so the prediction may be far off."
    _point_out_far(names, terms, FAR_TERM, "The image's part of the prediction", hint)
