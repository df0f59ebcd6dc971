"""The look of every figure, applied without leaving a trace in matplotlib's settings."""

from collections.abc import Callable, Sequence
from functools import wraps
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neurosir.errors import InputError

MM = 1 / 25.4
DPI = 300
PAGE_WIDTH = 180.0
COLUMN_WIDTH = 88.0
INK = "#222222"
GUIDE = "#999999"
# Okabe and Ito's colours for colour-blind readers, without yellow, which is too pale for a line.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")

SETTINGS: dict[Any, Any] = {
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 7,
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",  # so that text is as wide at any resolution
    "axes.formatter.use_mathtext": False,
    "axes.titlesize": 8,
    "axes.labelsize": 7,
    "axes.linewidth": 0.5,
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "figure.labelsize": 7,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": 7, "major.size": 2, "major.width": 0.5, "major.pad": 2}.items()
    },
}


def styled[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function under the package's settings, and restore the caller's afterwards."""

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with rc_context(SETTINGS):
            return function(*args, **kwargs)

    return run


class PrintFigure(Figure):
    """A figure that keeps its text editable when saved, and shows in a notebook without pyplot."""

    @styled
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Save as `matplotlib.figure.Figure.savefig` does."""
        super().savefig(*args, **kwargs)

    @styled
    def draw(self, renderer: Any) -> None:
        """Draw in the font that the text was measured in; matplotlib picks it only now."""
        super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue(), {"width": round(self.get_figwidth() * 130)}


def new_figure(width: float, height: float, *, dpi: float = DPI, layout: Any = "constrained") -> Figure:
    """Make a white figure whose size is given in mm."""
    return PrintFigure(figsize=(width * MM, height * MM), dpi=dpi, layout=layout, facecolor="white")


def axes_or_new(ax: Axes | None, height: float = 66.0) -> Axes:
    """Return the caller's axes, or those of a new figure one column wide."""
    if ax is None:
        return new_figure(COLUMN_WIDTH, height).add_subplot()
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set_parse_math(False)
    return ax


def series_style(number: int) -> dict[str, Any]:
    """Give a line a colour and dashes of its own, so that it also reads in grey."""
    return {"color": PALETTE[number % len(PALETTE)], "linestyle": DASHES[number % len(DASHES)]}


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Put a legend over the axes, where it can hide no data."""
    longest = max(map(len, labels))
    columns = min(max(48 // (longest + 7), 1), len(labels))
    ax.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)


def number_text(value: float, position: float | None = None) -> str:
    """Write a tick's number in full, with a true minus sign."""
    return f"{value + 0.0:.4g}".replace("e-0", "e-").replace("e+0", "e").replace("-", "−")


def floats(values: Any, name: str, *, ndim: int | None = None) -> np.ndarray:
    """Copy the caller's numbers, checking how many axes they have."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if array.size == 0:
        raise InputError(f"{name} is empty")
    if ndim is not None and array.ndim != ndim:
        raise InputError(f"{name} must be {ndim}-dimensional, but has shape {array.shape}")
    return array


def require_columns(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Refuse a table that is empty or lacks a column."""
    missing = [column for column in columns if column not in table.columns]
    if missing:
        raise InputError(f"The table has no column {missing[0]!r}; it needs {', '.join(columns)}")
    if table.empty:
        raise InputError("The table has no rows to draw")
