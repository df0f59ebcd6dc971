"""The maps of one image rather than a cohort, as denoising and segmentation take them."""

import os
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosir.cohort.convert import SOURCE, as_images
from neurosir.cohort.layers import flatten
from neurosir.cohort.messages import some
from neurosir.cohort.patterns import fill_side, has_side
from neurosir.errors import InputError
from neurosir.spaces import Grid, Part, Space, Volume

CONTINUOUS, FILLED, STANDS_OUT, FAR = 30, 0.01, 10, 10
"""Among so many distinct values, one looks like a code if it fills this share of the map and is so many
times as common as the fourth commonest, or lies so many times the usual range outside it."""


def read_contrasts(source: Any, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Maps (d, p) from one map or several, and the elements (p,) that the space and every map include."""
    if not isinstance(space, Space):
        raise InputError(f"space must be a Grid, Surface, Volume, Network or Joined, but got {space!r}.")
    if len({part.measure for part in space.parts}) > 1:
        raise InputError(
            "The space joins several measures. Pass the space of one, and each measure as a map."
        )
    values = _read_sides(source, space) if len(space.parts) > 1 else _read(source, space)
    included = space.included & ~np.isnan(values).any(axis=0)
    if infinite := int(np.isinf(values[:, included]).any(axis=0).sum()):
        raise InputError(f"{infinite} elements have an infinite value. Set them to NaN to leave them out.")
    if not included.any() or not np.ptp(values[:, included], axis=1).any():
        raise InputError("No map varies over the space: every element is NaN or has the same value.")
    for k, own in enumerate(values[:, included]):
        if found := " and ".join(_odd_values(own)):
            which = f"map {k + 1}" if len(values) > 1 else "the map"
            warnings.warn(f"In {which}, {found}. Set to NaN whatever is not a real value.", stacklevel=3)
    return values, included


def _read(source: Any, space: Space) -> np.ndarray:
    rows = np.asanyarray(source)[None] if _is_one_map(source, space) else source
    return np.asarray(as_images(rows, space), float)


def _is_pattern(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and has_side(str(source))


def _read_sides(source: Any, space: Space) -> np.ndarray:
    """As `_read`, where a map may also be a pattern, a dict by side, or a tuple of the sides."""
    sides = [part.hemi or part.name for part in space.parts]
    if _is_pattern(source):
        source = tuple(fill_side(str(source), side) for side in sides)
    elif isinstance(source, dict):
        if set(source) != set(sides):
            raise InputError(f"The space has the sides {some(sides)}, but a map has {some(source)}.")
        source = tuple(source[side] for side in sides)
    elif isinstance(source, list | tuple) and any(
        isinstance(x, dict | tuple) or _is_pattern(x) for x in source
    ):
        return np.vstack([_read_sides(one, space) for one in source])
    if not (isinstance(source, tuple) and len(source) == len(sides)):
        return _read(source, space)
    if all(isinstance(side, SOURCE) for side in source):
        return _read([source], space)
    return np.hstack([_one_side(own, part) for own, part in zip(source, space.parts, strict=True)])


def _one_side(values: Any, part: Part) -> np.ndarray:
    try:
        return _read(flatten(np.asanyarray(values)[None], part.space), part.space)
    except InputError as error:
        raise InputError(f"The map of {part.name} {error}. Several maps go in a list.") from None


def _odd_values(values: np.ndarray) -> Iterator[str]:
    """What suggests that a map (p,) has codes for missing data, which would be fitted like any value."""
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < CONTINUOUS:
        return
    common = counts > max(FILLED * len(values), STANDS_OUT * np.sort(counts)[-4])
    for value, count in zip(distinct[common], counts[common], strict=True):
        yield f"{count:,} elements are exactly {value:g}"
    rest = values[~common[places]]
    low, high = np.quantile(rest, [0.05, 0.95])
    if (gaps := np.maximum(low - rest, rest - high)).max() > FAR * (high - low) > 0:
        yield f"the value {rest[gaps.argmax()]:g} is far from the usual {low:.3g} to {high:.3g}"


def _is_one_map(source: Any, space: Space) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], int | float | np.number)
    if isinstance(source, SOURCE):
        return False
    native = (
        space.shape if isinstance(space, Grid) else space.mask.shape if isinstance(space, Volume) else None
    )
    return np.ndim(source) == 1 or np.shape(source) == native
