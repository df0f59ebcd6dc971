"""The report's files in a result folder."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from .. import formats
from ..errors import InputError
from ..formats.tables import DEFUSING_MARK
from ..report import people
from ..report.figures import MAIN, draw_figures
from ..report.page import render
from ..report.subject import Style, Subject
from .folder import EXCLUDED, FIGURES, OUTLIERS, REPORT, STYLE


def write_report_files(folder: Path, subject: Subject) -> None:
    """Write the figures and the report. No file is replaced until all have been written."""
    pictures = draw_figures(subject)
    contents = {f"{FIGURES}/{name}.png": picture.png for name, picture in pictures.items()}
    contents[f"{FIGURES}/{MAIN}.pdf"] = pictures[MAIN].pdf()
    contents[REPORT] = render(subject, pictures).encode()
    contents[STYLE] = json.dumps(asdict(subject.style), indent=2).encode()
    with ExitStack() as staged:
        for name, content in contents.items():
            staged.enter_context(formats.atomic_file(folder / name, overwrite=True)).write_bytes(content)


def read_style(folder: Path) -> Style:
    """The options that the report was last drawn with."""
    if not (path := folder / STYLE).exists():
        return Style()
    try:
        return Style(**json.loads(path.read_text("utf-8")))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}. Delete it to draw with the defaults.") from None


def read_named(folder: Path, anyone_left_out: bool) -> pd.DataFrame:
    """The people whom --list-ids names."""
    nobody = pd.DataFrame()
    excluded = _read_people(folder / EXCLUDED) if anyone_left_out else nobody
    return people.named(excluded, _read_people(folder / OUTLIERS) if (folder / OUTLIERS).exists() else nobody)


def _read_people(path: Path) -> pd.DataFrame:
    """Without the apostrophe that kept a spreadsheet from running a cell."""
    return formats.read_table(path).replace(DEFUSING_MARK, "", regex=True)
