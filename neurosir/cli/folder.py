"""The result folder: what its files are called, where it may go, and its model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from .. import formats
from ..errors import InputError
from ..estimators.storage import load
from ..formats.atomic import SCRATCH

MODEL, REPORT, FIGURES, VALIDATION = "model.nc", "report.html", "figures", "validation"
EXCLUDED, OUTLIERS = "excluded.tsv", "outliers.tsv"
PRIORS = "priors"
FACTS, STYLE = "report-data.npz", "report-options.json"


class _Checked(Exception):
    """Leaves `atomic_directory` before it writes anything."""


def check_folder(path: Path, overwrite: bool) -> None:
    """Refuse now a folder that would be refused at the end. A run that is killed then leaves no scratch."""
    with suppress(_Checked), formats.atomic_directory(path, overwrite=overwrite):
        raise _Checked


def companion(path: Path, name: str) -> Path:
    """A working file of a folder: beside it, or hidden in it where only that can be written.

    `name` has {} for the folder's own.
    """
    folder = path.resolve()
    if os.access(folder.parent, os.W_OK):
        return folder.parent / name.format(folder.name)
    return folder / (SCRATCH + name.format("run"))


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep other commands from writing this folder. The system frees the lock of one that is killed."""
    file = companion(path, ".{}.neurosir-lock")
    lock, ours = filelock.FileLock(file, blocking=False, mode=0o666, fallback_to_soft=False), True
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another neurosir command is at work on {path}. Wait for it to end, or choose another folder."
        ) from None
    except OSError as error:  # some network file systems have no locks, which is no reason to refuse the job
        ours = not isinstance(error, PermissionError)
    try:
        yield
    finally:
        with suppress(OSError):
            if ours:
                file.unlink()
        lock.release()


def is_finished(path: Path) -> bool:
    """Whether a folder holds a fit that ran to its end, or one that this release cannot judge."""
    with suppress(InputError):
        return not load_model(path).interrupted_
    return (path / MODEL).exists()


def load_model(path: Path) -> Any:
    """The model of a result folder, or a model file."""
    if path.is_dir() and not (path / MODEL).exists():
        raise InputError(f"{path} has no {MODEL}. Give the folder that fit or validate wrote.")
    return load(path / MODEL if path.is_dir() else path)
