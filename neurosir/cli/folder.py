"""The result folder: what its files are called, where it may go, and its model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import formats
from ..errors import InputError
from ..estimators.storage import load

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
