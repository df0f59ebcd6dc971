"""Whatever a user passes as ``X``, as Images."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nibabel.filebasedimages import FileBasedImage
from scipy import sparse

from neurosir import spaces
from neurosir.cohort.images import FileMaps, Images
from neurosir.cohort.layers import Layer, describe, flatten, is_cifti
from neurosir.cohort.messages import refuse, some
from neurosir.errors import InputError

SOURCE = (str, os.PathLike, FileBasedImage)


def as_images(X: Any, space: Any, *, ids: Sequence[str] | None = None) -> Images:
    """Take maps in any accepted form.

    Parameters
    ----------
    X : array, DataFrame, list, image, path, Images or Cohort
        An (n, p) or (n, *grid shape) array; a list of paths or nibabel images, with a tuple per person
        (one for each part) on a joined space; or a stack, as a 4-D image or a path.
    space : Space or None
        What the maps lie on. None is enough for an (n, p) array, Images or a Cohort.
    ids : sequence of str, optional
        Who each row is.
    """
    if isinstance(held := getattr(X, "__dict__", {}).get("images", X), Images):
        images = _on_space(held, space)
    elif isinstance(X, SOURCE):
        images = _from_stack(X, space)
    elif (rows := _source_rows(X)) is not None:
        images = _from_sources(rows, space, ids)
    else:
        images = _from_array(X, space)
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
            images.columns = list(X.columns)
    if not len(images):
        raise InputError("There are no images: found 0 sample(s), while a minimum of 1 is required.")
    if ids is not None:
        if len(ids) != len(images):
            raise InputError(f"There are {len(images)} images, but {len(ids)} IDs.")
        images = copy.copy(images)
        images.ids = list(ids)
    return images


def _on_space(images: Images, space: Any) -> Images:
    if space is None or space is images.space:
        return images
    if images.shape[1] != space.size:
        raise InputError(f"The images have {images.shape[1]} elements, but the space has {space.size}.")
    if images.space is not None:
        _check_layout(images.space, space)
    images = copy.copy(images)
    images.space = space
    return images


def _check_layout(read_on: Any, space: Any) -> None:
    """Refuse images whose columns mean something else on ``space``, although they are as many."""
    names = [[part.name for part in each.parts] for each in (read_on, space)]
    if len(names[0]) != len(names[1]):
        return
    if names[0] != names[1] and len(names[0]) > 1:
        raise InputError(f"The images hold {some(names[0])}, but the space has {some(names[1])}.")
    for ours, theirs in zip(read_on.parts, space.parts, strict=True):
        if ours.measure and theirs.measure and ours.measure != theirs.measure:
            raise InputError(f"The images hold {ours.measure}, but the space has {theirs.measure}.")
        a, b = ours.space, theirs.space
        differs = bool(ours.hemi and theirs.hemi and ours.hemi != theirs.hemi)
        if isinstance(a, spaces.Volume) and isinstance(b, spaces.Volume):
            differs |= not (np.array_equal(a.mask, b.mask) and np.allclose(a.affine, b.affine, atol=1e-3))
        elif isinstance(a, spaces.Grid) and isinstance(b, spaces.Grid):
            differs |= a.shape != b.shape
        if differs:
            raise InputError(f"The images were read on {a!r}, which has another layout or side than {b!r}.")


def _source_rows(X: Any) -> list[tuple[Any, ...]] | None:
    """A tuple of paths or images per person, or None if X holds numbers."""
    if isinstance(X, pd.DataFrame | pd.Series):
        X = X.to_numpy()
    if not isinstance(X, list | tuple | np.ndarray) or (
        isinstance(X, np.ndarray) and X.dtype.kind not in "OU"
    ):
        return None
    rows = [tuple(row) if isinstance(row, list | tuple | np.ndarray) else (row,) for row in X]
    return rows if rows and rows[0] and all(isinstance(source, SOURCE) for source in rows[0]) else None


def _anchored(source: Any) -> Any:
    """A path that still holds after a change of working directory, as in a worker process."""
    return source if isinstance(source, FileBasedImage) else Path(source).expanduser().absolute()


def _layouts(source: Any, space: Any) -> list[tuple[slice, Any, str | None]]:
    """What one source fills: each side of the space if it is CIFTI, otherwise all of it."""
    if space is None:
        raise InputError(f"Reading {describe(source)} needs a space: pass space=.")
    if len(space.parts) == 1 or (is_cifti(source) and len({part.measure for part in space.parts}) == 1):
        return [(part.slice, part.space, part.hemi) for part in space.parts]
    return [(slice(None), space, None)]


def _from_stack(source: Any, space: Any) -> Images:
    layers = [Layer(*layout, [_anchored(source)]) for layout in _layouts(source, space)]
    count = layers[0].stack_length()
    for layer in layers:
        layer.positions = range(count)
    return Images(FileMaps(layers, [f"row {row}" for row in range(count)], space.size), space)


def _from_sources(rows: list[tuple[Any, ...]], space: Any, ids: Sequence[str] | None) -> Images:
    names = list(ids) if ids is not None and len(ids) == len(rows) else [f"row {i}" for i in range(len(rows))]
    layouts = _layouts(rows[0][0], space)
    count = 1 if len(rows[0]) == 1 else len(space.parts)
    refuse(
        [
            f"{who} needs {count} image(s), but has {some(row)}."
            for who, row in zip(names, rows, strict=True)
            if len(row) != count or not all(isinstance(source, SOURCE) for source in row)
        ]
    )
    if count > 1:
        layouts = [(part.slice, part.space, part.hemi) for part in space.parts]
    layers = [Layer(*layout, [_anchored(row[j % count]) for row in rows]) for j, layout in enumerate(layouts)]
    return Images(FileMaps(layers, names, space.size), space)


def _from_array(X: Any, space: Any) -> Images:
    if sparse.issparse(X):
        raise InputError("Sparse data is not supported: pass the images as a dense array.")
    try:
        if any(map(np.ma.isMaskedArray, X if isinstance(X, list | tuple) else [X])):
            masked = np.ma.asarray(X)
            X = np.ma.filled(masked.astype(np.result_type(masked, np.float32)), np.nan)
        elif isinstance(X, pd.DataFrame) and not all(isinstance(kind, np.dtype) for kind in X.dtypes):
            X = X.astype(float)  # pandas' own missing value becomes NaN
        values = np.asarray(X)
        if values.dtype.kind in "OUS":
            values = values.astype(float)
    except ValueError as error:
        raise InputError(f"The images must be numbers, with as many for each person: {error}") from error
    if values.dtype.kind not in "fiub":
        raise InputError(f"Complex data not supported, nor dates: the images have type {values.dtype}.")
    if values.ndim < 2:
        raise InputError(
            f"The images must have one row per person, but have shape {values.shape}. "
            "Reshape your data with X[None] if this is a single person."
        )
    if space is None and values.ndim > 2:
        raise InputError(f"Images of shape {values.shape} need a space: pass space=.")
    try:
        return Images(values if space is None else flatten(values, space), space)
    except InputError as error:
        raise InputError(f"Each row of the images {error}. People go along the first axis.") from None
