"""Text meshes in .m files: ``Vertex i x y z {name=(numbers)}`` and ``Face i a b c``, counted from 1."""

import re
from pathlib import Path

import numpy as np

from . import base
from .base import Maps, Mesh, Unusable

GEOMETRY = ("normal", "rgb", "uv")


def _records(path: Path) -> tuple[np.ndarray, list[str], list[str]]:
    """Sorted vertex numbers, the vertex lines in that order, and the face lines."""
    lines = [line.strip() for line in path.read_text("latin-1").splitlines()]
    vertices = [line for line in lines if line.startswith("Vertex")]
    faces = [line for line in lines if line.startswith("Face")]
    if not vertices or not faces:
        raise Unusable("is truncated or not a .m mesh: it needs Vertex lines and Face lines.")
    numbers, order = np.unique([int(line.split(None, 2)[1]) for line in vertices], return_index=True)
    if len(numbers) < len(vertices):
        raise Unusable("gives the same number to several vertices.")
    return numbers, [vertices[row] for row in order], faces


def _triples(lines: list[str], dtype: type) -> np.ndarray:
    """What follows the keyword and the number on each line."""
    return np.loadtxt(lines, dtype, comments="{", ndmin=2, converters={0: len})[:, 2:]


def read_mesh(path: Path) -> Mesh:
    """Vertices in the order of their numbers."""
    numbers, vertices, faces = _records(path)
    corners = _triples(faces, np.int64)
    if not np.array_equal(np.unique(corners), numbers):
        raise Unusable("is truncated or damaged: its faces do not use exactly the vertices that it lists.")
    return _triples(vertices, np.float64), np.searchsorted(numbers, corners)


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One number of a vertex attribute. ``feature`` is its name, a position from 0, or ``name:position``.

    The default is the first number, which in ``Jfeature`` is the radial distance.
    """
    _, vertices, _ = _records(path)
    names = [name for name in re.findall(r"\b(\w+)=\(", vertices[0]) if name not in GEOMETRY]
    if not names:
        raise Unusable(base.MESH_NOT_MAP)
    asked = "" if feature is None else str(feature)
    name, _, position = (f":{asked}" if asked.isdecimal() else asked).partition(":")
    name = base.choose(names, name or ("Jfeature" if "Jfeature" in names else None), "attribute")
    pattern = re.compile(rf"\b{name}=\(\s*([^()\s][^()]*)\)")
    found = [match[1] for match in map(pattern.search, vertices) if match]
    if len(found) < len(vertices):
        raise Unusable(f"has {name} on only {len(found)} of its {len(vertices)} vertices.")
    table = np.loadtxt(found, ndmin=2, comments=None)
    column = base.choose([str(column) for column in range(table.shape[1])], position or 0, f"{name} position")
    return Maps(base.as_floats(table[None, :, int(column)]), kind="m")


def write(path: Path, mesh: Mesh, values: np.ndarray | None = None) -> None:
    """Write a mesh, with any (V,) values as its ``Jfeature``."""
    with path.open("w", encoding="ascii") as file:
        for row, (x, y, z) in enumerate(mesh[0]):
            attribute = "" if values is None else f" {{Jfeature=({values[row]:.9g})}}"
            file.write(f"Vertex {row + 1} {x:.9g} {y:.9g} {z:.9g}{attribute}\n")
        for row, (a, b, c) in enumerate(mesh[1] + 1):
            file.write(f"Face {row + 1} {a} {b} {c}\n")
