"""Simulated studies on any space."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from neurosir.errors import InputError
from neurosir.simulate.fields import disc, field_basis
from neurosir.spaces import Space

if TYPE_CHECKING:
    import pandas as pd

type Seed = int | np.random.Generator | None
EFFECTS = ("blobs", "smooth", "dense", "null")
OUTCOMES = ("continuous", "binary", "ordinal", "count")
BLOB_HEIGHTS = (1.0, -1.0, 0.6)
BLOB_SHARE = 0.07
TYPICAL_COUNT = 5.0
DISPERSION = 8.0


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A simulated training set and test set, with the truth behind them.

    Attributes
    ----------
    space : Space
    X, X_test : (n, p) and (n_test, p) arrays
    y, y_test : (n,) and (n_test,) arrays
        Integers from 0 unless the outcome is continuous.
    coef : (p,) array
        The image adds ``X @ coef`` to the linear predictor (probit scale for classes, log scale for counts).
    partition : (p,) integers, or None for a dense effect
        The regions of the true map; 0 where it is zero.
    noise : float
        Standard deviation of the noise on the scale of the linear predictor.
    kind : "continuous", "binary", "ordinal" or "count"
    covariates : DataFrame or None
    """

    space: Space
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    coef: np.ndarray
    partition: np.ndarray | None
    noise: float
    kind: str
    covariates: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"Study({len(self.y)} + {len(self.y_test)} simulated people, {self.kind}, {self.space})"


class Population:
    """Simulated people with one true map, drawn one at a time so that a study need not fit in memory.

    An image is smooth anatomy of variance 1 plus independent measurement noise, and 0 outside
    ``space.included``.

    Parameters
    ----------
    space : Space
    effect : "blobs", "smooth", "dense" or "null"
        Three flat patches of 7% of the area each, with heights 1, −1 and 0.6; three wider ones that fade
        to their rims; a smooth field over everything; or nothing.
    r2 : float
        The share of the variance of linear predictor plus noise that the image explains.
    outcome : "continuous", "binary", "ordinal" or "count"
        Binary and ordinal outcomes are probit with two or three equally common classes. Counts are
        negative binomial with dispersion 8, and mean 5 for the average image.
    smoothness : float
        The distance over which the anatomy's correlation halves, roughly, as a share of a part's width.
    measurement_noise : float
        Standard deviation at each element.
    random_state : int or Generator, optional

    Attributes
    ----------
    coef, partition, noise, kind
        As in `Study`.
    """

    def __init__(
        self,
        space: Space,
        *,
        effect: str = "blobs",
        r2: float = 0.7,
        outcome: str = "continuous",
        smoothness: float = 0.1,
        measurement_noise: float = 0.4,
        random_state: Seed = None,
    ) -> None:
        check_choice("effect", effect, EFFECTS)
        check_choice("outcome", outcome, OUTCOMES)
        if not 0 <= r2 < 1:
            raise InputError(f"r2 must be at least 0 and below 1, got {r2!r}.")
        if not (smoothness > 0 and measurement_noise >= 0):
            raise InputError("smoothness must be positive, and measurement_noise not negative.")
        self.space, self.kind = space, outcome
        self.noise = float(np.sqrt(special.polygamma(1, DISPERSION))) if outcome == "count" else 1.0
        self._rng = np.random.default_rng(random_state)
        self._basis = field_basis(space, smoothness)
        self._measurement = (measurement_noise * space.included).astype(np.float32)
        heights, self.partition = self._true_map(effect if r2 else "null", smoothness)
        coef = heights * space.areas
        spread = np.hypot(np.linalg.norm(coef @ self._basis), np.linalg.norm(coef * self._measurement))
        self._signal = self.noise * np.sqrt(r2 / (1 - r2)) if spread else 0.0
        self.coef = coef * self._signal / (spread or 1)

    def people(self, n: int) -> Iterator[tuple[np.ndarray, float]]:
        """Yield the (p,) float32 image and the outcome of each of n new people."""
        for _ in range(n):
            image = self._basis @ self._rng.standard_normal(self._basis.shape[1], dtype=np.float32)
            image += self._measurement * self._rng.standard_normal(len(image), dtype=np.float32)
            yield image, self._outcome(image @ self.coef)

    def sample(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        """The images (n, p) float32 and outcomes (n,) of n new people."""
        images = np.empty((n, self.space.size), dtype=np.float32)
        outcomes = np.empty(n, dtype=float if self.kind == "continuous" else int)
        for row, person in enumerate(self.people(n)):
            images[row], outcomes[row] = person
        return images, outcomes

    def _outcome(self, predictor: float) -> float:
        if self.kind == "count":
            mean = TYPICAL_COUNT * np.exp(predictor)
            return self._rng.negative_binomial(DISPERSION, DISPERSION / (DISPERSION + mean))
        latent = predictor + self._rng.standard_normal()
        if self.kind == "continuous":
            return latent
        classes = 2 if self.kind == "binary" else 3
        return min(int(classes * special.ndtr(latent / np.hypot(self._signal, 1))), classes - 1)

    def _true_map(self, effect: str, smoothness: float) -> tuple[np.ndarray, np.ndarray | None]:
        """The effect per unit area, up to scale, and its regions."""
        space = self.space
        if effect == "dense":
            basis = field_basis(space, 2 / 3 * smoothness)
            return basis @ self._rng.standard_normal(basis.shape[1]), None
        heights, partition = np.zeros(space.size), np.zeros(space.size, dtype=np.int32)
        if effect == "null":
            return heights, partition
        graph = space.graph
        area = BLOB_SHARE * space.areas[space.included].sum() * (1.5 if effect == "smooth" else 1)
        roomy = np.bincount(graph.pieces, space.areas)[graph.pieces] >= area
        for label, height in enumerate(BLOB_HEIGHTS, 1):
            free = space.included & (partition == 0)
            if not free.any():
                break
            # Specks and the surroundings of earlier blobs are used only if nothing else is left.
            chances = space.areas * free * np.where(roomy, 1, 1e-9)
            centre = int(self._rng.choice(space.size, p=chances / chances.sum()))
            radii = disc(graph, centre, area, free)
            inside = np.isfinite(radii)
            heights[inside] = height * (np.cos(1.4 * radii[inside]) ** 2 if effect == "smooth" else 1)
            partition[inside] = label
            roomy &= np.isinf(disc(graph, centre, 4 * area, space.included))
        return heights, partition


def study(space: Space, n: int = 400, *, n_test: int | None = None, **settings: Any) -> Study:
    """Simulate a study on any space.

    Parameters
    ----------
    space : Space
    n, n_test : int
        People in the training set, and in the test set (n by default).
    **settings
        ``effect``, ``r2``, ``outcome``, ``smoothness``, ``measurement_noise`` and ``random_state``,
        as for `Population`.
    """
    n_test = n if n_test is None else n_test
    check_people("n", n, 1)
    check_people("n_test", n_test, 0)
    truth = Population(space, **settings)
    return Study(
        space, *truth.sample(n), *truth.sample(n_test), truth.coef, truth.partition, truth.noise, truth.kind
    )


def check_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Refuse a value that is not among the allowed ones."""
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def check_people(name: str, count: int, least: int) -> None:
    """Refuse a number of people that is not whole or is too small."""
    if not isinstance(count, Integral) or count < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {count!r}.")
