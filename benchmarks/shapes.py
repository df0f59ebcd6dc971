"""Simulated studies whose effects have other shapes than those of `ns.simulate`.

A change to the default prior should gain on these too, and on other seeds than those it was developed on.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import neurosir as ns
from neurosir.simulate import Study

SIDE, PEOPLE, R2 = 30, 400, 0.7
type Shape = Callable[[np.ndarray], np.ndarray]
"""The effect at each pixel, from its place as a complex number."""


def uneven(z: np.ndarray) -> np.ndarray:
    centres = 8 * np.exp(2j * np.pi * np.arange(3) / 3)
    return (np.abs(z[:, None] - centres) < 4) @ np.array([1, -0.5, 0.25])


SHAPES: dict[str, Shape] = {
    "corner": lambda z: (abs(z.real) < 8) & (abs(z.imag) < 8) & ((z.real < -2) | (z.imag < -2)),
    "wedge": lambda z: abs(z.imag) < 0.6 * z.real,
    "crescent": lambda z: (abs(z) < 9) & (abs(z - 5) > 7),
    "ramp": lambda z: z.real.clip(0),
    "uneven": uneven,
}


def planted(shape: Shape, random_state: int) -> Study:
    """The usual images, with this shape at a random angle near their middle."""
    study = ns.simulate.study(ns.Grid((SIDE, SIDE)), PEOPLE, n_test=1000, random_state=random_state)
    rng = np.random.default_rng([1, random_state])
    rows, columns = np.indices((SIDE, SIDE)).reshape(2, -1) - rng.uniform(11, 19, (2, 1))
    coef = shape((rows + 1j * columns) * np.exp(2j * np.pi * rng.random())).astype(float)
    coef *= np.sqrt(R2 / (1 - R2)) / (study.X_test @ coef).std()
    y, y_test = (X @ coef + rng.standard_normal(len(X)) for X in (study.X, study.X_test))
    return replace(study, y=y, y_test=y_test, coef=coef, partition=None)
