"""One view of one layer on the caller's axes."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neurosir.errors import InputError
from neurosir.plotting.arrange import arrange, checked_layers, measures_of, shown_elements
from neurosir.plotting.colorbar import draw_colorbar
from neurosir.plotting.findings import point_out
from neurosir.plotting.layers import Layer
from neurosir.plotting.paint import Painter
from neurosir.plotting.style import DPI, MM, axes_or_new, styled
from neurosir.spaces import Space


@styled
def plot_view(
    space: Space,
    layer: Layer,
    view: Any = None,
    *,
    part: str | None = None,
    ax: Axes | None = None,
    axes: str | None = None,
    background: Any = None,
    colorbar: bool = True,
) -> Axes:
    """Draw one view of one layer, for figures that you compose yourself.

    Parameters
    ----------
    space : Space
    layer : Layer
        One value per element of the whole space. All sides of a measure share its colour scale.
    view : optional
        One of the `views` of `plot_maps`; by default the first that it would draw.
    part : str, optional
        Which part of a joined space, such as "hemi-L".
    ax : Axes, optional
    axes, background
        As in `plot_maps`.
    colorbar : bool

    Returns
    -------
    Axes
    """
    (layer,) = checked_layers(space, layer)
    parts = {candidate.name: candidate for candidate in space.parts}
    if part not in parts and (part is not None or len(parts) > 1):
        raise InputError(f"part must be one of {list(parts)}, not {part!r}")
    chosen = space.parts[0] if part is None else parts[part]
    siblings = measures_of(space)[chosen.measure]
    plan = arrange({chosen.measure: siblings}, [layer], None if view is None else [view], axes, background)
    panel = next(panel for line in plan[chosen.measure] for owner, panel in line if owner.name == chosen.name)
    ax = axes_or_new(ax, 80)
    room = np.array(ax.get_window_extent().size) / ax.figure.dpi / MM
    painter = Painter(panel, float((room / panel.size).min()), DPI * MM)
    layer = layer.restricted(shown_elements(space, siblings), chosen.measure)
    (pointers,), _ = point_out(chosen.space, layer.flagged[chosen.slice], [painter.picture], painter.least)
    painter.paint(ax, layer, layer.colours(), chosen.slice, replace(pointers, buried=pointers.buried[:0]))
    painter.write_heading(ax, 1, raised="top" in panel.marks, named=True)
    painter.write_names(ax)
    if colorbar:
        box = (1 + 7 / painter.width, 0.2, 3 / painter.width, 0.6)
        draw_colorbar(ax.inset_axes(box), layer, max(painter.height, 30))
    return ax
