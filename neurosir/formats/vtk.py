"""Legacy VTK polydata, ASCII or binary, up to version 5.1.

The vtk package is larger than all other dependencies together, and meshio does not read polydata.
"""

import io
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from . import base
from .base import Maps, Mesh, Unusable

TYPES = {
    "float": ">f4", "double": ">f8", "char": "i1", "signed_char": "i1", "unsigned_char": "u1",
    "short": ">i2", "unsigned_short": ">u2", "int": ">i4", "unsigned_int": ">u4", "vtkidtype": ">i4",
    "long": ">i8", "unsigned_long": ">u8", "vtktypeint32": ">i4", "vtktypeint64": ">i8",
    "vtktypeuint64": ">u8",
}  # fmt: skip
WIDTHS = {"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "GLOBAL_IDS": 1, "PEDIGREE_IDS": 1}


class _Cursor:
    """Walks through a file's alternating keyword lines and blocks of numbers."""

    def __init__(self, data: bytes) -> None:
        self.file, self.size = io.BytesIO(data), len(data)
        if not self.file.readline().lower().startswith(b"# vtk datafile"):
            raise Unusable("is not a legacy VTK file: it does not start with '# vtk DataFile'.")
        self.file.readline()  # The title.
        self.binary = self.take("BINARY") is not None
        self.take("ASCII")
        if [word.upper() for word in self.words()] != ["DATASET", "POLYDATA"]:
            raise Unusable("is truncated, or a VTK file that is not POLYDATA.")

    def words(self) -> list[str]:
        """The next line that says something, or [] at the end."""
        for line in self.file:
            if line.strip() == b"METADATA":
                next((line for line in self.file if not line.strip()), None)
            elif line.strip():
                return line.decode("latin-1").split()
        return []

    def take(self, keyword: str) -> list[str] | None:
        """The next line if it starts with ``keyword``; otherwise stay in place."""
        start = self.file.tell()
        words = self.words()
        if words and words[0].upper() == keyword:
            return words
        self.file.seek(start)
        return None

    def numbers(self, count: int, type_name: str) -> np.ndarray:
        """The next ``count`` numbers."""
        if type_name.lower() not in TYPES:
            raise Unusable(f"has an array of type {type_name}, which is not supported.")
        dtype = np.dtype(TYPES[type_name.lower()])
        base.check_claim(count * (dtype.itemsize if self.binary else 1), self.size - self.file.tell())
        if self.binary:
            return np.frombuffer(self.file.read(count * dtype.itemsize), dtype)
        words: list[bytes] = []
        while len(words) < count and (line := self.file.readline()):
            words += line.split()
        if len(words) != count:
            raise Unusable(f"is truncated or damaged: a block claims {count} numbers and has {len(words)}.")
        return np.array(words, dtype=np.float64).astype(dtype)


@dataclass
class _Polydata:
    points: np.ndarray | None = None
    faces: np.ndarray | None = None
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # One value a point.


def _cells(cursor: _Cursor, count: int, total: int) -> np.ndarray | None:
    """(F, 3) corners, or None if some cell is not a triangle."""
    if header := cursor.take("OFFSETS"):
        offsets = cursor.numbers(count, header[1])
        corners = cursor.numbers(total, cursor.words()[1])
        return corners.reshape(-1, 3) if np.all(np.diff(offsets) == 3) else None
    rows = cursor.numbers(total, "int")
    return rows.reshape(-1, 4)[:, 1:] if total == 4 * count and np.all(rows[::4] == 3) else None


def _attributes(cursor: _Cursor, words: list[str], count: int) -> dict[str, np.ndarray]:
    """The arrays of one section over ``count`` points or cells; only scalars and fields are kept."""
    keyword, colour = words[0].upper(), "unsigned_char" if cursor.binary else "float"
    if keyword == "SCALARS":
        cursor.take("LOOKUP_TABLE")
        return {words[1]: cursor.numbers(count * int(words[3] if len(words) > 3 else 1), words[2])}
    if keyword == "FIELD":
        headers = (cursor.words() for _ in range(int(words[2])))
        return {name: cursor.numbers(int(wide) * int(long), kind) for name, wide, long, kind in headers}
    if keyword in WIDTHS:
        cursor.numbers(count * WIDTHS[keyword], words[2])
    elif keyword == "TEXTURE_COORDINATES":
        cursor.numbers(count * int(words[2]), words[3])
    elif keyword in ("COLOR_SCALARS", "LOOKUP_TABLE"):
        cursor.numbers(int(words[2]) * (count if keyword == "COLOR_SCALARS" else 4), colour)
    else:
        raise Unusable(f"is truncated or damaged: {words[0][:40]!r} is not a VTK keyword.")
    return {}


def _load(path: Path) -> _Polydata:
    cursor, found = _Cursor(path.read_bytes()), _Polydata()
    count, on_points = 0, False
    while words := cursor.words():
        keyword = words[0].upper()
        if keyword == "POINTS":
            found.points = cursor.numbers(3 * int(words[1]), words[2]).reshape(-1, 3)
        elif keyword == "POLYGONS":
            found.faces = _cells(cursor, int(words[1]), int(words[2]))
        elif keyword in ("VERTICES", "LINES", "TRIANGLE_STRIPS"):
            _cells(cursor, int(words[1]), int(words[2]))
        elif keyword in ("POINT_DATA", "CELL_DATA"):
            count, on_points = int(words[1]), keyword == "POINT_DATA"
        else:
            arrays = _attributes(cursor, words, count)
            found.arrays |= {unquote(name): a for name, a in arrays.items() if on_points and len(a) == count}
    return found


def read_mesh(path: Path) -> Mesh:
    """Points and triangular polygons."""
    found = _load(path)
    if found.points is None or found.faces is None:
        raise Unusable("is truncated or not a triangle mesh: it needs POINTS, and POLYGONS of three corners.")
    return found.points, found.faces


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """The array of point data that ``feature`` names, or the only one."""
    arrays = _load(path).arrays
    if not arrays:
        raise Unusable(base.MESH_NOT_MAP)
    return Maps(base.as_floats(arrays[base.choose(list(arrays), feature, "point array")])[None], kind="vtk")


def write(path: Path, mesh: Mesh, values: np.ndarray | None = None) -> None:
    """Write a mesh with any (V,) values. Binary, because VTK's ASCII reader is not sure to take NaN."""
    coords, faces = mesh
    with path.open("wb") as file:

        def block(header: str, numbers: np.ndarray, type_name: str) -> None:
            file.write(f"{header}\n".encode() + numbers.astype(TYPES[type_name]).tobytes() + b"\n")

        file.write(b"# vtk DataFile Version 3.0\nneurosir\nBINARY\nDATASET POLYDATA\n")
        block(f"POINTS {len(coords)} float", coords, "float")
        block(f"POLYGONS {len(faces)} {4 * len(faces)}", np.insert(faces, 0, 3, axis=1), "int")
        if values is not None:
            kind = "int" if values.dtype.kind == "i" else "float"
            header = f"POINT_DATA {len(values)}\nSCALARS {quote(path.stem)} {kind}\nLOOKUP_TABLE default"
            block(header, values, kind)
