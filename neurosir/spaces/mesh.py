"""Geometry of triangle meshes: checks, areas, edge weights and a mean shape."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.spaces.graph import Graph, floored, lengths, merge_pairs

# The part of a face that is shared evenly among its edges, so that none is left without a border.
EVEN_SHARE = 0.1


def checked_coords(coords: ArrayLike, what: str) -> np.ndarray:
    """A finite (V, 3) float64 copy; points in a plane get a third coordinate of 0."""
    points = np.array(coords, dtype=float)
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 3:
        raise InputError(f"{what} needs coordinates of shape (vertices, 3), got {points.shape}.")
    bad = np.flatnonzero(~np.isfinite(points).all(axis=1))
    if bad.size:
        raise InputError(f"{what} has NaN or infinite coordinates at {bad.size} vertices, first {bad[0]}.")
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])


def checked_mesh(coords: ArrayLike, faces: ArrayLike, what: str) -> tuple[np.ndarray, np.ndarray]:
    """Copies of a mesh's coordinates (V, 3) and faces (F, 3) int32, if they describe a surface."""
    points, corners = checked_coords(coords, what), np.asarray(faces)
    if corners.ndim != 2 or corners.shape[1] != 3 or not len(corners):
        raise InputError(f"{what} needs triangles of shape (faces, 3), got {corners.shape}.")
    if corners.dtype.kind not in "iuf" or (corners % 1 != 0).any():
        raise InputError(f"{what} has faces that are not whole numbers. Are coords and faces swapped?")
    low, high = int(corners.min()), int(corners.max())
    if low < 0 or high >= len(points):
        hint = " Are they counted from 1?" if (low, high) == (1, len(points)) else ""
        raise InputError(
            f"{what} has vertices 0 to {len(points) - 1}, but its faces name {low} to {high}.{hint}"
        )
    corners = corners.astype(np.int32)
    if not face_areas(points, corners).any():
        raise InputError(f"{what} has no area: all its faces are lines or points.")
    return points, corners


def face_areas(coords: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F,) area of each triangle."""
    first, second, third = coords[faces.T]
    return lengths(np.cross(second - first, third - first)) / 2


def vertex_areas(coords: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V,) a third of the area of the faces round each vertex, floored."""
    thirds = np.repeat(face_areas(coords, faces) / 3, 3)
    return floored(np.bincount(faces.ravel(), thirds, minlength=len(coords)))


def mesh_graph(coords: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> Graph:
    """The graph of a mesh's edges, with the borders of its dual cells.

    In a face of area A, the Voronoi border across an edge of length l is 2·A·s/l, where the three shares
    s are proportional to l²·cot(opposite angle) and sum to 1. An obtuse angle makes its share negative;
    here it is cut to 0 and the others rescaled. So borders are positive and bounded on any mesh, and the
    Dirichlet energy of a linear function stays exact on average over directions.
    """
    start, end = faces[:, [1, 2, 0]].ravel(), faces[:, [2, 0, 1]].ravel()
    sides = lengths(coords[end] - coords[start]).reshape(-1, 3)
    squares = sides**2
    shares = squares * np.maximum(squares.sum(axis=1, keepdims=True) - 2 * squares, 0)
    total = shares.sum(axis=1, keepdims=True)
    shares = np.divide(shares, total, out=np.full_like(shares, 1 / 3), where=total > 0)
    shares = (1 - EVEN_SHARE) * shares + EVEN_SHARE / 3
    borders = 2 * face_areas(coords, faces)[:, None] * shares / floored(sides)
    pairs, which = merge_pairs(np.column_stack([start, end]), len(coords))
    return Graph.from_edges(
        len(coords), pairs, areas=areas, borders=np.bincount(which, borders.ravel()), positions=coords
    )


def procrustes_mean(meshes: Iterable[ArrayLike]) -> np.ndarray:
    """The mean shape of meshes whose vertices correspond.

    Each mesh is turned and shifted onto the mean, never scaled or mirrored. The result has the meshes'
    length unit, mean position and mean orientation, so anterior stays anterior.

    Parameters
    ----------
    meshes : iterable of (V, 3) arrays

    Returns
    -------
    (V, 3) array
    """
    shapes = [checked_coords(coords, f"Mesh {number}") for number, coords in enumerate(meshes, 1)]
    if not shapes:
        raise InputError("A mean shape needs at least one mesh.")
    for number, shape in enumerate(shapes, 1):
        if len(shape) != len(shapes[0]):
            raise InputError(f"Mesh {number} has {len(shape)} vertices, but mesh 1 has {len(shapes[0])}.")
    centre = np.mean([shape.mean(axis=0) for shape in shapes], axis=0)
    for shape in shapes:
        shape -= shape.mean(axis=0)
    mean = shapes[0]
    for _ in range(3):
        turns = [_nearest_rotation(shape.T @ mean) for shape in shapes]
        mean = np.add.reduce([shape @ turn for shape, turn in zip(shapes, turns, strict=True)]) / len(shapes)
    return mean @ _nearest_rotation(np.sum(turns, axis=0)).T + centre


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The closest 3 × 3 rotation. scipy.linalg.orthogonal_procrustes would allow a mirror image."""
    left, _, right = np.linalg.svd(matrix)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return left @ right
