"""Colour a picture with a layer, and write its marks and names around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import ndimage
from scipy.optimize import isotonic_regression

from neurosir.plotting.findings import Pointers
from neurosir.plotting.layers import Layer
from neurosir.plotting.panels import Panel, borders
from neurosir.plotting.style import INK

DOT = 0.9  # mm: a finding smaller than this is drawn as a dot of this size
NAME_PITCH = 2.9  # mm
# For each edge: the place on the axes, the offset in points, and the alignment.
EDGES = {
    "left": ((0, 0.5), (-1.5, 0), "right", "center"),
    "right": ((1, 0.5), (1.5, 0), "left", "center"),
    "top": ((0.5, 1), (0, 0.5), "center", "bottom"),
    "bottom": ((0.5, 0), (0, -1.5), "center", "top"),
}


def _stroke(line: np.ndarray, pixels_per_mm: float, darkness: float) -> np.ndarray:
    """Turn a line one pixel wide into a soft one of about 0.12 mm, as a factor of brightness."""
    sigma = max(0.055 * pixels_per_mm, 0.4)
    ink = ndimage.gaussian_filter(line.astype(np.float32), sigma, truncate=2.5)
    return 1 - darkness * np.minimum(ink * (2.4 * sigma), 1)


class Painter:
    """A rasterised panel, with the shading and outlines that all of its layers share."""

    def __init__(self, panel: Panel, scale: float, pixels_per_mm: float) -> None:
        width, height = (max(round(side * scale * pixels_per_mm), 8) for side in panel.size)
        self.panel = panel
        self.pixels_per_mm = pixels_per_mm
        self.width, self.height = width / pixels_per_mm, height / pixels_per_mm
        self.picture = picture = panel.render((height, width))
        self.least = 0.5 * (DOT * pixels_per_mm) ** 2
        lines = borders(picture.index >= 0)
        if picture.regions is not None:
            lines |= borders(picture.regions)
        brightness = _stroke(lines, pixels_per_mm, 0.48) * (1 if picture.shade is None else picture.shade)
        self.brightness = brightness.astype(np.float32)

    def paint(self, ax: Axes, layer: Layer, colours: np.ndarray, part: slice, pointers: Pointers) -> None:
        """Draw one part of a layer, given its (p, 3) colours and the elements to point out."""
        index, brightness = self.picture.index, self.brightness
        colours, flagged = colours[part], layer.flagged[part]
        if flagged.any():
            found = np.append(flagged, False)[index]
            # The outline lies outside a finding, so that even a small one keeps its colour.
            ring = ndimage.binary_dilation(found, iterations=max(round(self.pixels_per_mm / 6), 1)) & ~found
            brightness = brightness * np.where(found, 1, _stroke(ring, self.pixels_per_mm, 0.92))
        elif layer.colormap is None:
            regions = np.append(np.nan_to_num(layer.values[part]), 0)[index]
            brightness = brightness * _stroke(borders(regions), self.pixels_per_mm, 0.6)
        self._dots(ax, pointers.small, colours, "o", DOT)
        self._dots(ax, pointers.buried, colours, "D", 1.2 * DOT)
        image = (255 * np.vstack([colours, np.ones(3)])).astype(np.float32).take(index, axis=0)
        image *= brightness[..., None]
        extent = (0, index.shape[1], index.shape[0], 0)
        ax.imshow(np.rint(image).astype(np.uint8), extent=extent, origin="upper", interpolation="none")
        ax.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")
        if self.panel.cells is None:
            ax.set_axis_off()
        else:
            _number_cells(ax, self.panel.cells, index.shape)

    def _dots(self, ax: Axes, elements: np.ndarray, colours: np.ndarray, marker: str, size: float) -> None:
        if len(elements):
            x, y = self.picture.spots[elements].T
            area = (size * 72 / 25.4) ** 2
            style: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.3, "rasterized": len(x) > 500}
            ax.scatter(x, y, area, colours[elements], marker=marker, clip_on=False, **style)

    def write_heading(self, ax: Axes, top: float, *, raised: bool, named: bool) -> None:
        """Write the directions of the edges, and the title over `top`, a fraction of the height."""
        style: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        for edge, letter in self.panel.marks.items():
            place, offset, across, up = EDGES[edge]
            if edge == "bottom" and named and self.panel.names:
                place, offset, across, up = (0, 0), (-1.5, 0), "right", "bottom"
            ax.annotate(letter, place, offset, ha=across, va=up, color="#555555", **style)
        if self.panel.title:
            offset = (0, 12 if raised else 4)
            ax.annotate(self.panel.title, (0.5, top), offset, ha="center", va="baseline", **style)

    def write_names(self, ax: Axes) -> None:
        """Name the atlas regions under the picture, each joined by a line to a dot inside it."""
        regions = self.picture.regions
        if regions is None or not self.panel.names:
            return
        # A line ends well inside its region, but as low as it can.
        room = ndimage.distance_transform_edt(~borders(regions)) / self.pixels_per_mm
        merit = np.minimum(room, 1.2) + 0.02 * room + 0.1 * np.arange(len(room))[:, None] / self.pixels_per_mm
        anchors = []
        areas = {label: np.count_nonzero(regions == label) for label in self.panel.names}
        # Narrow regions choose first, and later lines keep clear of theirs.
        for label in sorted(filter(areas.get, areas), key=areas.__getitem__):
            row, column = divmod(int(np.where(regions == label, merit, -np.inf).argmax()), regions.shape[1])
            anchors.append((column + 0.5, row + 0.5, self.panel.names[label]))
            apart = np.abs(np.arange(regions.shape[1]) - column) / self.pixels_per_mm
            merit -= 0.4 * np.maximum(NAME_PITCH - apart, 0)
        anchors.sort()
        steps = NAME_PITCH * self.pixels_per_mm * np.arange(len(anchors))
        places = isotonic_regression([a[0] for a in anchors] - steps).x + steps if anchors else []
        floor, drop = len(regions), 1.8 * self.pixels_per_mm
        for (x, y, name), place in zip(anchors, places, strict=True):
            ax.plot([x, x, place], [y, floor + 0.2 * drop, floor + drop], color=INK, lw=0.4, clip_on=False)
            ax.plot(x, y, "o", color=INK, ms=1.2, mew=0)
            ax.text(place, floor + 1.2 * drop, name, rotation=90, ha="center", va="top")


def _number_cells(ax: Axes, cells: tuple[int, int], shape: Sequence[int]) -> None:
    ax.spines[:].set_visible(True)
    for axis, count, pixels in zip((ax.yaxis, ax.xaxis), cells, shape, strict=True):
        locator = MaxNLocator(4 if pixels > 400 else 2, integer=True, steps=[1, 2, 5, 10])
        ticks = [int(t) for t in locator.tick_values(0, count - 1) if 0 <= t < count] if count > 1 else []
        axis.set_ticks([(tick + 0.5) * pixels / count for tick in ticks], [str(tick) for tick in ticks])
