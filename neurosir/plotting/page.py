"""A figure laid out in millimetres, from the top down."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from neurosir.plotting.colorbar import wrapped
from neurosir.plotting.style import MM, new_figure

TEXT_LINE = 3.2


def text_width(text: str) -> float:
    """Return the width of a line of text in mm."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] / 72 / MM


class Page:
    """Places things from the top down, then sizes the figure to hold them."""

    def __init__(self, width: float, dpi: float) -> None:
        self.width, self.dpi, self.y = width, dpi, 1.0
        self.figure = new_figure(width, width, dpi=dpi, layout="none")
        self.boxes: list[tuple[Axes, np.ndarray]] = []
        self.texts: list[tuple[float, float, str, dict[str, Any]]] = []

    def axes(self, left: float, top: float, width: float, height: float, label: str) -> Axes:
        """Add axes, given in mm from the top left corner."""
        ax = self.figure.add_axes((0, 0, 1, 1), label=label)
        self.boxes.append((ax, np.array([left, top + height, width, height])))
        return ax

    def heading(self, letter: str, title: str, note: str) -> None:
        """Write a panel letter, a title and a grey note, and move down past them."""
        left = 6.0 if letter else 1.5
        room = self.width - left - 2
        title = wrapped(title, room * 0.85)
        self.texts.append((1.5, self.y, letter, {"size": 8, "weight": "bold"}))
        self.texts.append((left, self.y, title, {"size": 8}))
        taken = text_width(title.replace("\n", " ")) * 8 / 7 + 4
        if note and taken + text_width(note) > room:
            self.y += (title.count("\n") + 1) * TEXT_LINE * 1.15
            taken, title = 0, (note := wrapped(note, room))
        self.texts.append((left + taken, self.y + 0.25, note, {"color": "#555555"}))
        self.y += (title.count("\n") + 1) * TEXT_LINE + 1.5

    def finish(self) -> Figure:
        """Fix the height, put everything in its place and return the figure."""
        # Boxes snap to whole pixels, so that a saved PNG holds the pictures as they were painted.
        pixel = self.dpi * MM
        size = np.rint(np.array([self.width, self.y]) * pixel)
        self.figure.set_size_inches(*(size + 1e-6) / self.dpi)
        for ax, box in self.boxes:
            left, bottom, width, height = np.rint(box * pixel) / np.tile(size, 2)
            ax.set_position((left, 1 - bottom, width, height))
        for x, y, text, style in self.texts:
            if text:
                self.figure.text(x / self.width, 1 - y / self.y, text, va="top", **style)
        return self.figure
