"""The voxels inside a mask as a space."""

from __future__ import annotations

from functools import cached_property
from itertools import product
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neurosir import formats
from neurosir.errors import InputError
from neurosir.formats import nifti
from neurosir.spaces.atlas import Atlas, as_atlas, describe, whole_labels
from neurosir.spaces.base import Space, State, as_included
from neurosir.spaces.graph import Graph

if TYPE_CHECKING:
    from nibabel import Nifti1Image


class Volume(Space):
    """The voxels of a mask, in C order.

    Voxels that share a face are neighbours. So are those that touch only at an edge or corner with no
    mask voxel between them, which keeps a shell that is one voxel thick in one piece.

    Parameters
    ----------
    mask_img : path or nibabel image
        Three-dimensional, 0 outside and one other value inside.
    atlas : path, nibabel image, array or Atlas, optional
        Whole numbers on the mask's grid, or one per mask voxel.

    Attributes
    ----------
    mask : (i, j, k) bool array
    affine : (4, 4) array
        From voxel indices to mm.
    standard_space : "mni", "talairach", "template" or None
        As the mask's NIfTI header names it.
    """

    area_unit = "mm³"
    mask: np.ndarray
    affine: np.ndarray
    standard_space: str | None

    def __init__(self, mask_img: Any, *, atlas: Any = None) -> None:
        what = describe(mask_img, "The mask")
        values, affine = _read_volume(mask_img, what)
        is_path = isinstance(mask_img, str | PathLike)
        named = formats.read_structure(mask_img) if is_path else nifti.standard_space(mask_img.header)
        self._place(_binary(values, what), affine, atlas, named)

    def _place(self, mask: np.ndarray, affine: np.ndarray, atlas: Any, standard_space: str | None) -> None:
        size = int(mask.sum())
        self._set(
            mask=mask,
            affine=affine,
            standard_space=standard_space,
            areas=np.full(size, abs(np.linalg.det(affine[:3, :3]))),
            included=as_included(None, (size,)),
            atlas=as_atlas(_masked_labels(atlas, mask, affine), (size,)),
        )

    def __repr__(self) -> str:
        return f"Volume({self.size} voxels in {self.mask.shape})"

    @cached_property
    def _stored_places(self) -> np.ndarray:
        """(p,) each voxel's place in Fortran order, which is that of image files."""
        return np.asarray(np.ravel_multi_index(np.nonzero(self.mask), self.mask.shape, order="F"))

    def apply_mask(self, volumes: np.ndarray) -> np.ndarray:
        """The mask's voxels (n, p) of volumes (n, i, j, k) on its grid."""
        if volumes.shape[1:] != self.mask.shape:
            raise InputError(f"The mask has shape {self.mask.shape}, but the volumes {volumes.shape[1:]}.")
        stored = volumes.transpose(0, 3, 2, 1)
        if stored.flags.c_contiguous:
            return stored.reshape(len(volumes), self.mask.size).take(self._stored_places, axis=1)
        return volumes[:, self.mask]

    def unmask(self, values: ArrayLike, fill: float = 0) -> np.ndarray:
        """Put values (..., p) on the mask's grid (..., i, j, k), with ``fill`` outside the mask."""
        values = np.asarray(values)
        if values.shape[-1:] != (self.size,):
            raise InputError(f"The mask has {self.size} voxels, but the values have shape {values.shape}.")
        dtype = np.result_type(values, fill) if fill else values.dtype
        grid = np.full(values.shape[:-1] + self.mask.shape, fill, dtype=dtype)
        grid[..., self.mask] = values
        return grid

    def to_image(self, values: ArrayLike, fill: float = 0) -> Nifti1Image:
        """A float32 NIfTI image of one map (p,), or a 4-D one of several (k, p)."""
        grid = self.unmask(np.asarray(values, dtype=np.float32), fill)
        return nifti.fresh_image(np.moveaxis(grid, (-3, -2, -1), (0, 1, 2)), self.affine, self.standard_space)

    def _build_graph(self) -> Graph:
        voxels = np.argwhere(self.mask)
        axes = self.affine[:3, :3]
        # A margin of -1 lets every step be one offset into the flat array.
        numbers = np.pad(self.unmask(np.arange(self.size, dtype=np.int32), -1), 1, constant_values=-1)
        strides = np.array([numbers.shape[1] * numbers.shape[2], numbers.shape[2], 1])
        flat, cells = numbers.ravel(), (voxels + 1) @ strides
        edges, borders = [], []
        for step in (step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)):
            start = np.flatnonzero(flat[cells + strides @ step] >= 0)
            for between in set(product(*({0, s} for s in step))) - {(0, 0, 0), step}:
                start = start[flat[cells[start] + strides @ between] < 0]
            edges.append(np.column_stack([start, flat[cells[start] + strides @ step]]))
            borders.append(np.full(len(start), self.areas[0] / np.linalg.norm(axes @ step)))
        return Graph.from_edges(
            self.size,
            np.concatenate(edges),
            areas=self.areas,
            borders=np.concatenate(borders),
            positions=voxels @ axes.T + self.affine[:3, 3],
        )

    def _geometry(self) -> State:
        arrays = {"mask": self.mask.astype(np.uint8), "affine": self.affine}
        return arrays, {"standard_space": self.standard_space}

    @classmethod
    def _restore(cls, arguments: dict[str, Any]) -> Space:
        volume = cls.__new__(cls)
        mask, affine = arguments["mask"] > 0, np.array(arguments["affine"])
        volume._place(mask, affine, arguments.get("atlas"), arguments.get("standard_space"))
        return volume


def _read_volume(source: Any, what: str) -> tuple[np.ndarray, np.ndarray]:
    """The voxels (i, j, k) and affine of a file or image that holds exactly one volume."""
    if not isinstance(source, str | PathLike) and not hasattr(source, "affine"):
        raise InputError(
            f"{what} must be a path or a nibabel image, got {type(source).__name__}. "
            "For a plain array use Grid(mask.shape, included=mask)."
        )
    maps = formats.read_maps(source)
    if maps.values.ndim != 4 or maps.affine is None:
        raise InputError(f"{what} is not a 3-D image with an affine.")
    if len(maps.values) != 1:
        raise InputError(f"{what} is 4-D, with {len(maps.values)} volumes. It must be one 3-D volume.")
    affine = np.array(maps.affine, dtype=float)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError(f"{what} has an affine that gives its voxels no volume.")
    return maps.values[0], affine


def _binary(values: np.ndarray, what: str) -> np.ndarray:
    bad = np.count_nonzero(~np.isfinite(values))
    if bad:
        raise InputError(f"{what} has {bad} NaN or infinite voxels. It must be 0 outside and 1 inside.")
    mask = np.ascontiguousarray(values != 0)
    levels = np.unique(values[mask])
    if not levels.size:
        raise InputError(f"{what} is empty: every voxel is 0.")
    if levels.size > 1:
        raise InputError(
            f"{what} is not binary: it has {levels.size} values besides 0, from {levels[0]:.3g} to "
            f"{levels[-1]:.3g}. Threshold a probability map, or pick the labels of an atlas, first."
        )
    return mask


def _masked_labels(atlas: Any, mask: np.ndarray, affine: np.ndarray) -> Any:
    """An atlas on the mask's grid cut down to the mask's voxels. Other forms pass through."""
    what = describe(atlas, "The atlas")
    if isinstance(atlas, Atlas):
        return Atlas(atlas.labels[mask], atlas.names) if atlas.labels.shape == mask.shape else atlas
    names = formats.read_labels(atlas)[1] if isinstance(atlas, str | PathLike) else {}
    if isinstance(atlas, str | PathLike) or hasattr(atlas, "affine"):
        atlas, its_affine = _read_volume(atlas, what)
        if atlas.shape == mask.shape and not np.allclose(its_affine, affine, rtol=0, atol=1e-3):
            raise InputError(f"{what} has another affine than the mask. Resample it (nearest neighbour).")
    if np.ndim(atlas) != 3:
        return atlas
    if np.shape(atlas) != mask.shape:
        raise InputError(
            f"{what} is on a grid of {np.shape(atlas)} voxels, but the mask on {mask.shape}. "
            "Resample it (nearest neighbour)."
        )
    return Atlas(whole_labels(np.asarray(atlas)[mask], what), names)
