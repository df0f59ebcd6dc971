"""A hippocampus-like sheet made from formulas. It is a phantom, not anyone's anatomy."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit

from neurosir.errors import InputError
from neurosir.spaces import Atlas, Surface
from neurosir.spaces.surface import checked_hemi

SUBFIELDS = {1: "Sub", 2: "CA1", 3: "CA2", 4: "CA3", 5: "CA4"}
# Where each subfield after the first begins, as a share of the way across the sheet.
SUBFIELD_STARTS = np.array([0.29, 0.63, 0.73, 0.89])
LENGTH, WIDTH = 40.0, 22.0


def hippocampus(hemi: str = "L", shape: tuple[int, int] = (44, 23)) -> Surface:
    """A simulated, folded hippocampus: an open sheet with a curled cross-section and a digitated head.

    Parameters
    ----------
    hemi : "L" or "R"
        The sides are mirror images whose vertices correspond.
    shape : (along, across)
        Vertices from tail to head, and from the subiculum to CA4.

    Returns
    -------
    Surface
        In RAS mm, about 40 mm from back to front, with the subfields Sub and CA1 to CA4. Its ``flat``
        coordinates run from posterior to anterior (0 to 40), and from the subiculum to CA4 (0 to 22).
    """
    hemi = checked_hemi(hemi)
    if np.shape(shape) != (2,) or np.asarray(shape).dtype.kind not in "iu" or min(shape) < 3:
        raise InputError(f"shape must be two whole numbers of at least 3, got {shape!r}.")
    along, across = (np.indices(shape) / (np.array(shape) - 1)[:, None, None]).reshape(2, -1)
    coords, faces = _right_sheet(along, across), _lattice_faces(shape)
    if hemi == "L":
        coords, faces = coords * [-1, 1, 1], faces[:, ::-1]
    wander = 0.025 * np.sin(2 * np.pi * along) * np.sin(np.pi * across)
    atlas = Atlas(1 + np.digitize(across + wander, SUBFIELD_STARTS), SUBFIELDS)
    return Surface(
        coords, faces, hemi=hemi, flat=np.column_stack([LENGTH * along, WIDTH * across]), atlas=atlas
    )


def _right_sheet(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """(V, 3) positions: a cross-section, scaled and swept along the long axis."""
    lateral, superior = _cross_section(across)
    head = expit((along - 0.66) / 0.07)
    taper = 0.3 + 0.7 * np.sqrt(1 - np.abs(2 * along - 1) ** 4)
    digitations = 0.7 * head * np.cos(11 * np.pi * across) * np.sin(np.pi * across)
    swell = taper * (1 + digitations / np.hypot(lateral, superior).clip(3))
    lateral, superior = lateral * swell * (0.95 + 1.0 * head), superior * swell * (1 + 0.3 * head)
    # Both ends bend to the midline, and the head lies lower than the tail.
    axis = np.column_stack(
        [
            20 + 7 * np.sin(np.pi * along**0.85) + 3 * along,
            LENGTH * along - 42,
            1 - 30 * along + 9 * along**2,
        ]
    )
    slope = np.arctan2(30 - 18 * along, LENGTH)
    return axis + np.column_stack([lateral, superior * np.sin(slope), superior * np.cos(slope)])


def _cross_section(across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A spiral in mm: the subiculum runs outwards underneath, CA1 turns up, and CA2 to CA4 roll back in."""
    share = np.linspace(0, 1, 400)
    heading = -0.3 + 0.8 * share + 5.2 * np.maximum((share - 0.22) / 0.78, 0) ** 1.35
    curve = WIDTH * cumulative_trapezoid([np.cos(heading), np.sin(heading)], share, initial=0)
    lateral, superior = curve - curve[:, 100:].mean(axis=1, keepdims=True)
    return np.interp(across, share, lateral), np.interp(across, share, superior)


def _lattice_faces(shape: tuple[int, int]) -> np.ndarray:
    """Two triangles for each square of a lattice of vertices in C order."""
    width = shape[1]
    corners = np.arange(shape[0] * width).reshape(shape)[:-1, :-1].reshape(-1, 1, 1)
    return (corners + np.array([[0, width, 1], [1, width, width + 1]])).reshape(-1, 3)
