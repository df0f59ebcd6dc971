"""What every reader returns, and the checks that all formats share."""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

type PathLike = str | os.PathLike[str]
type Mesh = tuple[np.ndarray, np.ndarray]
type Labels = tuple[np.ndarray, dict[int, str]]

# The most that deflate can expand its input, which bounds what a gzipped file can hold.
DEFLATE_RATIO = 1032
_SIDE_FORMS = (
    r"(?:^|_)hemi-([LR]|left|right)[_.]",
    r"^([lr])h\.",
    r"(?:^|[_.])([lr])h(?=[_.])",
    r"^[^.]+\.([LR])\.",
    r"(?:^|_)([LR])Hippo",
    r"^(?:thick|LogJacs|atlas|resliced_mesh)_(\d\d)\.(?:raw|m)$",
)
"""As BIDS, FreeSurfer, the HCP, Teo (2023) and ENIGMA write them. The first that gives one side counts."""
_SIDES = dict.fromkeys(["L", "l", "left", "10", "11", "12", "13", "17", "18", "26"], "L")
_SIDES |= dict.fromkeys(["R", "r", "right", "49", "50", "51", "52", "53", "54", "58"], "R")
"""ENIGMA uses FreeSurfer's numbers of the subcortical structures."""


@dataclass(frozen=True)
class Maps:
    """The maps that one file holds.

    Attributes
    ----------
    values : (k, *shape) array
        Native-endian float32, or float64 where float32 would lose digits. ``shape`` is ``(V,)`` for a
        surface, ``(i, j, k)`` for a volume and ``(rows, columns)`` for a matrix.
    affine : (4, 4) array or None
        Voxel indices to mm, for a volume.
    kind : str
        The format's name, as `write_map` takes it.
    hemi : "L", "R" or None
        The side, if the file's content states it.
    structure : str or None
        Workbench's name for the anatomy, such as ``"CortexLeft"``, if the file states it.
    """

    values: np.ndarray
    affine: np.ndarray | None = None
    kind: str = "npy"
    hemi: str | None = None
    structure: str | None = None


class Unusable(Exception):
    """Why a file cannot be used, worded to follow its name. `reading` adds the name."""


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn whatever goes wrong while reading a file into an `InputError` that names it."""
    try:
        yield
    except InputError:
        raise
    except Unusable as cause:
        raise InputError(f"{name} {cause}") from None
    except FileNotFoundError as error:
        other = error.filename not in (None, str(name))
        cause_text = f"needs {error.filename}, which does not exist" if other else "does not exist"
        raise InputError(f"{name} {cause_text}.") from None
    except (PermissionError, MemoryError) as error:
        raise InputError(f"{name} cannot be read: {error}") from error
    except Exception as error:  # On damaged bytes the libraries raise nearly every type there is.
        raise InputError(
            f"{name} is truncated, damaged or not what its ending says ({type(error).__name__}: {error})."
        ) from error


def check_file(path: Path) -> None:
    """Refuse a path that is not a file with content."""
    if path.is_symlink() and not path.exists():
        raise Unusable("is a link to a file that does not exist. In a DataLad dataset, run `datalad get`.")
    size = path.stat().st_size
    if not path.is_file():
        raise Unusable("is a folder, not a file." if path.is_dir() else "is not a regular file.")
    if size == 0:
        raise Unusable("is empty.")


@functools.cache
def memory_limit() -> float:
    """Bytes of memory that this machine or container has; infinite where the system does not tell."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def check_memory(claimed: int) -> None:
    """Refuse to go on if ``claimed`` bytes cannot fit in memory."""
    if claimed > memory_limit():
        raise Unusable(
            f"claims to hold {claimed / 1e9:,.1f} GB of values, "
            f"more than the {memory_limit() / 1e9:,.1f} GB of memory here."
        )


def check_claim(claimed: int, available: int) -> None:
    """Refuse a header that promises more bytes than the file can hold."""
    if not 0 <= claimed <= available:
        raise Unusable(
            f"is truncated or damaged: its header claims {claimed:,} bytes, "
            f"but it holds at most {available:,}."
        )


def float_type(dtype: np.dtype) -> type:
    """float32 if that holds every value of ``dtype``, else float64."""
    if dtype.kind not in "biuf":
        raise Unusable(f"holds values of type {dtype}, not real numbers.")
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def as_floats(values: ArrayLike) -> np.ndarray:
    """A writable, native-endian, C-ordered float copy."""
    array = np.asarray(values)
    if array.size == 0:
        raise Unusable("holds no values.")
    return np.array(array, dtype=float_type(array.dtype), order="C")


def as_labels(values: ArrayLike) -> np.ndarray:
    """Whole numbers as int32, whichever type stored them."""
    array = np.asarray(values)
    rounded = np.rint(array.astype(np.float64))  # A header's slope leaves labels slightly off.
    if not (np.all(np.abs(rounded) < 2**31) and np.all(np.abs(array - rounded) <= 0.01)):
        raise Unusable("has values that are not whole numbers, so it is not a label map.")
    return rounded.astype(np.int32)


def as_mesh(coords: ArrayLike, faces: ArrayLike) -> Mesh:
    """Checked (V, 3) float64 coordinates and (F, 3) int32 triangles."""
    points, triangles = np.array(coords, dtype=np.float64, order="C"), np.asarray(faces)
    if points.shape[1:] != (3,) or triangles.shape[1:] != (3,) or not len(triangles):
        raise Unusable(f"is not a triangle mesh: points are {points.shape} and faces {triangles.shape}.")
    if not np.isfinite(points).all():
        raise Unusable("has coordinates that are not finite.")
    if triangles.min() < 0 or triangles.max() >= len(points):
        raise Unusable(f"has faces that name vertices outside its {len(points)}.")
    return points, np.array(triangles, dtype=np.int32, order="C")


def side_of(structure: str | None) -> str | None:
    """The side in a structure's name, such as ``CortexLeft``."""
    name = (structure or "").lower()
    return "L" if name.endswith("left") else "R" if name.endswith("right") else None


def choose(names: list[str], feature: str | int | None, what: str) -> str:
    """The name that ``feature`` asks for, or the only one there is."""
    if feature is None and len(names) == 1:
        return names[0]
    if feature is None:
        raise Unusable(f"has several {what}s: {', '.join(names)}. Choose one with `feature` (--feature).")
    if str(feature) not in names:
        raise Unusable(f"has no {what} {feature!r}. It has: {', '.join(names)}.")
    return str(feature)


def refuse_entities(*_: object) -> None:
    """An expat handler: entities can name other files or swell without bound, and no tool writes them."""
    raise Unusable("declares XML entities, which are not allowed.")


MESH_NOT_MAP = "is a mesh, not a map: it has no values on its vertices."
MAP_NOT_MESH = "is not a mesh: it has values but no points and triangles."


def side_in_name(path: PathLike) -> str | None:
    """The side that a file's name states, as ``hemi-L``, ``lh.``, ``100307.L.`` and ``thick_17.raw`` do."""
    name = os.fspath(path).rpartition(os.sep)[2]
    stated = (set(re.findall(form, name)) for form in _SIDE_FORMS)
    return next((_SIDES.get(sides.pop()) for sides in stated if len(sides) == 1), None)
