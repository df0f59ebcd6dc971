"""Colour a picture with a layer, and write its marks and names around it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import ndimage, sparse
from scipy.optimize import isotonic_regression

from neurosir.plotting.layers import Layer
from neurosir.plotting.panels import Panel, Picture, borders
from neurosir.plotting.style import INK
from neurosir.spaces import Space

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
        lines = borders(picture.index >= 0)
        if picture.regions is not None:
            lines |= borders(picture.regions)
        brightness = _stroke(lines, pixels_per_mm, 0.55) * (1 if picture.shade is None else picture.shade)
        self.brightness = brightness.astype(np.float32)

    def paint(self, ax: Axes, layer: Layer, colours: np.ndarray, part: slice, buried: np.ndarray) -> None:
        """Draw one part of a layer, given its (p, 3) colours and the hidden elements to point out."""
        index, brightness = self.picture.index, self.brightness
        colours, flagged = colours[part], layer.flagged[part]
        if flagged.any():
            found = np.append(flagged, False)[index]
            # The outline lies outside a finding, so that even a small one keeps its colour.
            ring = ndimage.binary_dilation(found, iterations=max(round(self.pixels_per_mm / 8), 1)) & ~found
            brightness = brightness * np.where(found, 1, _stroke(ring, self.pixels_per_mm, 0.9))
            self._dots(ax, self._specks(found, flagged), colours, "o", DOT)
        elif layer.colormap is None:
            regions = np.append(np.nan_to_num(layer.values[part]), 0)[index]
            brightness = brightness * _stroke(borders(regions), self.pixels_per_mm, 0.6)
        self._dots(ax, buried, colours, "D", 1.2 * DOT)
        image = (255 * np.vstack([colours, np.ones(3)])).astype(np.float32).take(index, axis=0)
        image *= brightness[..., None]
        extent = (0, index.shape[1], index.shape[0], 0)
        ax.imshow(np.rint(image).astype(np.uint8), extent=extent, origin="upper", interpolation="none")
        ax.set(xlim=extent[:2], ylim=extent[2:], aspect="equal")
        if self.panel.cells is None:
            ax.set_axis_off()
        else:
            _number_cells(ax, self.panel.cells, index.shape)

    def _specks(self, found: np.ndarray, flagged: np.ndarray) -> np.ndarray:
        """Pick one element from each finding that is too small on the page to be noticed."""
        elements = np.flatnonzero(flagged & (self.picture.cover == 0))
        column, row = np.clip(self.picture.spots[elements].astype(int), 0, np.array(found.shape[::-1]) - 1).T
        marked = found.copy()
        marked[row, column] = True
        clusters, _ = ndimage.label(marked, np.ones((3, 3)))
        cluster, first = np.unique(clusters[row, column], return_index=True)
        small = np.bincount(clusters.ravel())[cluster] < 0.5 * (DOT * self.pixels_per_mm) ** 2
        return elements[first[small]]

    def _dots(self, ax: Axes, elements: np.ndarray, colours: np.ndarray, marker: str, size: float) -> None:
        if len(elements):
            x, y = self.picture.spots[elements].T
            area = (size * 72 / 25.4) ** 2
            style = {"edgecolors": INK, "linewidths": 0.3, "clip_on": False, "rasterized": len(x) > 500}
            ax.scatter(x, y, area, colours[elements], marker=marker, **style)  # type: ignore[arg-type]

    def write_heading(self, ax: Axes, top: float, raised: bool) -> None:
        """Write the directions of the edges, and the title over `top`, a fraction of the height."""
        style = {"xycoords": "axes fraction", "textcoords": "offset points", "annotation_clip": False}
        for edge, letter in self.panel.marks.items():
            place, offset, across, up = EDGES[edge]
            if edge == "bottom" and self.panel.names:
                place, offset, across, up = (0, 0), (-1.5, 0), "right", "bottom"
            ax.annotate(letter, place, offset, ha=across, va=up, color="#555555", **style)  # type: ignore[arg-type]
        if self.panel.title:
            offset = (0, 12 if raised else 4)
            ax.annotate(self.panel.title, (0.5, top), offset, ha="center", va="baseline", **style)  # type: ignore[arg-type]

    def write_names(self, ax: Axes) -> None:
        """Name the atlas regions under the picture, each joined by a line to its lowest point."""
        regions = self.picture.regions
        if regions is None:
            return
        anchors = []
        for label, name in self.panel.names.items():
            rows, columns = np.nonzero(regions == label)
            if len(rows):
                lowest = columns[rows >= rows.max() - 1]
                anchors.append((float(lowest[len(lowest) // 2 :].mean()), float(rows.max()), name))
        anchors.sort()
        steps = NAME_PITCH * self.pixels_per_mm * np.arange(len(anchors))
        places = isotonic_regression([a[0] for a in anchors] - steps).x + steps if anchors else []
        floor, drop = len(regions), 1.8 * self.pixels_per_mm
        for (x, y, name), place in zip(anchors, places, strict=True):
            ax.plot([x, x, place], [y, floor + 0.2 * drop, floor + drop], color=INK, lw=0.4, clip_on=False)
            ax.text(place, floor + 1.2 * drop, name, rotation=90, ha="center", va="top")


def _number_cells(ax: Axes, cells: tuple[int, int], shape: Sequence[int]) -> None:
    ax.spines[:].set_visible(True)
    for axis, count, pixels in zip((ax.yaxis, ax.xaxis), cells, shape, strict=True):
        locator = MaxNLocator(4 if pixels > 400 else 2, integer=True, steps=[1, 2, 5, 10])
        ticks = [int(t) for t in locator.tick_values(0, count - 1) if 0 <= t < count] if count > 1 else []
        axis.set_ticks([(tick + 0.5) * pixels / count for tick in ticks], [str(tick) for tick in ticks])


def hidden_findings(
    space: Space, flagged: np.ndarray, pictures: Sequence[Picture]
) -> tuple[list[np.ndarray], int]:
    """Find the clusters of `flagged` elements that no picture shows.

    Returns
    -------
    buried : list of ndarray
        For each picture, one element of each cluster that lies least deep behind it.
    missed : int
        How many clusters lie outside all the pictures, as between slices.
    """
    elements = np.flatnonzero(flagged)
    covers = np.array([picture.cover[elements] for picture in pictures])
    depth = covers.min(axis=0)
    if not depth.any():
        return [elements[:0]] * len(pictures), 0
    graph = space.graph
    links = sparse.csr_array(
        (np.ones(len(graph.indices), bool), graph.indices, graph.indptr), (graph.size,) * 2
    )
    cluster = sparse.csgraph.connected_components(links[elements][:, elements], directed=False)[1]
    order = np.argsort(depth, kind="stable")
    best = order[np.unique(cluster[order], return_index=True)[1]]
    buried = best[(depth[best] > 0) & np.isfinite(depth[best])]
    view = covers[:, buried].argmin(axis=0)
    return [elements[buried[view == i]] for i in range(len(pictures))], int(np.isinf(depth[best]).sum())
