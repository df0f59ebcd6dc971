"""The columns of the covariates' design: numbers, indicators of levels, and the bends of a number."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

KNOTS = 5
"""The most that a curve has, evenly spaced from the 5th to the 95th percentile."""


@dataclass(frozen=True)
class Term:
    """One column of the design: a number (``level`` is None), or the indicator of a level."""

    column: str
    level: str | None
    center: float
    scale: float

    @property
    def name(self) -> str:
        """``age``, or ``sex[M]``."""
        return self.column if self.level is None else f"{self.column}[{self.level}]"


@dataclass(frozen=True)
class Bend(Term):
    """A function of a number: the natural cubic spline through `heights` at `knots`.

    Among the training people it has mean 0 and variance 1, and is uncorrelated with the number and with its
    other bends. So the number's own effect is still the slope of the best straight line.
    """

    order: int
    knots: list[float]
    heights: list[float]

    @property
    def name(self) -> str:
        """``age[bend 1]``."""
        return f"{self.column}[bend {self.order}]"

    def at(self, values: np.ndarray) -> np.ndarray:
        return _natural_spline(self.knots, self.heights, values)


def _natural_spline(knots: ArrayLike, heights: ArrayLike, values: np.ndarray) -> np.ndarray:
    """(n,) or (k, n), for heights (knots,) or (k, knots). Past the outer knots it goes on straight."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(knots, heights, axis=-1, bc_type="natural")
    inside = values.clip(spline.x[0], spline.x[-1])
    return spline(inside) + spline(inside, 1) * (values - inside)


def bends_of(column: str, values: np.ndarray) -> list[Bend]:
    """The bends that turn a straight line in `values` (n,) into any curve. The first is like a U.

    Knots are smoothed percentiles of the distinct values, so they neither tie nor copy one person's value.
    """
    from scipy.stats import quantile

    values = np.sort(values)  # so that sums ignore the order of the rows
    distinct = np.unique(values)
    if (count := min(KNOTS, len(distinct))) < 3:
        return []
    knots = quantile(distinct, np.linspace(0.05, 0.95, count), method="harrell-davis")
    if np.diff(knots).min() <= 1e-6 * np.ptp(knots):
        return []
    powers = np.polynomial.legendre.legvander(2 * (knots - knots[0]) / np.ptp(knots) - 1, count - 1).T
    triangle = np.linalg.qr(_natural_spline(knots, powers, values).T, mode="r")
    heights = np.linalg.solve(triangle.T, powers) * np.sign(triangle.diagonal())[:, None] * len(values) ** 0.5
    return [Bend(column, None, 0.0, 1.0, k - 1, knots.tolist(), heights[k].tolist()) for k in range(2, count)]
