"""The container of a model file: groups of numeric arrays and one JSON text, in netCDF-4."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..errors import InputError
from .datatree import Variables

FORMAT = "neurosir-model"
VERSION = 2
MAX_BYTES = 8 * 2**30
MAX_INFLATION = 1100
"""Deflate packs no tighter than 1032 to 1, so a file cannot hold more than this many times its size."""
CHUNKED_FROM = 4096
"""Arrays of this many bytes get checksums; for smaller ones the chunk index would outweigh the data."""

type Groups = dict[str, dict[str, np.ndarray]]


def write_file(path: Path, groups: dict[str, Variables], settings: str, version: int) -> None:
    """Write the arrays, with `settings` as an attribute of the root."""
    import h5netcdf

    with h5netcdf.File(path, "w") as file:
        file.attrs.update({"format": FORMAT, "format_version": version, "settings": settings})
        for group_name, variables in groups.items():
            group = file.create_group(group_name)
            group.dimensions = {
                dim: size for dims, x in variables.values() for dim, size in zip(dims, x.shape, strict=True)
            }
            for name, (dims, values) in variables.items():
                if values.dtype == object:
                    group.create_variable(name, dims, h5py.string_dtype(), data=values)
                    continue
                options: dict[str, Any] = {"fletcher32": True} if values.nbytes >= CHUNKED_FROM else {}
                if options and values.dtype.kind in "iu":
                    options |= {"compression": "gzip", "compression_opts": 1, "shuffle": True}
                values = values.astype(np.uint8) if values.dtype == bool else values
                group.create_variable(name, dims, data=values, **options)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Report whatever goes wrong with a file's content as a fault of that file."""
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
        OverflowError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} cannot be loaded as a model: {cause}.") from error


def _open(path: Path) -> h5py.File:
    if not path.is_file():
        raise InputError("it is a folder, not a file" if path.is_dir() else "there is no such file")
    path.open("rb").close()  # says so if reading is not permitted
    if not h5py.is_hdf5(path):
        raise InputError("it is not a netCDF-4 file" if path.stat().st_size else "it is empty")
    try:
        return h5py.File(path, "r", locking="best-effort")
    except OSError as error:
        raise InputError(f"it is truncated or damaged ({error})") from error


def _members(group: h5py.Group, kind: type) -> dict[str, Any]:
    """The groups or arrays that lie in the file itself; links to elsewhere are not followed."""
    names = [name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink)]
    return {name: group[name] for name in names if isinstance(group[name], kind)}


def _arrays(group: h5py.Group) -> dict[str, h5py.Dataset]:
    """The numeric variables, without the dimensions and their coordinates."""
    arrays = _members(group, h5py.Dataset)
    if any(array.external or array.is_virtual for array in arrays.values()):
        raise InputError("it keeps arrays in other files")
    return {name: x for name, x in arrays.items() if x.dtype.kind in "fiu" and not x.is_scale}


def read_file(path: Path) -> tuple[Groups, dict[str, Any]]:
    """The arrays and settings of a model file. Sizes are checked before any array is read."""
    with _open(path) as file:
        name = file.attrs.get("format")
        if not isinstance(name, str | bytes) or name not in (FORMAT, FORMAT.encode()):
            raise InputError("it is a netCDF or HDF5 file, but neurosir's save() did not write it")
        if (version := np.asarray(file.attrs["format_version"]).item()) > VERSION:
            raise InputError(
                f"it has format version {version}, and this release reads up to {VERSION}. Upgrade neurosir"
            )
        groups = {name: _arrays(group) for name, group in _members(file, h5py.Group).items()}
        claimed = sum(math.prod(x.shape) * x.dtype.itemsize for xs in groups.values() for x in xs.values())
        if claimed > min(MAX_BYTES, MAX_INFLATION * path.stat().st_size):
            raise InputError(
                f"it claims {claimed:,} bytes of arrays in a file of {path.stat().st_size:,}, and the limit "
                f"is {MAX_INFLATION} times the file's size or {MAX_BYTES // 2**30} GiB"
            )
        try:
            arrays = {group: {name: x[()] for name, x in xs.items()} for group, xs in groups.items()}
        except OSError as error:
            raise InputError(f"its arrays are damaged ({error})") from error
        return arrays, json.loads(file.attrs["settings"])
