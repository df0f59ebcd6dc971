"""The columns of the covariates' design: numbers, indicators of levels, and the bends of a number."""

from dataclasses import dataclass

import numpy as np

MOST_BANDS, FEWEST_IN_BAND = 20, 5
GRID_STEP, RISER = 0.25, 1e-6
"""In standard deviations: between knots, and from a tied end to the step beside it."""
TIED_SHARE = 0.05
"""A least or greatest value that so many people share, such as no smoking, may have an effect of its own."""
STRAIGHT = 0.03
"""A shape is no bend if a straight line leaves less than this share of its spread."""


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
    """A function of a number: straight lines through `heights` at `knots`, and level beyond them.

    Among the training people it has mean 0 and variance 1, and is uncorrelated with the number and with its
    other bends. So the number's own effect is the slope of the straight line nearest to the curve.
    """

    order: int
    knots: list[float]
    heights: list[float]

    @property
    def name(self) -> str:
        """``age[bend 1]``."""
        return f"{self.column}[bend {self.order}]"

    def at(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.knots, self.heights)


@dataclass(frozen=True, eq=False)
class Shapes:
    """The k ways in which a number may bend, as `heights` (k, K) at knots in its standard deviations."""

    number: Term
    values: np.ndarray
    knots: np.ndarray
    heights: np.ndarray

    @classmethod
    def of(cls, number: Term, values: np.ndarray) -> Shapes:
        """For a number's standardised values (n,): its square, cube and rank, hinges, and steps at tied ends.

        Knots are the means of bands of people, or lie on a grid, so that none copies one person's value.
        """
        ordered, n = np.sort(values), len(values)  # sorted, so that sums ignore the order of the rows
        bands = np.array_split(ordered, np.clip(n // FEWEST_IN_BAND, 1, MOST_BANDS))
        corners = np.unique([band.mean() for band in bands])
        grid = np.arange(np.floor(ordered[0] / GRID_STEP), np.ceil(ordered[-1] / GRID_STEP) + 1) * GRID_STEP
        ends = [x for x in ordered[[0, -1]] if np.sum(ordered == x) >= max(TIED_SHARE * n, FEWEST_IN_BAND)]
        risers = [end - np.sign(end) * RISER * k for end in ends for k in (1, 3)]
        knots = np.unique([*corners, *grid, *risers])
        smooth = [knots**2, knots**3, np.interp(knots, corners, np.searchsorted(ordered, corners) / n)]
        steps = [np.sign(end) * (end - knots) < 2 * RISER for end in ends]
        offered = cls(
            number, ordered, knots, np.array([*smooth, *steps, *(knots - corners[:, None]).clip(0)])
        )
        rows = offered.at(ordered)
        means, slopes = rows.mean(axis=1, keepdims=True), rows @ ordered[:, None] / n
        spreads = (rows - slopes * ordered).std(axis=1)
        bent = spreads > STRAIGHT * rows.std(axis=1) + 1e-9
        heights = (offered.heights - means - slopes * knots)[bent] / spreads[bent, None]
        return cls(number, ordered, knots, heights)

    def at(self, values: np.ndarray) -> np.ndarray:
        """(k, n) each shape at these standardised values."""
        return np.array([np.interp(values, self.knots, row) for row in self.heights]).reshape(-1, len(values))

    def bends(self, chosen: list[int]) -> list[Bend]:
        """Terms that span these shapes."""
        triangle = np.linalg.qr(self.at(self.values)[chosen].T, mode="r") / np.sqrt(len(self.values))
        heights = np.linalg.solve(triangle.T, self.heights[chosen]) * np.sign(triangle.diagonal())[:, None]
        knots = (self.number.center + self.number.scale * self.knots).tolist()
        return [
            Bend(self.number.column, None, 0, 1, k, knots, row.tolist()) for k, row in enumerate(heights, 1)
        ]
