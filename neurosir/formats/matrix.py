"""Matrices of numbers, as text or in MATLAB's .mat."""

import math
from pathlib import Path

import numpy as np

from . import base
from .base import Maps, Unusable

NUMERIC = ("double", "single", "logical", "int", "uint")


def _read_text(path: Path) -> np.ndarray:
    lines = [
        line for line in path.read_text("utf-8-sig").splitlines() if line.partition("#")[0].strip(" \t,;")
    ]
    if not lines:
        raise Unusable("holds no values.")
    separator = next((mark for mark in ";\t," if mark in lines[0].strip()), None)
    # Between semicolons or tabs, a comma can only be a decimal mark.
    rows = [line.rstrip() if separator == "," else line.rstrip().replace(",", ".") for line in lines]
    try:
        return np.loadtxt(rows, delimiter=separator, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition(";")[0].rstrip(".")
        raise Unusable(f"is not a full matrix of numbers without a header: {cause}.") from None


def _read_matlab(path: Path, feature: str | int | None) -> np.ndarray:
    from scipy.io import matlab

    if matlab.matfile_version(path)[0] > 1:
        raise Unusable("is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    sizes = {name: math.prod(shape) for name, shape, kind in matlab.whosmat(path) if kind.startswith(NUMERIC)}
    names = [name for name, size in sizes.items() if size > 1]
    if not names:
        raise Unusable("holds no numeric matrix.")
    name = base.choose(names, feature, "variable")
    base.check_claim(sizes[name], path.stat().st_size * base.DEFLATE_RATIO)
    base.check_memory(16 * sizes[name])
    return matlab.loadmat(path, variable_names=[name])[name]


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One map of the matrix's own shape. A single row or column is a vector."""
    values = _read_matlab(path, feature) if path.suffix.lower() == ".mat" else _read_text(path)
    if values.ndim == 2 and 1 in values.shape:
        values = values.ravel()
    return Maps(base.as_floats(values)[None], kind="matrix")


def write_map(path: Path, values: np.ndarray) -> None:
    """Write a vector or matrix as comma-separated text."""
    np.savetxt(path, values, fmt="%d" if values.dtype.kind == "i" else "%.9g", delimiter=",")
