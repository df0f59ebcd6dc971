"""Named labels on the elements of a space."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from neurosir import formats
from neurosir.errors import InputError


@dataclass(frozen=True, eq=False)
class Atlas:
    """A label for each element.

    Attributes
    ----------
    labels : (p,) int32 array
    names : dict
        Name of each label. Elements whose label has no name are unlabelled.
    """

    labels: np.ndarray
    names: dict[int, str]

    def __post_init__(self) -> None:
        labels = whole_labels(self.labels, "The atlas")
        labels.flags.writeable = False
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "names", {int(label): str(name) for label, name in self.names.items()})


def describe(source: Any, what: str) -> str:
    """How an error refers to an input: with its file name if it has one."""
    return f"{what} {source}" if isinstance(source, str | PathLike) else what


def whole_labels(values: Any, what: str) -> np.ndarray:
    """Labels as int32. Files often store them as floats, with rounding error from a scale factor."""
    values = np.asarray(values)
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"{what} must hold whole numbers, but has text, NaN or infinite values.")
    if values.dtype.kind == "f":
        rounded = np.rint(values)
        if not np.allclose(values, rounded, rtol=0, atol=1e-2):
            raise InputError(f"{what} must hold whole numbers, but has fractions. Was it interpolated?")
        values = rounded
    return values.astype(np.int32)


def as_atlas(source: Any, shape: tuple[int, ...]) -> Atlas | None:
    """An Atlas from an Atlas, a label file or an array of the given shape; 0 is unlabelled by default."""
    if source is None:
        return None
    what = describe(source, "The atlas")
    size = int(np.prod(shape))
    names: dict[int, str] = {}
    if isinstance(source, Atlas):
        source, names = source.labels, source.names
    elif isinstance(source, str | PathLike):
        source, names = formats.read_labels(source, size=size)
    labels = whole_labels(source, what)
    if labels.shape not in (shape, (size,)):
        found = " × ".join(map(str, labels.shape))
        raise InputError(
            f"{what} has {found} labels, but the space has {' × '.join(map(str, shape))} elements. "
            "Was it made for another template or density?"
        )
    return Atlas(labels.ravel(), names or {label: str(label) for label in np.unique(labels) if label})


def join_atlases(atlases: Sequence[Atlas | None], sizes: Sequence[int]) -> Atlas | None:
    """Atlases end to end. A label keeps its number unless an earlier part gave that number another name."""
    if all(atlas is None for atlas in atlases):
        return None
    known = [label for atlas in atlases if atlas for label in atlas.names]
    unlabelled = 0 if 0 not in known else min(known) - 1
    names: dict[int, str] = {}
    columns = [np.full(size, unlabelled) for size in sizes]
    for atlas, column in zip(atlases, columns, strict=True):
        if atlas is None:
            continue
        for label, name in atlas.names.items():
            number = label
            if names.get(label, name) != name:
                fresh = max(unlabelled, *known, *names) + 1
                number = next((key for key, value in names.items() if value == name), fresh)
            names[number] = name
            column[atlas.labels == label] = number
    return Atlas(np.concatenate(columns), names)
