"""Which way a mesh faces. A direction is named only when the coordinates, or the caller, vouch for it."""

from collections.abc import Sequence

import numpy as np

from neurosir.errors import InputError
from neurosir.spaces import Surface

DIRECTIONS = {
    letter: sign * np.eye(3)[axis]
    for axis, pair in enumerate(("RL", "AP", "SI"))
    for letter, sign in zip(pair, (1, -1), strict=True)
}
# For each view, the direction of the viewer and the direction drawn upwards.
CAMERAS = {
    "left": "LS",
    "right": "RS",
    "superior": "SA",
    "inferior": "IA",
    "anterior": "AS",
    "posterior": "PS",
}
RAW_AXES = {"R": "+x", "L": "−x", "A": "+y", "P": "−y", "S": "+z", "I": "−z"}
STEEPEST_TILT = np.radians(50)


def principal_axes(coords: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the variances along a cloud's axes, largest first, and those axes as rows."""
    variances, vectors = np.linalg.eigh(np.cov(coords.T))
    return variances[::-1], vectors.T[::-1]


def is_planar(coords: np.ndarray) -> bool:
    """Tell whether a mesh is only a flat map."""
    variances, _ = principal_axes(coords)
    return bool(variances[2] < 1e-8 * variances[0])


def looks_ras(surfaces: Sequence[Surface], hemis: Sequence[str | None]) -> bool:
    """Tell whether the sides lie where right-anterior-superior world coordinates would put them.

    Voxel indices, which are never negative, and LPS coordinates fail. So do meshes of unknown side and
    meshes moved to the origin, about which nothing can be said.
    """
    if any(is_planar(s.coords) for s in surfaces) or all(s.coords.min() >= 0 for s in surfaces):
        return False
    centres = {hemi: s.coords.mean(axis=0) for s, hemi in zip(surfaces, hemis, strict=True) if hemi}
    clearly = 0.2 * np.ptp(surfaces[0].coords[:, 0])
    if len(centres) == 2:
        apart = centres["R"] - centres["L"]
        return bool(apart[0] > max(clearly, np.hypot(*apart[1:])))
    return any(centre @ DIRECTIONS[hemi] > clearly for hemi, centre in centres.items())


def to_ras(surfaces: Sequence[Surface], hemis: Sequence[str | None], axes: str | None) -> np.ndarray | None:
    """Return the (3, 3) matrix with ``coords @ matrix`` in RAS, or None when the directions are unknown."""
    if axes is None:
        return np.eye(3) if looks_ras(surfaces, hemis) else None
    matrix = np.array([DIRECTIONS.get(letter, np.zeros(3)) for letter in str(axes).upper()])
    if matrix.shape != (3, 3) or not np.linalg.det(matrix):
        raise InputError(f"axes must say where x, y and z point, such as 'RAS' or 'LIA', not {axes!r}")
    return matrix


def camera(view: str) -> np.ndarray:
    """Return the directions drawn rightwards, upwards and towards the viewer, as rows."""
    towards, up = (DIRECTIONS[letter] for letter in CAMERAS[view])
    return np.array([np.cross(up, towards), up, towards])


def edge_marks(rotation: np.ndarray) -> dict[str, str]:
    """Name the direction that each edge of a camera's picture faces."""
    edges = {"right": rotation[0], "left": -rotation[0], "top": rotation[1], "bottom": -rotation[1]}
    return {edge: max(DIRECTIONS, key=lambda d: DIRECTIONS[d] @ vector) for edge, vector in edges.items()}


def levelling(coords: np.ndarray, known: bool) -> np.ndarray:
    """Return the rotation, to apply as ``coords @ rotation``, that shows a sheet at its full length.

    In RAS it only nods the sheet about the left-right axis. Otherwise it follows the sheet's own axes.
    """
    if known:
        y, z = principal_axes(coords[:, 1:])[1][0]
        tilt = np.arctan2(z * np.copysign(1, y), abs(y))
        tilt = tilt if abs(tilt) < 1.3 * STEEPEST_TILT else 0
        tilt = np.clip(tilt, -STEEPEST_TILT, STEEPEST_TILT)
        return np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])
    length, _, normal = (axis * np.sign(axis[np.abs(axis).argmax()]) for axis in principal_axes(coords)[1])
    return np.column_stack([np.cross(length, normal), length, normal])


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    spread = first.std() * second.std()
    return float(np.cov(first, second, bias=True)[0, 1] / spread) if spread else 0.0


def upright_flat(surface: Surface, hemi: str | None, folded: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """Swap and flip a flat map's axes, to agree with the folded view where there is one.

    Parameters
    ----------
    surface : Surface
    hemi : "L", "R" or None
    folded : ndarray of shape (V, 3) or None
        The folded mesh, whose second coordinate is drawn upwards.

    Returns
    -------
    flat : ndarray of shape (V, 2)
        With an atlas, its first label (the subiculum) lies towards the midline.
    follows : bool
        Whether upwards on the flat map is clearly upwards on the folded mesh.
    """
    if surface.flat is not None:
        flat = np.array(surface.flat, float)
    else:
        plane = np.sort(np.argsort(np.ptp(surface.coords, axis=0))[1:])
        flat = surface.coords[:, plane]
        if np.ptp(surface.coords, axis=0).min() > 1e-4 * np.ptp(flat):
            flat = surface.coords @ principal_axes(surface.coords)[1][:2].T
    along = np.ptp(flat, axis=0) if folded is None else [_correlation(c, folded[:, 1]) for c in flat.T]
    vertical = int(abs(along[1]) >= abs(along[0]))
    flat = flat[:, [1 - vertical, vertical]] * [1, np.copysign(1, along[vertical])]
    rightwards = 0.0 if folded is None else _correlation(flat[:, 0], folded[:, 0])
    if surface.atlas is not None and hemi:
        labels = surface.atlas.labels
        first = min(set(surface.atlas.names) & set(np.unique(labels).tolist()), default=0)
        rightwards = _correlation(flat[:, 0], labels == first) * (1 if hemi == "L" else -1)
    elif folded is None and hemi == "R":
        rightwards = -1
    return flat * [-1 if rightwards < 0 else 1, 1], folded is not None and abs(along[vertical]) > 0.6
