"""The map figure: one row for each layer and measure, laid out in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neurosir.errors import InputError
from neurosir.plotting.arrange import Line, arrange, checked_layers, measures_of, shown_elements
from neurosir.plotting.colorbar import bar_label, draw_colorbar, end_texts
from neurosir.plotting.findings import Pointers, point_out
from neurosir.plotting.layers import Layer
from neurosir.plotting.page import TEXT_LINE, Page, text_width
from neurosir.plotting.paint import Painter
from neurosir.plotting.panels import Panel
from neurosir.plotting.style import COLUMN_WIDTH, DPI, MM, PAGE_WIDTH, styled
from neurosir.spaces import Grid, Part, Space, Surface, Volume

# All in mm.
PAGE_HEIGHT = 225.0
TALLEST, SHORTEST = 54.0, 30.0
GAP = 7.0
KEY = 28.0


@dataclass
class _Row:
    """One layer of one measure, with the findings to mark in each panel."""

    layer: Layer
    lines: list[list[tuple[Part, Painter]]]
    title: str
    note: str
    pointers: dict[tuple[str, Painter], Pointers]


def _make_row(layer: Layer, lines: list[list[tuple[Part, Painter]]], title: str) -> _Row:
    cells = [cell for line in lines for cell in line]
    pointers: dict[tuple[str, Painter], Pointers] = {}
    missed, flagged = 0, layer.flagged
    for name, part in {part.name: part for part, _ in cells}.items():
        painters = [painter for owner, painter in cells if owner.name == name]
        pictures = [painter.picture for painter in painters]
        marks, count = point_out(part.space, flagged[part.slice], pictures, painters[0].least)
        pointers |= {(name, painter): mark for painter, mark in zip(painters, marks, strict=True)}
        missed += count
    notes = []
    if layer.pip is not None:
        kinds = ((Surface, "vertex"), (Volume, "voxel"), (Grid, "cell"))
        element = next((word for kind, word in kinds if isinstance(cells[0][0].space, kind)), "node")
        bar = f"{layer.threshold:g}"
        notes.append(f"Outlined: PIP ≥ {bar}" if flagged.any() else f"No {element} reaches PIP {bar}")
    if layer.fades:
        notes.append("paler where PIP is lower")
    if any(np.isnan(layer.values[part.slice]).any() for part, _ in cells):
        notes.append("grey: left out")
    if any(len(mark.buried) for mark in pointers.values()):
        notes.append("diamonds: hidden behind the surface")
    if missed:
        notes.append(
            f"{missed} more {'cluster lies' if missed == 1 else 'clusters lie'} outside these slices"
        )
    note = "; ".join(notes)
    return _Row(layer, lines, title, note[:1].upper() + note[1:], pointers)


def _slot(panel: Panel, scale: float) -> float:
    """The width that a panel needs, with its marks and title."""
    gap = GAP + (2 if panel.cells else 0)
    return max(panel.size[0] * scale + gap, text_width(panel.title) + 2.5)


def _fit(lines: Sequence[Line], repeats: int, width: float) -> tuple[float, float]:
    """Choose the mm per unit of the panels, and the figure's width."""
    tallest = max(panel.size[1] for line in lines for _, panel in line)
    height = np.clip((PAGE_HEIGHT - 20) / (len(lines) * repeats) - 8, SHORTEST, TALLEST)
    scale = float(height / tallest)
    for _ in range(150):
        needed = max(sum(_slot(panel, scale) for _, panel in line) for line in lines) + KEY + 2
        if needed <= width:
            return scale, width if needed > 0.7 * width else max(needed, min(COLUMN_WIDTH, width))
        scale *= 0.98
    raise InputError(f"These views do not fit in {width:g} mm: raise width, or choose fewer views")


def _draw_row(page: Page, row: _Row, scale: float, *, headed: bool, named: bool) -> None:
    colours, start = row.layer.colours(), page.y
    for line in row.lines:
        panels = [painter.panel for _, painter in line]
        raised = any("top" in panel.marks for panel in panels)
        page.y += headed * (3.0 * raised + 4.0 * any(panel.title for panel in panels))
        slots = np.array([_slot(panel, scale) for panel in panels])
        slots += (page.width - KEY - 2 - slots.sum()) / len(slots)
        height = max(painter.height for _, painter in line)
        for (part, painter), centre in zip(line, 1 + np.cumsum(slots) - slots / 2, strict=True):
            slack = (height - painter.height) / 2
            left = centre - painter.width / 2 + (3 if painter.panel.cells else 0)
            ax = page.axes(left, page.y + slack, painter.width, painter.height, painter.panel.title)
            painter.paint(ax, row.layer, colours, part.slice, row.pointers[part.name, painter])
            if headed:
                painter.write_heading(ax, 1 + slack / painter.height, raised=raised, named=named)
            if named:
                painter.write_names(ax)
        below = any(panel.cells or (headed and "bottom" in panel.marks) for panel in panels)
        page.y += height + (4.5 if below else 1.5)
    top = page.y - height - (4.5 if below else 1.5) if len(row.lines) == 1 else start
    _draw_key(page, row.layer, top, page.y - top - 1.5)
    names = [name for line in row.lines for _, painter in line for name in painter.panel.names.values()]
    page.y += 1.5 + (max(map(text_width, names)) + 1.5 if named and names else 0)


def _draw_key(page: Page, layer: Layer, top: float, room: float) -> None:
    ends = max(len(text.splitlines()) for text in end_texts(layer)) if layer.colormap else 2
    margin = 1.5 + ends * TEXT_LINE
    length = min(max(room - 2 * margin, 30 - 2 * margin, 16), 34)
    # The label may outrun the bar only where no words stand at its ends.
    overhang, breaks = (2.0, 2) if layer.ends else (2 * margin, 1)
    while bar_label(layer, length + overhang).count("\n") > breaks:
        length += 4
    room = max(room, length + 2 * margin)
    ax = page.axes(page.width - KEY + 2, top + (room - length) / 2, 3, length, "key")
    draw_colorbar(ax, layer, length + overhang)
    page.y = max(page.y, top + room)


@styled
def plot_maps(
    space: Space,
    layers: Layer | Sequence[Layer],
    *,
    views: Sequence[Any] | None = None,
    axes: str | None = None,
    background: Any = None,
    title: str = "",
    width: float = PAGE_WIDTH,
    dpi: float = DPI,
) -> Figure:
    """Draw maps of a space at print size: a row, with its colour bar, for each layer and measure.

    Parameters
    ----------
    space : Space
    layers : Layer or sequence of Layer
        Each holds one value per element of the space.
    views : sequence, optional
        For a surface: "folded", "unfolded", "lateral", "medial", "superior", "inferior", "anterior",
        "posterior", "left" or "right". For a volume: "sagittal", "coronal", "axial" or cuts in mm such as
        ``("z", -12)``. For a 3-D grid: slice numbers. The default suits the space and the findings.
    axes : str, optional
        Where a mesh's x, y and z point, such as "RAS" or "LIA". By default directions are named only
        if the sides lie where RAS coordinates would put them.
    background : path or image, optional
        An anatomical image to show under a volume.
    title : str
    width : float
        The greatest width, in mm. A figure with few views comes out narrower.
    dpi : float
        The resolution of the pictures. Text stays text in PDF and SVG.

    Returns
    -------
    Figure
    """
    layers = checked_layers(space, layers)
    if not (50 <= dpi <= 1200 and 50 <= width <= 600):
        raise InputError(f"dpi must be 50 to 1200 and width 50 to 600 mm, not {dpi} and {width}")
    measures = measures_of(space)
    plans = arrange(measures, layers, views, axes, background)
    scale, width = _fit([line for lines in plans.values() for line in lines], len(layers), width)
    panels = {panel for lines in plans.values() for line in lines for _, panel in line}
    painters = {panel: Painter(panel, scale, dpi * MM) for panel in panels}
    rows = []
    for measure, parts in measures.items():
        lines = [[(part, painters[panel]) for part, panel in line] for line in plans[measure]]
        for layer in layers:
            heading = ": ".join(filter(None, [measure, layer.title]))
            rows.append(_make_row(layer.restricted(shown_elements(space, parts), measure), lines, heading))

    page = Page(width, dpi)
    if title:
        page.heading("", title, "")
    titles = [[painter.panel.title for line in row.lines for _, painter in line] for row in rows]
    for i, row in enumerate(rows):
        page.heading(ascii_lowercase[i % 26] * (i // 26 + 1) if len(rows) > 1 else "", row.title, row.note)
        headed = i == 0 or len(row.lines) > 1 or titles[i] != titles[i - 1]
        _draw_row(page, row, scale, headed=headed, named=i == len(rows) - 1)
    return page.finish()
