"""Triangle meshes as spaces."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurosir import formats
from neurosir.errors import InputError
from neurosir.spaces.atlas import as_atlas, describe
from neurosir.spaces.base import Space, State, as_included
from neurosir.spaces.graph import Graph
from neurosir.spaces.mesh import checked_coords, checked_mesh, mesh_graph, vertex_areas

NO_SIDE = "none"


class Surface(Space):
    """A triangle mesh, open or closed, with one element per vertex.

    Parameters
    ----------
    coords : (V, 3) array
        Positions in mm. Areas come from them, so give an anatomical surface, not an inflated or flat one.
    faces : (F, 3) integers
        Counted from 0. A vertex in no face has no area and is left out.
    hemi : "L" or "R", optional
    flat : (V, 2) array or path of a flat mesh, optional
        Unfolded coordinates, for figures.
    atlas : Atlas, (V,) integers or path, optional
    included : (V,) bool or path of a label file, optional
        False (0) at vertices to leave out, such as the medial wall.
    """

    area_unit = "mm²"
    coords: np.ndarray
    faces: np.ndarray
    flat: np.ndarray | None

    def __init__(
        self,
        coords: ArrayLike,
        faces: ArrayLike,
        *,
        hemi: str | None = None,
        flat: Any = None,
        atlas: Any = None,
        included: Any = None,
    ) -> None:
        coords, faces = checked_mesh(coords, faces, "The mesh")
        size = len(coords)
        included = as_included(included, (size,)) & (np.bincount(faces.ravel(), minlength=size) > 0)
        if not included.any():
            raise InputError("included keeps no vertex that belongs to a face.")
        self._set(
            coords=coords,
            faces=faces,
            hemi=None if hemi is None else checked_hemi(hemi),
            flat=None if flat is None else _flat_coords(flat, size),
            areas=vertex_areas(coords, faces),
            included=included,
            atlas=as_atlas(atlas, (size,)),
        )

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        hemi: str | None = None,
        flat: Any = None,
        atlas: Any = None,
        included: Any = None,
    ) -> Surface:
        """Read a mesh in any format that `neurosir.formats.read_mesh` knows.

        `hemi` defaults to the side that the file's name or header states; "none" takes maps of either side.
        The rest is as for `Surface`.
        """
        coords, faces = formats.read_mesh(path)
        coords, faces = checked_mesh(coords, faces, f"The mesh {path}")
        hemi = None if hemi == NO_SIDE else hemi or formats.stated_side(path)
        surface = cls(coords, faces, hemi=hemi, flat=flat, atlas=atlas, included=included)
        for extra in (flat, atlas, included):
            side = formats.stated_side(extra) if hemi and isinstance(extra, str | PathLike) else None
            if side not in (None, surface.hemi) and side != formats.stated_side(path):
                warnings.warn(
                    f"{extra} is of side {side}, but is used for side {surface.hemi}. That is right only if "
                    "the template's two sides share their vertices.",
                    stacklevel=2,
                )
        return surface

    def __repr__(self) -> str:
        return f"Surface({self.size} vertices" + (f", hemi={self.hemi!r})" if self.hemi else ")")

    def _build_graph(self) -> Graph:
        return mesh_graph(self.coords, self.faces, self.areas)

    def _geometry(self) -> State:
        flat = {} if self.flat is None else {"flat": self.flat}
        return {"coords": self.coords, "faces": self.faces, **flat}, {"hemi": self.hemi}


def checked_hemi(hemi: Any) -> str:
    """The letter L or R, from any usual way to write a side."""
    sides = {"l": "L", "lh": "L", "left": "L", "r": "R", "rh": "R", "right": "R"}
    if str(hemi).lower() not in sides:
        raise InputError(f"A side must be 'L' or 'R', got {hemi!r}.")
    return sides[str(hemi).lower()]


def _flat_coords(source: Any, size: int) -> np.ndarray:
    """(V, 2) coordinates from points in a plane: of three axes, the one that does not vary is dropped."""
    what = describe(source, "The flat map")
    points = checked_coords(
        formats.read_mesh(source)[0] if isinstance(source, str | PathLike) else source, what
    )
    if len(points) != size:
        raise InputError(f"{what} has {len(points)} vertices, but the mesh has {size}.")
    extent = np.ptp(points, axis=0)
    if not extent.min() < 0.1 * np.median(extent):
        spans = " × ".join(f"{span:.3g}" for span in extent)
        raise InputError(f"{what} is not a flat sheet: it spans {spans}. Is it the unfolded mesh?")
    return np.delete(points, extent.argmin(), axis=1)
