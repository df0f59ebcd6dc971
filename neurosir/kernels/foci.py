"""Sampling foci: round effects, flat or fading towards their edge, which add up where they overlap.

A focus covers the units of an ellipsoid that can be reached from its anchor without leaving it, so it jumps
no sulcus or gap.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import kernel, step
from .regression import NULL, Regression
from .slots import SLOTS, begin_jump, offer
from .vectors import clear, copy

SIZE, SOFTNESS, STRETCH, TURN, GEOMETRY = 3, 4, 5, 8, 12
"""A geometry is the centre's three coordinates, then standard normals: these are their places and count."""
SIZE_SPREAD, STRETCH_SPREAD, SOFTNESS_SPREAD = 0.33, 0.2, 1.5
OFFSET = 0.35
"""The standard deviation of the centre around the anchor, in radii."""
JUMPS, RESHAPES, ANCHOR_TRIES = 20, 20, 16
"""What a sweep proposes: births or deaths, and for each focus changes of its geometry and of its anchor."""
TOP_PACE, PACE_RANGE = 4.0, 3.0
"""The scale of a step is log-uniform: at most the first, over a range of the second in its log."""
FOCI = np.dtype(
    [
        ("dimensions", np.int64),
        ("typical_radius", np.float64),
        ("typical_variance", np.float64),  # a focus whose coefficient has a larger one takes smaller steps
        ("visit", np.int64),
    ]
)


class Foci(NamedTuple):
    """A graph of U units in CSR form, J slots for foci, and the focus on trial."""

    indptr: np.ndarray
    neighbours: np.ndarray
    shares: np.ndarray  # (U,) running sum of the areas, up to 1
    positions: np.ndarray  # (U, 3); coordinates past the dimensions are 0
    geometries: np.ndarray  # (J, GEOMETRY)
    anchors: np.ndarray  # (J,)
    geometry: np.ndarray  # (GEOMETRY,) on trial
    profile: np.ndarray  # (U,) on trial
    axes: np.ndarray  # (3, 3)
    queue: np.ndarray  # (U + 1,)
    visits: np.ndarray  # (U,) the last visit that reached each unit
    now: Any  # FOCI


@step
def _radius(foci: Foci, geometry: np.ndarray) -> float:
    return foci.now.typical_radius * math.exp(SIZE_SPREAD * math.sinh(geometry[SIZE]))


@step
def _semi_axis(foci: Foci, geometry: np.ndarray, axis: int) -> float:
    return _radius(foci, geometry) * math.exp(STRETCH_SPREAD * math.sinh(geometry[STRETCH + axis]))


@step
def _log_prior(foci: Foci, geometry: np.ndarray, anchor: int) -> float:
    spread, squares = OFFSET * _radius(foci, geometry), 0.0
    for k in range(foci.now.dimensions):
        squares += ((geometry[k] - foci.positions[anchor, k]) / spread) ** 2
    for k in range(SIZE, GEOMETRY):
        squares += geometry[k] ** 2
    return -squares / 2 - foci.now.dimensions * math.log(spread)


@step
def _turn(foci: Foci) -> None:
    """Set the axes to the rotation of the trial's quaternion, kept within the space's dimensions."""
    geometry, axes, dimensions = foci.geometry, foci.axes, foci.now.dimensions
    a, d = geometry[TURN], geometry[TURN + 1] * (dimensions > 1)
    b, c = geometry[TURN + 2] * (dimensions > 2), geometry[TURN + 3] * (dimensions > 2)
    s = 2 / (a * a + b * b + c * c + d * d)
    axes[0, 0], axes[0, 1], axes[0, 2] = 1 - s * (c * c + d * d), s * (b * c - a * d), s * (b * d + a * c)
    axes[1, 0], axes[1, 1], axes[1, 2] = s * (b * c + a * d), 1 - s * (b * b + d * d), s * (c * d - a * b)
    axes[2, 0], axes[2, 1], axes[2, 2] = s * (b * d - a * c), s * (c * d + a * b), 1 - s * (b * b + c * c)


@step
def _trace(foci: Foci, anchor: int) -> None:
    """Set the trial's profile by a flood from the anchor. It is ½ on the ellipsoid, and falls smoothly."""
    geometry, axes, queue, visits = foci.geometry, foci.axes, foci.queue, foci.visits
    _turn(foci)
    for axis in range(3):
        length = _semi_axis(foci, geometry, axis)
        for k in range(3):
            axes[axis, k] /= length
    slope = 1 / min(max(SOFTNESS_SPREAD * geometry[SOFTNESS], 1e-9), 2.0)
    clear(foci.profile)
    foci.now.visit += 1
    visit, size, done = foci.now.visit, 1, 0
    queue[0], visits[anchor] = anchor, visit
    while done < size:
        unit, squares = queue[done], 0.0
        done += 1
        x, y = foci.positions[unit, 0] - geometry[0], foci.positions[unit, 1] - geometry[1]
        z = foci.positions[unit, 2] - geometry[2]
        for axis in range(3):
            squares += (axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z) ** 2
        depth = min(0.5 + (1 - math.sqrt(squares)) * slope, 1.0)
        if depth > 0:
            foci.profile[unit] = depth * depth * (3 - 2 * depth)
            for edge in range(foci.indptr[unit], foci.indptr[unit + 1]):
                queue[size] = foci.neighbours[edge]
                size += visits[foci.neighbours[edge]] != visit
                visits[foci.neighbours[edge]] = visit


@step
def _draw_unit(foci: Foci, rng: np.random.Generator) -> int:
    """A unit, in proportion to area."""
    return int(np.searchsorted(foci.shares[:-1], rng.random(), side="right"))


@step
def draw_trial(foci: Foci, rng: np.random.Generator) -> int:
    """Put a draw from the prior on trial, and return its anchor."""
    geometry, anchor = foci.geometry, _draw_unit(foci, rng)
    for k in range(GEOMETRY):
        geometry[k] = rng.standard_normal()
    for k in range(3):
        spread = OFFSET * _radius(foci, geometry) if k < foci.now.dimensions else 0.0
        geometry[k] = foci.positions[anchor, k] + spread * geometry[k]
    _trace(foci, anchor)
    return anchor


@step
def _perturb(foci: Foci, pace: float, rng: np.random.Generator) -> None:
    """Change the trial by a symmetric step: of one end of an axis, or its centre, size, softness or turn."""
    geometry, kind = foci.geometry, int(6 * rng.random())
    if kind < 2:
        axis = int(foci.now.dimensions * rng.random())
        before = _semi_axis(foci, geometry, axis)
        geometry[STRETCH + axis] += 2 * pace * rng.standard_normal()
        growth = (_semi_axis(foci, geometry, axis) - before) * (2 * kind - 1)
        _turn(foci)
        for k in range(3):
            geometry[k] += growth * foci.axes[axis, k]
    elif kind == 2:
        for k in range(foci.now.dimensions):
            geometry[k] += 0.4 * pace * foci.now.typical_radius * rng.standard_normal()
    elif kind == 3:
        geometry[SIZE] += 0.8 * pace * rng.standard_normal()
    elif kind == 4:
        geometry[SOFTNESS] += 2 * math.sqrt(pace) * rng.standard_normal()
    else:
        for k in range(TURN, GEOMETRY):
            geometry[k] += 2 * pace * rng.standard_normal()


@step
def _reshape(foci: Foci, regression: Regression, slot: int, rng: np.random.Generator) -> None:
    """One Metropolis step on a geometry. The prior has its say first, since it costs nothing."""
    column, anchor = regression.slot_columns[slot], foci.anchors[slot]
    strength = regression.now.heat * regression.variances[column] / foci.now.typical_variance
    copy(foci.geometry, foci.geometries[slot])
    _perturb(foci, TOP_PACE * math.exp(-PACE_RANGE * rng.random()) / math.sqrt(max(strength, 1.0)), rng)
    gain = _log_prior(foci, foci.geometry, anchor) - _log_prior(foci, foci.geometries[slot], anchor)
    if -rng.standard_exponential() < gain:
        _trace(foci, anchor)
        if offer(regression, slot, foci.profile, rng):
            copy(foci.geometries[slot], foci.geometry)


@step
def _move_anchor(foci: Foci, profile: np.ndarray, slot: int, rng: np.random.Generator) -> None:
    """Offer the anchor to another unit of the focus, which leaves its profile as it is."""
    anchor, unit, geometry = foci.anchors[slot], _draw_unit(foci, rng), foci.geometries[slot]
    if profile[unit] > 0:
        gain = _log_prior(foci, geometry, unit) - _log_prior(foci, geometry, anchor)
        if -rng.standard_exponential() < gain:
            foci.anchors[slot] = unit


@kernel
def sweep_foci(foci: Foci, regression: Regression, rng: np.random.Generator) -> None:
    """Offer births and deaths, then move each focus."""
    for _ in range(JUMPS):
        slot = int(SLOTS * rng.random())
        if begin_jump(regression, slot, rng):
            foci.anchors[slot] = draw_trial(foci, rng)
            copy(foci.geometries[slot], foci.geometry)
            offer(regression, slot, foci.profile, rng)
    for slot in range(SLOTS):
        if regression.slot_columns[slot] != NULL:
            for _ in range(ANCHOR_TRIES):
                _move_anchor(foci, regression.profiles[slot], slot, rng)
            for _ in range(RESHAPES):
                _reshape(foci, regression, slot, rng)
