"""The views of volumes, grids and networks."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from neurosir import formats
from neurosir.errors import InputError
from neurosir.plotting.panels import Panel, Picture
from neurosir.plotting.style import number_text
from neurosir.spaces import Grid, Space, Volume

type Cut = tuple[str, float]

# For a cut across each world axis: the axes drawn rightwards and upwards, and the marks of the edges.
PLANES = {
    "x": (1, 2, {"left": "P", "right": "A", "top": "S"}),
    "y": (0, 2, {"left": "L", "right": "R", "top": "S"}),
    "z": (0, 1, {"left": "L", "right": "R", "top": "A"}),
}
VOLUME_VIEWS = {"sagittal": "x", "coronal": "y", "axial": "z"}
PER_LINE = 5


def _clusters(focus: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Describe the clusters of a 3-D boolean array, largest first, given `places` (k, 3) of its true cells.

    Returns the (c, 3) place of each cluster's heart, and its (c, 2) range along the last coordinate.
    """
    labels, count = ndimage.label(focus)
    if not count:
        return np.zeros((0, 3)), np.zeros((0, 2))
    cluster = labels[focus]
    depth = ndimage.gaussian_filter(focus.astype(np.float32), 2, mode="constant")[focus]
    order = np.lexsort((-depth, cluster))
    starts = np.searchsorted(cluster[order], np.arange(1, count + 1))
    ranges = np.column_stack([end.reduceat(places[order, 2], starts) for end in (np.minimum, np.maximum)])
    by_size = np.argsort(-np.bincount(cluster)[1:], kind="stable")
    return places[order[starts]][by_size], ranges[by_size]


def _levels(
    hearts: np.ndarray, ranges: np.ndarray, everywhere: np.ndarray, spare: int, step: float
) -> list[float]:
    """Cut through every cluster, in `spare` slices or one more line; spread out those left over."""
    chosen: list[float] = []
    for heart, (low, high) in zip(hearts, ranges, strict=True):
        if len(chosen) < spare + PER_LINE and not any(low - 1e-6 <= z <= high + 1e-6 for z in chosen):
            chosen.append(float(heart[2]))
    count = spare if len(chosen) <= spare else spare + PER_LINE
    levels = np.unique(everywhere.round(3))
    while len(chosen) < count:
        walls = np.array([levels[0] - step, *chosen, levels[-1] + step])
        gaps = np.abs(levels[:, None] - walls).min(axis=1)
        if gaps.max() < step / 2:
            break
        chosen.append(float(levels[gaps.argmax()]))
    return sorted(chosen)


def _anatomy(background: Any) -> Any:
    import nibabel

    maps = formats.read_maps(background)
    if maps.affine is None or maps.values.ndim != 4 or len(maps.values) != 1:
        raise InputError(f"background must be one 3-D image, but holds maps of shape {maps.values.shape}")
    return nibabel.Nifti1Image(maps.values[0], maps.affine)


def volume_panels(
    volume: Volume, focus: np.ndarray, views: Sequence[str | Cut] | None, background: Any
) -> list[Panel]:
    """Cut a volume through the clusters of `focus`, (p,) bool, with the left on the left."""
    import nibabel
    from nilearn.image import resample_img

    world = nibabel.affines.apply_affine(volume.affine, np.argwhere(volume.mask))
    reach = np.abs(volume.affine[:3, :3]).sum(axis=1)
    numbers = np.zeros(volume.mask.shape, np.int32)
    numbers[volume.mask] = np.arange(1, volume.size + 1)
    hearts, ranges = _clusters(np.r_[False, focus][numbers], world[focus])
    centre = hearts[0] if len(hearts) else world[np.abs(world - world.mean(axis=0)).sum(axis=1).argmin()]
    # Padding lets the resampling reach the outer half of the outermost voxels.
    shift = nibabel.affines.from_matvec(np.eye(3), [-1, -1, -1])
    image = nibabel.Nifti1Image(np.pad(numbers, 1), volume.affine @ shift)
    anatomy = None if background is None else _anatomy(background)
    brightest = 1.0 if anatomy is None else float(np.nanpercentile(anatomy.get_fdata(), 99.5)) or 1.0
    margin = reach if anatomy is None else reach + 12
    low, high = world.min(axis=0) - margin, world.max(axis=0) + margin

    def render(plane: str, level: float, shape: tuple[int, int]) -> Picture:
        right, up, _ = PLANES[plane]
        across = "xyz".index(plane)
        steps = np.array([(high - low)[right] / shape[1], -(high - low)[up] / shape[0]])
        corner = np.array([low[right], high[up]])
        target = np.zeros((4, 4))
        target[right, 1], target[up, 0], target[across, 2], target[3, 3] = *steps, 1, 1
        target[[right, up], 3], target[across, 3] = corner + steps / 2, level
        cut = partial(resample_img, target_affine=target, target_shape=(*shape, 1))
        off = np.abs(world[:, across] - level) > reach[across] / 2
        index = np.full(shape, -1)
        if not off.all():
            index = np.asarray(cut(image, interpolation="nearest").dataobj)[..., 0].astype(np.intp) - 1
        shade = None
        if anatomy is not None:
            tissue = np.nan_to_num(cut(anatomy, interpolation="linear").get_fdata()[..., 0]) / brightest
            shade = np.where(tissue > 0.05, 0.55 + 0.45 * tissue.clip(0, 1), 1)
        spots = (world[:, [right, up]] - corner) / steps
        return Picture(index, spots, np.where(off, np.inf, 0), shade, _regions(volume, index))

    if views is None:
        axial = _levels(hearts, ranges, world[:, 2], PER_LINE - 2, reach[2])
        views = ["sagittal", "coronal", *[("z", level) for level in axial]]
    panels = []
    for view in views:
        plane, level = _cut(view, centre)
        right, up, marks = PLANES[plane]
        size = ((high - low)[right], (high - low)[up])
        title = f"{plane} = {number_text(round(level, 1))} mm"
        panels.append(Panel(title, size, partial(render, plane, level), marks))
    return panels


def _cut(view: str | Cut, centre: np.ndarray) -> Cut:
    if isinstance(view, str) and view in VOLUME_VIEWS:
        return VOLUME_VIEWS[view], centre["xyz".index(VOLUME_VIEWS[view])]
    if isinstance(view, tuple) and len(view) == 2 and view[0] in PLANES:
        return view[0], float(view[1])
    raise InputError(f"A volume's view is sagittal, coronal, axial or a cut such as ('z', -12), not {view!r}")


def _regions(space: Space, index: np.ndarray) -> np.ndarray | None:
    return None if space.atlas is None else np.append(space.atlas.labels, -1)[index]


def _cells_picture(space: Space, cells: np.ndarray, shape: tuple[int, int]) -> Picture:
    """Stretch a 2-D array of element numbers over the picture."""
    zoom = np.divide(shape, cells.shape)
    index = cells[np.ix_(*[((np.arange(n) + 0.5) / z).astype(int) for n, z in zip(shape, zoom, strict=True)])]
    spots, cover = np.zeros((space.size, 2)), np.full(space.size, np.inf)
    spots[cells] = ((np.moveaxis(np.indices(cells.shape), 0, -1) + 0.5) * zoom)[..., ::-1]
    cover[cells] = 0
    return Picture(index, spots, cover, None, _regions(space, index))


def grid_panels(grid: Grid, focus: np.ndarray, views: Sequence[Any] | None) -> list[Panel]:
    """Draw a grid as its matrix is printed; cut a 3-D one across its last axis, through `focus`."""
    numbers = np.arange(grid.size).reshape(grid.shape)
    if numbers.ndim < 3:
        planes = {"": np.atleast_2d(numbers)}
    else:
        depth = numbers.shape[2]
        found = _clusters(focus[numbers], np.argwhere(focus[numbers]))
        levels = views or map(int, _levels(*found, np.arange(depth), PER_LINE, 1))
        if views and any(level not in range(depth) for level in views):
            raise InputError(f"This grid's views are the slices 0 to {depth - 1}, not {list(views)}")
        planes = {f"Slice {level}": numbers[..., level] for level in levels}
    panels = []
    for title, cells in planes.items():
        rows, columns = cells.shape
        size = (max(columns, rows / 8), max(rows, columns / 8))
        panels.append(Panel(title, size, partial(_cells_picture, grid, cells), cells=(rows, columns)))
    return panels


def network_panel(space: Space) -> Panel:
    """Draw nodes as discs at their first two coordinates, or in reading order if any would coincide."""
    positions = np.column_stack([space.graph.positions, np.zeros((space.size, 2))])[:, :2] * [1, -1]
    if len(np.unique(positions, axis=0)) < space.size:
        positions = np.column_stack(np.divmod(np.arange(space.size), int(np.ceil(np.sqrt(2 * space.size)))))
        positions = positions[:, ::-1].astype(float)
    extent = np.ptp(positions, axis=0).max() or 1.0
    radius = min(0.6 * np.median(KDTree(positions).query(positions, k=2)[0][:, 1]), 0.03 * extent)
    corner = positions.min(axis=0) - 1.5 * radius
    size = np.ptp(positions, axis=0) + 3 * radius

    def render(shape: tuple[int, int]) -> Picture:
        scale = np.array(shape[::-1]) / size
        spots = (positions - corner) * scale
        pixels = np.moveaxis(np.indices(shape)[::-1], 0, -1) + 0.5
        nearest = KDTree(spots).query(pixels, distance_upper_bound=max(radius * scale[0], 2))[1]
        return Picture(np.where(nearest < space.size, nearest, -1), spots, np.zeros(space.size))

    return Panel("", (size[0], size[1]), render)
