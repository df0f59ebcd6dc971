"""Figures about predictions: checks against replicates, ROC curves and calibration."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.plotting.colorbar import wrapped
from neurosir.plotting.style import (
    DASHES,
    GUIDE,
    INK,
    MARKERS,
    PALETTE,
    axes_or_new,
    floats,
    legend_above,
    series_style,
    styled,
)

type Models = ArrayLike | Mapping[str, ArrayLike]
BAND = "#a9d1ec"


def _codes(values: Any, levels: Sequence[object], name: str) -> np.ndarray:
    """Turn level names, or positions in `levels`, into positions."""
    array = np.asarray(values)
    known = pd.Index(list(levels))
    if len(known) < 2 or not known.is_unique:
        raise InputError(f"levels must list at least two different levels in order, not {levels!r}")
    if array.dtype.kind in "iuf" and all(isinstance(level, str) for level in levels):
        known = pd.RangeIndex(len(levels))
    codes = known.astype(object).get_indexer(pd.Index(array.ravel(), dtype=object))
    if (codes < 0).any():
        raise InputError(f"{name} holds {array.ravel()[codes.argmin()]}, which is not one of {list(levels)}")
    return codes.reshape(array.shape)


def _finite(values: ArrayLike, name: str, ndim: int | None) -> np.ndarray:
    array = floats(values, name, ndim=ndim)
    if not np.isfinite(array).all():
        raise InputError(
            f"{name} has a missing or infinite value in row {np.argwhere(~np.isfinite(array))[0, 0]}"
        )
    return array


@styled
def plot_predictive_check(
    y: ArrayLike,
    replicates: ArrayLike,
    *,
    levels: Sequence[object] | None = None,
    outcome: str = "Outcome",
    ax: Axes | None = None,
) -> Axes:
    """Compare the observed outcomes with the central 95% of outcomes simulated from the model.

    Parameters
    ----------
    y : array of shape (n,)
    replicates : array of shape (draws, n)
    levels : sequence, optional
        For a categorical outcome, whose counts are drawn. Text levels may also be given by position.
        Without it the cumulative distributions are drawn.
    outcome : str
    ax : Axes, optional
    """
    if np.ndim(y) != 1 or np.shape(replicates)[1:] != np.shape(y):
        raise InputError(
            f"replicates must be (draws, n) for y of (n,), not {np.shape(replicates)} for {np.shape(y)}"
        )
    ax = axes_or_new(ax)
    if levels is None:
        observed, simulated = _finite(y, "y", 1), np.sort(_finite(replicates, "replicates", 2))
        ends = np.r_[np.quantile(simulated, [0.001, 0.999]), observed]
        grid = np.unique(
            np.r_[
                np.linspace(ends.min(), ends.max(), 200),
                np.quantile(observed, np.linspace(0, 1, 200), method="nearest"),
            ]
        )
        shares = np.array([np.searchsorted(row, grid, "right") for row in simulated]) / len(observed)
        low, high = np.quantile(shares, [0.025, 0.975], axis=0)
        band: Any = ax.fill_between(grid, low, high, step="post", color=BAND, lw=0)
        data = ax.ecdf(observed, color=INK)
        ax.set_ylabel("Share of people up to this value")
    else:
        places = np.arange(len(levels))
        counts = (_codes(replicates, levels, "replicates")[..., None] == places).sum(axis=1)
        band = ax.vlines(places, *np.quantile(counts, [0.025, 0.975], axis=0), color=BAND, lw=7)
        (data,) = ax.plot(places, np.bincount(_codes(y, levels, "y"), minlength=len(levels)), "o", color=INK)
        ax.set_xticks(places, [wrapped(str(level), 68 / len(levels)) for level in levels], parse_math=False)
        ax.set(xlim=(-0.5, len(levels) - 0.5), ylim=(0, 1.05 * ax.get_ylim()[1]), ylabel="People")
    ax.set_xlabel(wrapped(outcome, 70))
    legend_above(ax, [data, band], ["Observed", "Simulated, 95%"])
    return ax


def _splits(
    y: ArrayLike, models: Models, levels: Sequence[object]
) -> Iterator[tuple[str, dict[str, Any], np.ndarray, np.ndarray]]:
    """Yield a name, a style, the events and their chances, for each model and cut of the levels."""
    codes = _codes(y, levels, "y")
    named = models if isinstance(models, Mapping) else {"": models}
    if not named:
        raise InputError("There are no probabilities to draw")
    for i, (name, values) in enumerate(named.items()):
        what = f"The probabilities of {name or 'the model'}"
        table = _finite(values, what, None)
        table = np.column_stack([1 - table, table]) if table.ndim == 1 else table
        if table.shape != (*codes.shape, len(levels)):
            raise InputError(
                f"{what} have shape {np.shape(values)}, for {codes.size} people and {len(levels)} levels"
            )
        if table.min() < -1e-6 or not np.allclose(table.sum(axis=1), 1, atol=0.02):
            raise InputError(f"{what} must lie between 0 and 1 and sum to 1 over the levels")
        for cut in range(1, len(levels)):
            style, label = series_style(i), str(name)
            if len(levels) > 2:
                style["linestyle"] = DASHES[(cut - 1) % len(DASHES)]
                label = ", ".join(filter(None, [label, f"≥ {levels[cut]}"]))
            yield label, style, codes >= cut, table[:, cut:].sum(axis=1).clip(0, 1)


def _square(ax: Axes | None, curves: int) -> Axes:
    ax = axes_or_new(ax, 76 + 3.8 * curves)
    ax.plot([0, 1], [0, 1], color=GUIDE, lw=0.6)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    return ax


@styled
def plot_roc(
    y: ArrayLike, probabilities: Models, *, levels: Sequence[object], ax: Axes | None = None
) -> Axes:
    """Draw ROC curves with their AUC. An ordinal outcome gets one for each cut between levels.

    Parameters
    ----------
    y : array of shape (n,)
    probabilities : array, or mapping of a model's name to an array
        Of shape (n, levels) with columns in the order of `levels`, which is not the sorted order of
        ``predict_proba``; or (n,), the probability of the later of two levels.
    levels : sequence
    ax : Axes, optional
    """
    from sklearn.metrics import auc, roc_curve

    splits = list(_splits(y, probabilities, levels))
    if any(events.all() or not events.any() for _, _, events, _ in splits):
        raise InputError(f"An ROC curve needs people at both {levels[0]} and {levels[-1]}")
    ax = _square(ax, len(splits))
    handles, labels = [], []
    for name, style, events, chance in splits:
        false, true, _ = roc_curve(events, chance)
        handles += ax.plot(false, true, **style)
        area = f"AUC {auc(false, true):.2f}"
        labels.append(wrapped(f"{name} ({area})" if name else area, 66))
    target = f" for {levels[1]}" if len(levels) == 2 else ""
    ax.set(xlabel="1 − specificity", ylabel=f"Sensitivity{target}")
    legend_above(ax, handles, labels)
    return ax


@styled
def plot_calibration(
    y: ArrayLike, probabilities: Models, *, levels: Sequence[object], bins: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw observed shares, with Wilson's 95% intervals, against predicted probabilities.

    People fall into `bins` groups of about equal size. The other arguments are those of `plot_roc`.
    """
    from scipy.stats import binomtest

    if bins < 1:
        raise InputError(f"bins must be at least 1, not {bins}")
    splits = list(_splits(y, probabilities, levels))
    ax = _square(ax, len(splits))
    handles = []
    for i, (_, style, events, chance) in enumerate(splits):
        edges = np.quantile(chance, np.linspace(0, 1, bins + 1)[1:-1])
        groups = pd.DataFrame({"event": events, "chance": chance}).groupby(np.searchsorted(edges, chance))
        means = groups.mean()
        limits = [binomtest(int(g.sum()), len(g)).proportion_ci(method="wilson") for _, g in groups["event"]]
        ax.vlines(means["chance"], *np.transpose(limits), color=style["color"], lw=0.5, alpha=0.6)
        handles += ax.plot(means["chance"], means["event"], marker=MARKERS[i % len(MARKERS)], **style)
    target = f" of {levels[1]}" if len(levels) == 2 else ""
    ax.set(xlabel=f"Predicted probability{target}", ylabel=f"Observed share{target}")
    if splits[0][0]:
        legend_above(ax, handles, [wrapped(name, 66) for name, *_ in splits])
    return ax


@styled
def plot_predictions(
    y: ArrayLike, predicted: Models, *, outcome: str = "outcome", ax: Axes | None = None
) -> Axes:
    """Draw observed against predicted values, with the line of equality and R².

    Parameters
    ----------
    y : array of shape (n,)
    predicted : array of shape (n,), or a mapping of a model's name to one
    outcome : str
    ax : Axes, optional
    """
    from sklearn.metrics import r2_score

    observed = _finite(y, "y", 1)
    models = predicted if isinstance(predicted, Mapping) else {"": predicted}
    if not models:
        raise InputError("There are no predictions to draw")
    ax = axes_or_new(ax, 76 + 3.8 * len(models))
    handles, labels = [], []
    for i, (name, values) in enumerate(models.items()):
        guess = _finite(values, f"The prediction of {name or 'the model'}", 1)
        if len(guess) != len(observed):
            raise InputError(f"{name or 'The model'} has {len(guess)} predictions for {len(observed)} people")
        style: dict[str, Any] = {
            "color": PALETTE[i % len(PALETTE)],
            "marker": MARKERS[i % len(MARKERS)],
            "zorder": 3 - i / 99,
        }
        handles += ax.plot(
            guess, observed, ls="", ms=3, mew=0, alpha=0.7, rasterized=len(guess) > 2000, **style
        )
        score = f"R² {r2_score(observed, guess):.2f}".replace("-", "−")
        labels.append(wrapped(f"{name} ({score})" if name else score, 66))
    span = [*ax.get_xlim(), *ax.get_ylim()]
    limits = (min(span), max(span))
    ax.plot(limits, limits, color=GUIDE, lw=0.6)
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.set(xlabel=wrapped(f"Predicted {outcome}", 66), ylabel=wrapped(f"Observed {outcome}", 66))
    legend_above(ax, handles, labels)
    return ax
