"""Effects with their credible intervals, for covariates and for atlas regions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from neurosir.errors import InputError
from neurosir.plotting.colorbar import wrapped
from neurosir.plotting.layers import effect_ends
from neurosir.plotting.style import (
    GUIDE,
    INK,
    MARKERS,
    PALETTE,
    axes_or_new,
    floats,
    legend_above,
    number_text,
    require_columns,
    styled,
)


def _intervals(ax: Axes, table: pd.DataFrame, rows: np.ndarray, series: int, filled: np.ndarray) -> Line2D:
    """Draw points and intervals, and return a handle for the legend."""
    mean, low, high = (floats(table[column], column) for column in ("mean", "low", "high"))
    if (low > high).any():
        raise InputError(f"low is above high in row {table.index[np.argmax(low > high)]!r} of the table")
    colour, marker = PALETTE[series % len(PALETTE)], MARKERS[series % len(MARKERS)]
    ax.hlines(rows, low, high, color=colour)
    faces = [colour if full else "white" for full in filled]
    ax.scatter(mean, rows, 14, marker=marker, facecolors=faces, edgecolors=colour, linewidths=0.8, zorder=3)
    return Line2D([], [], color=colour, marker=marker)


def _frame(ax: Axes, names: list[str], label: str, ends: tuple[str, str] | None) -> None:
    ax.axvline(0, color=GUIDE, lw=0.6, zorder=0)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_major_formatter(number_text)
    direction = "" if ends is None else "\n" + wrapped(f"negative: {ends[0]}; positive: {ends[1]}", 66)
    ax.set_xlabel(wrapped(label, 66) + direction)


def _part_name(part: str) -> str:
    """Write "hemi-L_thickness" as "Left thickness"."""
    side, _, measure = part.partition("_")
    word = {"hemi-L": "Left", "hemi-R": "Right"}.get(side)
    return f"{word} {measure}".strip() if word else part


def _row_height(names: list[str], least: float) -> float:
    return max(least, 2 + 3 * max(name.count("\n") + 1 for name in names))


@styled
def plot_covariates(
    table: pd.DataFrame,
    *,
    label: str = "Effect",
    levels: Sequence[object] | None = None,
    outcome: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each covariate's effect and interval. A point is filled if its interval excludes 0.

    Parameters
    ----------
    table : DataFrame
        Columns name, mean, low and high, drawn from the top down.
    label : str
        The quantity and its units.
    levels, outcome
        What a positive value points to, as in `effect_layer`.
    ax : Axes, optional
    """
    require_columns(table, ["name", "mean", "low", "high"])
    names = [wrapped(str(name), 30) for name in table["name"]]
    ax = axes_or_new(ax, 18 + len(names) * _row_height(names, 5))
    sure = (floats(table["low"], "low") > 0) | (floats(table["high"], "high") < 0)
    _intervals(ax, table, np.arange(len(table)), 0, sure)
    _frame(ax, names, label, effect_ends(levels, outcome))
    return ax


@styled
def plot_subfields(
    table: pd.DataFrame,
    *,
    label: str = "Summed effect",
    levels: Sequence[object] | None = None,
    outcome: str | None = None,
    threshold: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Draw each atlas region's effect and interval, with its PIP beside it.

    Parameters
    ----------
    table : DataFrame
        Columns part (such as "hemi-L"), label (the region's name), mean, low, high and pip.
    label, levels, outcome, ax
        As in `plot_covariates`.
    threshold : float
        A point is filled if its PIP reaches this.
    """
    require_columns(table, ["part", "label", "mean", "low", "high", "pip"])
    if (repeated := table.duplicated(["part", "label"])).any():
        part, region = table.loc[repeated.to_numpy(), ["part", "label"]].iloc[0]
        raise InputError(f"The table has two rows for part {part!r} and label {region!r}")
    row, regions = pd.factorize(table["label"], use_na_sentinel=False)
    series, parts = pd.factorize(table["part"].astype(object).fillna(""))
    names = [wrapped(str(name), 28) for name in regions]
    height = 24 + 2 * len(parts) + len(names) * _row_height(names, 3.2 * len(parts) + 1.5)
    ax = axes_or_new(ax, height)
    rows = row + (series - (len(parts) - 1) / 2) * 0.8 / len(parts)
    pip = floats(table["pip"], "pip")
    handles = [
        _intervals(ax, table[series == i], rows[series == i], i, pip[series == i] >= threshold)
        for i in range(len(parts))
    ]
    for place, value in zip(rows, pip, strict=True):
        # Rounded down, so that a PIP short of the threshold is never printed as reaching it.
        text = f"{np.floor(value * 100 + 1e-6) / 100:.2f}" if np.isfinite(value) else ""
        weight = "bold" if value >= threshold else "normal"
        ax.text(1.03, place, text, transform=ax.get_yaxis_transform(), va="center", weight=weight, color=INK)
    ax.text(1.03, 1, "PIP", transform=ax.transAxes, va="bottom")
    _frame(ax, names, label, effect_ends(levels, outcome))
    if len(parts) > 1:
        legend_above(ax, handles, [_part_name(str(part)) for part in parts])
    return ax
