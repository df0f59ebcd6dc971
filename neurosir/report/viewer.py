"""The meshes and colours of the surface that the reader can turn, as JSON for templates/viewer.js."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from ..plotting.arrange import measures_of, shown_elements
from ..plotting.layers import Layer
from ..plotting.orientation import RAW_AXES, to_ras
from ..plotting.raster import vertex_normals
from ..plotting.style import number_text
from ..plotting.surfaces import SIDES, MeshViews
from ..spaces import Part, Space, Surface

LARGEST = np.iinfo(np.int16).max


def _packed(values: np.ndarray, dtype: str) -> str:
    return base64.b64encode(np.ascontiguousarray(values, dtype).tobytes()).decode()


def viewer_data(space: Space, layers: Mapping[str, Layer], axes: str | None) -> dict[str, Any] | None:
    """What the viewer draws, with a button for each of `layers`; None if the space is no surface."""
    measures = measures_of(space)
    sides = next(iter(measures.values()))
    surfaces = [part.space for part in sides if isinstance(part.space, Surface)]
    if not surfaces:
        return None
    frame = to_ras(surfaces, [part.hemi for part in sides], axes)
    meshes = [MeshViews(surface, part.hemi, frame) for surface, part in zip(surfaces, sides, strict=True)]
    centred = [mesh.world - (mesh.world.min(axis=0) + mesh.world.max(axis=0)) / 2 for mesh in meshes]
    radius = max(np.linalg.norm(points, axis=1).max() for points in centred)
    return {
        "axes": [letter if frame is not None else RAW_AXES[letter] for letter in "RAS"],
        "meshes": [_mesh(mesh, points / radius) for mesh, points in zip(meshes, centred, strict=True)],
        "maps": [
            _map(name, measure, layer.restricted(shown_elements(space, parts), measure), parts)
            for measure, parts in measures.items()
            for name, layer in layers.items()
        ],
    }


def _mesh(mesh: MeshViews, points: np.ndarray) -> dict[str, Any]:
    """One side, with `points` (V, 3) inside the unit ball."""
    surface, wide = mesh.surface, len(points) > 2**16
    return {
        "name": SIDES.get(mesh.hemi or "", ""),
        "points": _packed(np.rint(points * LARGEST), "<i2"),
        "normals": _packed(np.rint(vertex_normals(mesh.world, surface.faces) * 127), "i1"),
        "faces": _packed(surface.faces, "<u4" if wide else "<u2"),
        "wide": wide,
        "labels": None if surface.atlas is None else _packed(surface.atlas.labels, "<i4"),
        "names": {} if surface.atlas is None else surface.atlas.names,
    }


def _map(name: str, measure: str | None, layer: Layer, parts: list[Part]) -> dict[str, Any]:
    assert layer.colormap is not None and layer.limits is not None
    # The fourth byte of each colour says whether the vertex reaches the threshold.
    colours = np.column_stack([np.rint(layer.colours() * 255), layer.flagged])
    ends = [number_text(float(f"{limit:.2g}")) for limit in layer.limits]
    return {
        "name": ": ".join(filter(None, [measure, name])),
        "label": layer.label + (f" ({layer.units})" if layer.units else ""),
        "ends": [" ".join(pair).strip() for pair in zip(ends, layer.ends or ("", ""), strict=True)],
        "ramp": [to_hex(colour) for colour in layer.colormap(np.linspace(0, 1, 31))],
        "colours": [_packed(colours[part.slice], "u1") for part in parts],
        "values": [_packed(layer.values[part.slice], "<f4") for part in parts],
    }
