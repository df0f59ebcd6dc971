"""Figures of one layer. Options go to the layer's constructor or to `plot_maps`, whichever takes them."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from neurosir.plotting import layers
from neurosir.plotting.maps import plot_maps
from neurosir.spaces import Space


def _plot(space: Space, make: Callable[..., layers.Layer], *maps: Any, **options: Any) -> Figure:
    page = {
        key: options.pop(key) for key in ("views", "axes", "background", "width", "dpi") if key in options
    }
    return plot_maps(space, make(*maps, **options), **page)


def plot_effect(space: Space, effect: ArrayLike, pip: ArrayLike | None = None, **options: Any) -> Figure:
    """Draw a (p,) effect map. See `effect_layer`."""
    return _plot(space, layers.effect_layer, effect, pip, **options)


def plot_pip(space: Space, pip: ArrayLike, **options: Any) -> Figure:
    """Draw a (p,) PIP map. See `pip_layer`."""
    return _plot(space, layers.pip_layer, pip, **options)


def plot_signed(space: Space, signed: ArrayLike, **options: Any) -> Figure:
    """Draw a (p,) map of signed inclusion. See `signed_layer`."""
    return _plot(space, layers.signed_layer, signed, **options)


def plot_uncertainty(space: Space, width: ArrayLike, /, **options: Any) -> Figure:
    """Draw a (p,) map of interval widths. See `uncertainty_layer`."""
    return _plot(space, layers.uncertainty_layer, width, **options)


def plot_partition(space: Space, labels: ArrayLike, **options: Any) -> Figure:
    """Draw (p,) region labels. See `partition_layer`."""
    return _plot(space, layers.partition_layer, labels, **options)


def plot_association(space: Space, t: ArrayLike, **options: Any) -> Figure:
    """Draw a (p,) map of t statistics. See `association_layer`."""
    return _plot(space, layers.association_layer, t, **options)


def plot_values(space: Space, values: ArrayLike, **options: Any) -> Figure:
    """Draw any (p,) map. See `plain_layer`."""
    return _plot(space, layers.plain_layer, values, **options)
