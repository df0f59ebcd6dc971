"""A z-buffer for triangle meshes, in NumPy, whose cost follows the faces plus the pixels."""

import numpy as np
from scipy import ndimage

from neurosir.plotting.panels import Picture

LIGHT = np.array([-0.3, 0.35, 0.887])
MARGIN = 2


def vertex_normals(coords: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Return (V, 3) unit normals, weighted by the areas of the faces."""
    first, second, third = coords[faces.T]
    cross = np.cross(second - first, third - first)
    sums = [np.bincount(faces.ravel(), np.repeat(part, 3), len(coords)) for part in cross.T]
    normals = np.column_stack(sums)
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)


def _runs(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the whole numbers from each `first` to its `last`, with the run that each belongs to."""
    start = np.ceil(first - 1e-7).astype(np.intp)
    counts = np.maximum(np.floor(last + 1e-7).astype(np.intp) - start + 1, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(start - np.cumsum(counts) + counts, counts)


def rasterise(
    points: np.ndarray, faces: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Find the nearest face at each pixel.

    Parameters
    ----------
    points : ndarray of shape (V, 3)
        Column, row and nearness to the viewer. Pixel centres are whole numbers; all lie inside `shape`.
    faces : ndarray of shape (F, 3)
    shape : (int, int)

    Returns
    -------
    pixels : ndarray of shape (k,)
        Flat positions of the covered pixels.
    corners, weights : ndarray of shape (3, k)
        The vertices of the face seen there, and the pixel's barycentric weights.
    nearness : ndarray of shape `shape`
        -inf where there is no face.
    """
    x, y, z = (np.take(part, faces.T) for part in points.T)
    after, before = [1, 2, 0], [2, 0, 1]
    offset = x[after] * y[before] - x[before] * y[after]
    area = offset.sum(axis=0)
    drawn = np.abs(area) > 1e-8
    area[~drawn] = 1
    # A corner's weight is across * column + down * row + offset.
    across, down, offset = (y[after] - y[before]) / area, (x[before] - x[after]) / area, offset / area

    face, row = _runs(y.min(axis=0), np.where(drawn, y.max(axis=0), -1))
    slope = across.take(face, axis=1)
    base = down.take(face, axis=1) * row + offset.take(face, axis=1)
    sloping = np.abs(slope) > 1e-9
    zero = -base / np.where(sloping, slope, 1)
    left = np.where(sloping & (slope > 0), zero, 0).max(axis=0)
    right = np.where(sloping & (slope < 0), zero, shape[1] - 1).min(axis=0)
    span, column = _runs(left, right)

    heights = z.take(face, axis=1)
    near = (slope * heights).sum(axis=0)[span] * column + (base * heights).sum(axis=0)[span]
    pixel = row[span] * shape[1] + column
    nearness = np.full(shape[0] * shape[1], -np.inf)
    np.maximum.at(nearness, pixel, near)
    front = near == nearness[pixel]
    span, column = span[front], column[front]
    weights = slope.take(span, axis=1) * column + base.take(span, axis=1)
    return pixel[front], faces.T.take(face[span], axis=1), weights, nearness.reshape(shape)


def _lighting(normals: np.ndarray) -> np.ndarray:
    """Light both sides of a sheet alike; what faces the viewer keeps its colour."""
    lit = np.clip(normals @ LIGHT * np.where(normals[:, 2] < 0, -1, 1) / LIGHT[2], 0, 1)
    return 0.55 + 0.45 * lit


def _depth_cues(nearness: np.ndarray) -> np.ndarray:
    """Darken hollows, and draw a line where one fold passes in front of another."""
    inside = np.isfinite(nearness)
    size = max(nearness.shape)
    depth = np.where(inside, nearness, 0).astype(np.float32)
    window = size // 14 | 1
    share = ndimage.uniform_filter(inside.astype(np.float32), window)
    around = ndimage.uniform_filter(depth, window) / np.maximum(share, 1e-3)
    hollow = np.clip((around - depth) / (0.03 * size), 0, 1)
    step = np.clip(ndimage.laplace(depth) / (0.012 * size) - 0.4, 0, 1) * ndimage.binary_erosion(inside)
    return np.where(inside, (1 - 0.22 * hollow) * (1 - 0.55 * step), 1)


def _majority(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pick the label with most weight among a face's corners, which gives borders without teeth."""
    winner = labels[0].copy()
    mixed = np.flatnonzero((labels[0] != labels[1]) | (labels[0] != labels[2]))
    labels, weights = labels[:, mixed], weights[:, mixed]
    votes = ((labels[:, None] == labels) * weights).sum(axis=1)
    winner[mixed] = labels[votes.argmax(axis=0), np.arange(len(mixed))]
    return winner


def mesh_picture(
    points: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray | None,
    labels: np.ndarray | None,
    shape: tuple[int, int],
) -> Picture:
    """Draw a mesh so that it fills `shape`. Each pixel takes one vertex's value, never an average.

    Parameters
    ----------
    points, normals : ndarray of shape (V, 3)
        Rightwards, upwards and towards the viewer. Without normals there is no shading.
    faces : ndarray of shape (F, 3)
    labels : ndarray of shape (V,) or None
        Atlas labels.
    shape : (int, int)
    """
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.array(shape[::-1]) - 1.0
    scale = ((room - 2 * MARGIN).clip(0) / np.maximum(high - low, 1e-12)[:2]).min()
    placed = (points - (low + high) / 2) * scale * [1, -1, 1] + [*room / 2, 0]
    pixels, corners, weights, nearness = rasterise(placed, faces, shape)

    def image(values: np.ndarray, fill: float) -> np.ndarray:
        result = np.full(nearness.size, fill, values.dtype)
        result[pixels] = values
        return result.reshape(shape)

    first = (weights[0] >= weights[1]) & (weights[0] >= weights[2])
    index = image(np.where(first, corners[0], np.where(weights[1] >= weights[2], corners[1], corners[2])), -1)
    regions = None if labels is None else image(_majority(labels[corners], weights), -1)
    if normals is None:
        return Picture(index, placed[:, :2] + 0.5, np.zeros(len(points)), None, regions)
    shade = image((_lighting(normals)[corners] * weights).sum(axis=0), 1) * _depth_cues(nearness)
    column, row = np.rint(placed[:, :2]).astype(np.intp).T
    behind = ndimage.minimum_filter(nearness, 3)[row, column] - placed[:, 2]
    return Picture(index, placed[:, :2] + 0.5, np.where(behind > 1.5, behind, 0), shade, regions)
