"""What every kind of space is reduced to before it is coloured."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Picture:
    """One view of a space, rasterised once and shared by all layers.

    Attributes
    ----------
    index : ndarray of shape (rows, columns)
        The element seen at each pixel, or -1.
    spots : ndarray of shape (p, 2)
        Each element's column and row, in pixels from the top left corner.
    cover : ndarray of shape (p,)
        0 for an element in sight, its depth behind what hides it, or inf if it is not in this view.
    shade : ndarray of shape (rows, columns) or None
        Brightness from 0 to 1, by which the colours are multiplied.
    regions : ndarray of shape (rows, columns) or None
        The atlas label at each pixel.
    """

    index: np.ndarray
    spots: np.ndarray
    cover: np.ndarray
    shade: np.ndarray | None = None
    regions: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    """A view that has not been rasterised yet, because its size on the page is still to be chosen.

    Attributes
    ----------
    title : str
    size : (float, float)
        Width and height, in units that all panels of a figure share.
    render : callable
        Takes the picture's (rows, columns) and returns the `Picture`.
    marks : dict
        The direction that each of "left", "right", "top" and "bottom" faces, where it is known.
    names : dict
        Atlas names to write under the picture, by label.
    cells : (int, int) or None
        The rows and columns of a grid, to number along the edges.
    """

    title: str
    size: tuple[float, float]
    render: Callable[[tuple[int, int]], Picture]
    marks: dict[str, str] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    cells: tuple[int, int] | None = None


def borders(image: np.ndarray) -> np.ndarray:
    """Mark the pixels whose right or lower neighbour has another value."""
    edge = np.zeros(image.shape, bool)
    edge[:, :-1] = image[:, 1:] != image[:, :-1]
    edge[:-1] |= image[1:] != image[:-1]
    return edge
