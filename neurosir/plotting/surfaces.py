"""The views of a mesh: folded and unfolded sheets, closed structures and the cortex."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from neurosir.errors import InputError
from neurosir.plotting import orientation
from neurosir.plotting.panels import Panel
from neurosir.plotting.raster import mesh_picture, vertex_normals
from neurosir.spaces import Surface

SIDES = {"L": "Left", "R": "Right"}
CORTEX_LENGTH = 110.0  # mm; no deep structure is as long
MOST_NAMES = 10


class MeshViews:
    """The panels that one surface can be drawn as.

    Parameters
    ----------
    surface : Surface
    hemi : "L", "R" or None
    frame : ndarray of shape (3, 3) or None
        Turns its coordinates into RAS. With None, no anatomical direction is named.
    """

    def __init__(self, surface: Surface, hemi: str | None, frame: np.ndarray | None) -> None:
        self.surface = surface
        self.hemi = hemi
        self.known = frame is not None
        self.world = surface.coords if frame is None else surface.coords @ frame
        self.labels = None if surface.atlas is None else np.asarray(surface.atlas.labels)

    @cached_property
    def kind(self) -> str:
        """One of "flat", "cortex", "sheet" and "closed"."""
        if orientation.is_planar(self.world):
            return "flat"
        if self.hemi and np.ptp(self.world[:, 1]) > CORTEX_LENGTH:
            return "cortex"
        if self.surface.flat is not None:
            return "sheet"
        faces = self.surface.faces.astype(np.int64)
        ends = np.roll(faces, 1, axis=1)
        edges = np.minimum(faces, ends) * len(self.world) + np.maximum(faces, ends)
        rim = (np.unique(edges, return_counts=True)[1] == 1).sum()
        # A sheet's rim has about 4√V edges; a closed mesh with a pinhole has a handful.
        return "sheet" if rim > np.sqrt(len(self.world)) else "closed"

    @cached_property
    def coords(self) -> np.ndarray:
        """(V, 3) coordinates as the cameras see them."""
        if self.kind != "sheet":
            return self.world
        return self.world @ orientation.levelling(self.world, self.known)

    @cached_property
    def normals(self) -> np.ndarray:
        """(V, 3) normals of `coords`."""
        return vertex_normals(self.coords, self.surface.faces)

    def usual(self) -> list[str]:
        """Name the views to draw by default, from the figure's outer edge inwards."""
        if self.kind == "flat":
            return ["unfolded"]
        if self.kind == "sheet" and self.surface.flat is not None:
            return ["folded", "unfolded"]
        sides = ["lateral", "medial"] if self.known and self.hemi else ["left", "right"]
        if self.kind == "sheet":
            x, y, z = np.abs(orientation.principal_axes(self.coords)[1][2])
            upright = sides if x > y else ["anterior", "posterior"]
            return ["inferior", "superior"] if z > 0.3 else upright
        return sides if self.kind == "cortex" else [*sides, "superior", "inferior", "anterior", "posterior"]

    def panel(self, view: str) -> Panel:
        """Make the panel of a named view."""
        cameras = {} if self.kind == "flat" else {name: name for name in orientation.CAMERAS}
        if self.kind == "sheet":
            cameras["folded"] = "superior"
        if cameras and self.known and self.hemi:
            outer, inner = ("left", "right") if self.hemi == "L" else ("right", "left")
            cameras |= {"lateral": outer, "medial": inner}
        unfolds = self.kind == "flat" or self.surface.flat is not None
        if view == "unfolded" and unfolds:
            return self._unfolded()
        if view not in cameras:
            allowed = ", ".join([*cameras, *["unfolded"] * unfolds])
            hint = "" if self.known else ". Its directions are unknown: give axes='RAS' if they are that"
            raise InputError(f"This surface has no view {view!r}, only {allowed}{hint}")
        return self._folded(view, cameras[view])

    def _title(self, view: str) -> str:
        side = SIDES.get(self.hemi or "")
        return f"{side} {view}" if side else view.capitalize()

    def _folded(self, view: str, camera: str) -> Panel:
        rotation = orientation.camera(camera)
        points = self.coords @ rotation.T
        marks = orientation.edge_marks(rotation)
        if not self.known and self.kind == "sheet":
            marks, view = {}, {"superior": "side 1", "inferior": "side 2"}.get(view, "folded")
        elif not self.known:
            marks = {edge: orientation.RAW_AXES[marks[edge]] for edge in ("top", "right")}
            view = f"from {orientation.RAW_AXES[orientation.CAMERAS[camera][0]]}"
        elif view in ("left", "right"):
            view = f"from the {view}"
        render = partial(mesh_picture, points, self.surface.faces, self.normals @ rotation.T, self.labels)
        width, height, _ = np.ptp(points, axis=0)
        return Panel(self._title(view), (width, height), render, marks)

    def _unfolded(self) -> Panel:
        folded = None if self.kind == "flat" else self.coords
        flat, follows = orientation.upright_flat(self.surface, self.hemi, folded)
        size = np.ptp(flat, axis=0)
        if not size.all():
            raise InputError("The surface's flat coordinates lie on one line")
        if folded is not None:
            size *= np.ptp(folded[:, 1]) / size[1]
        points = np.column_stack([flat, np.zeros(len(flat))])
        render = partial(mesh_picture, points, self.surface.faces, None, self.labels)
        marks = {"top": "A", "bottom": "P"} if follows and self.known else {}
        names = {}
        if self.surface.atlas is not None:
            present = set(np.unique(self.surface.atlas.labels).tolist())
            names = {label: name for label, name in self.surface.atlas.names.items() if label in present}
        names = names if len(names) <= MOST_NAMES else {}
        return Panel(self._title("unfolded"), (size[0], size[1]), render, marks, names)


def surface_lines(
    surfaces: Sequence[Surface], hemis: Sequence[str | None], views: Sequence[str] | None, axes: str | None
) -> list[list[tuple[int, Panel]]]:
    """Arrange the views of one or two surfaces in lines of (surface number, panel).

    Two sides with few views share a line, in mirror order; with more, each side has its own.
    """
    frame = orientation.to_ras(surfaces, hemis, axes)
    meshes = [MeshViews(surface, hemi, frame) for surface, hemi in zip(surfaces, hemis, strict=True)]
    lines = [[(i, mesh.panel(view)) for view in views or mesh.usual()] for i, mesh in enumerate(meshes)]
    if len(lines) == 2 and len(lines[0]) <= 3:
        return [lines[0] + lines[1][::-1]]
    return lines
