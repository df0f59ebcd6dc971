"""Figures about the sampler and the prior."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.plotting.colorbar import wrapped
from neurosir.plotting.layers import WIDTH
from neurosir.plotting.style import (
    GUIDE,
    MARKERS,
    PAGE_WIDTH,
    PALETTE,
    axes_or_new,
    floats,
    legend_above,
    new_figure,
    number_text,
    series_style,
    styled,
)

MOST_TRACES = 40


@styled
def plot_traces(traces: Mapping[str, ArrayLike]) -> Figure:
    """Draw each quantity's chains, with their histograms beside them.

    Parameters
    ----------
    traces : mapping of name to array of shape (chains, draws)
        At most 40 quantities.
    """
    if not 0 < len(traces) <= MOST_TRACES:
        raise InputError(f"Give 1 to {MOST_TRACES} traces, not {len(traces)}")
    arrays = {name: floats(draws, f"The trace of {name}", ndim=2) for name, draws in traces.items()}
    columns = 1 if len(arrays) < 3 else 2
    rows = -(-len(arrays) // columns)
    figure = new_figure(PAGE_WIDTH, 14 + 25 * rows)
    grid = figure.add_gridspec(rows, 2 * columns, width_ratios=[6, 1] * columns)
    handles = {}
    for i, (name, draws) in enumerate(arrays.items()):
        ax = figure.add_subplot(grid[2 * i])
        side = figure.add_subplot(grid[2 * i + 1], sharey=ax)
        bins = _bins(draws[np.isfinite(draws)])
        for chain, values in enumerate(draws):
            colour = PALETTE[chain % len(PALETTE)]
            (handles[chain],) = ax.plot(values, color=colour, lw=0.4, alpha=0.75, rasterized=True)
            side.stairs(np.histogram(values, bins)[0], bins, orientation="horizontal", color=colour, lw=0.6)
        ax.set_title(wrapped(str(name), 110 / columns), loc="left")
        ax.margins(x=0)
        side.set_axis_off()
        ax.yaxis.set_major_locator(MaxNLocator(3))
        if i >= len(arrays) - columns:
            ax.set_xlabel("Draw")
    labels = [f"Chain {chain + 1}" for chain in handles]
    legend = figure.legend(
        list(handles.values()), labels, loc="outside upper right", ncols=min(len(labels), 8)
    )
    for line in legend.get_lines():
        line.set(linewidth=1.2, alpha=1)
    return figure


def _bins(values: np.ndarray, most: int = 30) -> np.ndarray:
    """Bin edges that never split whole numbers unevenly."""
    if values.size and not (values % 1).any():
        step = np.ceil((np.ptp(values) + 1) / most)
        return np.arange(values.min() - 0.5, values.max() + step, step)
    return np.histogram_bin_edges(values, most)


@styled
def plot_similarity(
    similarity: ArrayLike, *, labels: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how often each pair of units shares a region.

    Parameters
    ----------
    similarity : array of shape (U, U)
        Probabilities.
    labels : array of shape (U,), optional
        A partition by which to order the units. By default they are ordered by average linkage.
    ax : Axes, optional
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    matrix = floats(similarity, "similarity", ndim=2)
    size = len(matrix)
    if matrix.shape != (size, size) or not ((matrix > -1e-6) & (matrix < 1 + 1e-6)).all():
        raise InputError(f"similarity must be a square matrix of probabilities; its shape is {matrix.shape}")
    if labels is not None:
        order = np.argsort(floats(labels, "labels", ndim=1), kind="stable")
        if len(order) != size:
            raise InputError(f"There are {len(order)} labels for {size} units")
    elif size > 2:
        order = leaves_list(linkage(squareform((1 - matrix).clip(0), checks=False), "average"))
    else:
        order = np.arange(size)
    ax = axes_or_new(ax, 72)
    image = ax.imshow(matrix[np.ix_(order, order)], cmap=WIDTH, vmin=0, vmax=1, origin="upper")
    ax.figure.colorbar(image, ax=ax, shrink=0.7, label="Probability of sharing a region")
    ax.spines[:].set_visible(True)
    ax.set(xlabel="Units, reordered", ylabel="Units, reordered")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    return ax


@styled
def plot_consensus(
    depths: ArrayLike,
    differences: Mapping[int, ArrayLike],
    *,
    tolerance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how a consensus of short chains settles as they get longer and more numerous.

    Parameters
    ----------
    depths : array of shape (D,)
        Sweeps per chain.
    differences : mapping of width (number of chains) to array of shape (D,)
        The mean absolute difference between successive consensus matrices. NaN is left blank.
    tolerance : float, optional
        The stopping level, drawn as a line.
    ax : Axes, optional
    """
    sweeps = floats(depths, "depths", ndim=1)
    if not differences:
        raise InputError("differences is empty")
    ax = axes_or_new(ax)
    handles = []
    for i, (width, values) in enumerate(differences.items()):
        line = floats(values, f"The differences at width {width}", ndim=1)
        if len(line) != len(sweeps):
            raise InputError(f"Width {width} has {len(line)} differences for {len(sweeps)} depths")
        handles += ax.plot(sweeps, line, marker=MARKERS[i % len(MARKERS)], ms=2.5, **series_style(i))
    labels = [f"{width} chain{'s' * (width != 1)}" for width in differences]
    if tolerance is not None:
        handles.append(ax.axhline(tolerance, color=GUIDE, lw=0.6))
        labels.append("Tolerance")
    ax.set(xlabel="Depth (sweeps per chain)", ylabel="Mean absolute difference", ylim=(0, None))
    legend_above(ax, handles, labels)
    return ax


@styled
def plot_prior_clusters(sizes: Mapping[str, Sequence[ArrayLike]], *, unit: str = "units") -> Figure:
    """Draw the number of clusters, and their sizes, that priors expect.

    Parameters
    ----------
    sizes : mapping of a prior's name to its draws
        Each draw is the 1-D array of its clusters' sizes, such as ``np.bincount(labels)``. Zeros are skipped.
    unit : str
        What a size counts, such as "mm²".
    """
    if not sizes or not all(len(draws) for draws in sizes.values()):
        raise InputError("Give at least one prior, and at least one draw of each")
    figure = new_figure(PAGE_WIDTH, 62 + 4 * (len(sizes) // 3))
    number, size = figure.subplots(1, 2)
    handles = []
    for i, (name, draws) in enumerate(sizes.items()):
        clusters = [floats(draw, f"A draw of {name}", ndim=1) for draw in draws]
        counts = np.array([(draw > 0).sum() for draw in clusters])
        bins = _bins(counts)
        number.stairs(np.histogram(counts, bins, density=True)[0], bins, lw=1, **series_style(i))
        pooled = np.concatenate(clusters)
        handles.append(size.ecdf(pooled[pooled > 0], rasterized=len(pooled) > 5000, **series_style(i)))
    number.set(xlabel="Number of clusters", ylabel="Prior probability")
    number.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    size.set(xlabel=f"Cluster size ({unit})", ylabel="Share of clusters up to this size", xscale="log")
    low, high = size.get_xlim()
    size.xaxis.set_major_formatter(number_text)
    size.xaxis.set_minor_formatter(number_text if high < 10 * low else "")
    labels = [wrapped(str(name), 42) for name in sizes]
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(sizes), 3))
    return figure
