"""Choose the views that suit a space."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neurosir.errors import InputError
from neurosir.plotting.layers import Layer
from neurosir.plotting.panels import Panel
from neurosir.plotting.slices import PER_LINE, grid_panels, network_panel, volume_panels
from neurosir.plotting.surfaces import SIDES, surface_lines
from neurosir.spaces import Grid, Part, Space, Surface, Volume

type Line = list[tuple[Part, Panel]]
type Measures = dict[str | None, list[Part]]


def checked_layers(space: Space, layers: Layer | Sequence[Layer]) -> list[Layer]:
    """Return the layers as a list, refusing any that does not fit the space."""
    listed = [layers] if isinstance(layers, Layer) else list(layers)
    if not listed or not all(isinstance(layer, Layer) for layer in listed):
        raise InputError("Give one or more layers, made by effect_layer, pip_layer or their kin")
    for layer in listed:
        if layer.values.size != space.size:
            name = layer.title or layer.label
            raise InputError(f"{name!r} has {layer.values.size} values, but the space has {space.size}")
    return listed


def measures_of(space: Space) -> Measures:
    """Group a space's parts by measure."""
    measures: Measures = {}
    for part in space.parts:
        measures.setdefault(part.measure, []).append(part)
    return measures


def shown_elements(space: Space, parts: Sequence[Part]) -> np.ndarray:
    """Return (p,) bool: the elements of these parts that the space includes."""
    shown = np.zeros(space.size, bool)
    for part in parts:
        shown[part.slice] = space.included[part.slice]
    return shown


def _focus(layers: Sequence[Layer], part: Part) -> np.ndarray:
    """Mark where to cut: the findings, or else the highest PIPs, or else the first layer's largest values."""
    flagged = np.any([layer.flagged[part.slice] for layer in layers], axis=0) & part.space.included
    if flagged.any():
        return flagged
    evidence = next((layer.pip - 0.5 for layer in layers if layer.pip is not None), np.abs(layers[0].values))
    strength = np.nan_to_num(evidence[part.slice], posinf=0) * part.space.included
    return strength > max(0.8 * strength.max(), 0)


def _flat_panels(part: Part, layers: Sequence[Layer], views: Any, background: Any) -> list[Panel]:
    space = part.space
    if isinstance(space, Volume):
        panels = volume_panels(space, _focus(layers, part), views, background)
    elif views and not (isinstance(space, Grid) and len(space.shape) == 3):
        raise InputError(f"{space!r} has only one view, so none can be chosen")
    elif isinstance(space, Grid):
        panels = grid_panels(space, _focus(layers, part), views)
    else:
        panels = [network_panel(space)]
    side = SIDES.get(part.hemi or "")
    return [replace(panel, title=", ".join(filter(None, [side, panel.title]))) for panel in panels]


def arrange(
    measures: Measures,
    layers: Sequence[Layer],
    views: Sequence[Any] | None,
    axes: str | None,
    background: Any,
) -> dict[str | None, list[Line]]:
    """Return each measure's lines of panels. Measures on the same meshes share their panels."""
    views = [views] if isinstance(views, str) else (None if views is None else list(views) or None)
    plans = {}
    meshes: dict[tuple[int, ...], list[list[tuple[int, Panel]]]] = {}
    for measure, parts in measures.items():
        surfaces = [part.space for part in parts if isinstance(part.space, Surface)]
        if len(surfaces) == len(parts):
            key = tuple(map(id, surfaces))
            if key not in meshes:
                meshes[key] = surface_lines(surfaces, [part.hemi for part in parts], views, axes)
            plans[measure] = [[(parts[i], panel) for i, panel in line] for line in meshes[key]]
        else:
            lines = [[(part, p) for p in _flat_panels(part, layers, views, background)] for part in parts]
            if max(map(len, lines)) == 1:
                lines = [[line[0] for line in lines]]
            plans[measure] = [line[i : i + PER_LINE] for line in lines for i in range(0, len(line), PER_LINE)]
    return plans
