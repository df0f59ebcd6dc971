"""Tables as people save them: CSV, TSV and xlsx in, CSV and TSV out."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from neurosir.errors import InputError

type Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""

MAX_TABLE_BYTES = 200_000_000
DEFUSING_MARK = r"^'(?=\s*[=+@-])"
"""Matches the apostrophe that `write_table` puts before text that a spreadsheet would run."""
_HEAD_ROWS = 60
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b\u200e\u200f")
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)")


def read_table(path: str | PathLike[str], *, header: bool = True) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx table without interpreting its cells.

    The separator is found from the content. Empty rows, comment lines, a title above the header and
    repeats of the header are skipped, and spaces around a cell are removed.

    Parameters
    ----------
    path : path
        The table. Of a workbook, the first visible sheet that holds a table is read.
    header : bool
        False for a bare list, all of whose rows are data.

    Returns
    -------
    DataFrame
        Text cells, None where empty, indexed by line number. ``attrs["notes"]`` lists what had to
        be assumed about the layout.
    """
    path = Path(path)
    notes: list[str] = []
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB, the limit for a table.")
        if path.suffix.lower() in {".xls", ".ods", ".numbers", ".sav", ".gz"}:
            raise InputError(f"{path}: {path.suffix} tables are not read. Save it as CSV, TSV or xlsx.")
        workbook = path.suffix.lower() in {".xlsx", ".xlsm"}
        rows, separator = (_workbook_rows(path, notes), "") if workbook else _text_rows(path)
    except OSError as error:
        raise InputError(f"Cannot read the table {path}: {error.strerror or error}.") from error
    rows = [row for row in rows if not (row[1][0].startswith(("# ", "```")) and _filled(row[1]) == 1)]
    if not rows:
        raise InputError(f"{path} is empty.")
    names, body = _split_header(rows, path) if header else ([], rows)
    if header and separator:
        _check_widths(names, body, separator, path, notes)
    frame = _frame(names, body)
    frame.attrs["notes"] = notes
    return frame


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a table without its index: CSV if the name ends in .csv or .csv.gz, otherwise TSV.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Missing cells are
    written as ``n/a``.
    """
    safe = frame.rename(columns=_defuse)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_defuse))
    separator = "," if Path(path).name.lower().removesuffix(".gz").endswith(".csv") else "\t"
    safe.to_csv(path, sep=separator, index=False, na_rep="n/a", lineterminator="\n")


def cell_text(value: Any) -> str:
    """The text of a cell held as a Python value; empty if the cell is."""
    if isinstance(value, str):
        return (value if value.isascii() else value.translate(_INVISIBLE)).strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value).removesuffix(".0")


def _defuse(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs and not _NUMBER.fullmatch(cell) else cell


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _text_rows(path: Path) -> tuple[list[Row], str]:
    """The rows of a text table that are not empty, and its separator."""
    from charset_normalizer import from_bytes

    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is not a text table. Save it as CSV (UTF-8), TSV or xlsx.")
    lines = list(io.StringIO(text.replace("\x1a", ""), newline=None))
    separator = _separator([line[:100_000] for line in lines if line.strip()][:_HEAD_ROWS])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if reader.line_num > start:
                _check_quotes(cells, separator, f"{path}, line {start}")
            rows.append((start, [cell_text(cell) for cell in cells]))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}. Is a quotation mark left open?") from error
    return [row for row in rows if any(row[1])], separator


def _check_quotes(cells: list[str], separator: str, where: str) -> None:
    """Refuse a quoted cell that has swallowed the rows below it."""
    swallowed = (line for cell in cells for line in cell.split("\n")[1:])
    if any(line.count(separator) >= max(len(cells) - 1, 1) for line in swallowed):
        raise InputError(f"{where}: a quotation mark is left open, so the next rows fall into one cell.")


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most cells, consistently. Tabs win, being rare inside cells."""

    def score(separator: str) -> int:
        cuts = [_filled([cell.strip() for cell in row]) - 1 for row in _cut(lines, separator)]
        used = [count for count in cuts if count > 0]
        if not used or 3 * len(used) < len(cuts) - 3:
            return 0
        usual = Counter(used).most_common(1)[0][0]
        return sum(min(count, usual) for count in used)

    if score("\t"):
        return "\t"
    best = max(";|,", key=score)
    return best if score(best) else "\t"


def _cut(lines: list[str], separator: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _workbook_rows(path: Path, notes: list[str]) -> list[Row]:
    """The rows of the first visible sheet that has a header and data of two columns or more."""
    import openpyxl

    fallback: list[Row] = []
    try:
        with path.open("rb") as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()
                lines = enumerate(([_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)
                rows = [row for row in lines if any(row[1])]
                if sum(_filled(cells) > 1 for _, cells in rows) > 1:
                    if len(sheets) > 1:
                        notes.append(f"Of the workbook's {len(sheets)} sheets, {sheet.title!r} was read.")
                    return rows
                fallback = fallback or rows
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl
        raise InputError(f"{path} cannot be read as an xlsx workbook: {error}") from error
    return fallback


def _shown(cell: Any) -> str:
    """A workbook cell as text, with the leading zeros that its format shows (ID 001)."""
    text = cell_text(cell.value)
    if text.isdigit() and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text


def _split_header(rows: list[Row], path: Path) -> tuple[list[str], list[Row]]:
    """The header, which is the first row about as full as any, and the rows of data below it."""
    counts = sorted(_filled(cells) for _, cells in rows[:_HEAD_ROWS])
    full = counts[-2] if len(counts) > 3 else counts[-1]  # one overlong row does not set the bar
    start = next(i for i, (_, cells) in enumerate(rows) if _filled(cells) + (not cells[0]) > 0.7 * full)
    header = rows[start][1]
    body = list(_without_headers(header, rows[start + 1 :], path))
    if not body:
        raise InputError(f"{path} has a header but no rows below it.")
    return header, body


def _folded(cells: list[str]) -> list[str]:
    """A row without its letter case, or the empty cells at its end."""
    end = max((i for i, cell in enumerate(cells, 1) if cell), default=0)
    return [cell.casefold() for cell in cells[:end]]


def _without_headers(header: list[str], rows: list[Row], path: Path) -> Iterator[Row]:
    """Tables that were joined repeat their header. One that differs shows that the columns do too."""
    folded = _folded(header)
    names = {name for name in folded if name[:1].isalpha()}
    for line, cells in rows:
        if cells != header and names.isdisjoint(map(str.casefold, cells[:2])):
            yield line, cells
        elif (own := _folded(cells)) != folded:
            if len(names.intersection(own)) > max(1, len(names) / 2):
                raise InputError(
                    f"{path}, line {line} is a second header, and differs from the first. Were two tables "
                    "joined? Give them the same columns in the same order."
                )
            yield line, cells


def _check_widths(header: list[str], body: list[Row], separator: str, path: Path, notes: list[str]) -> None:
    """Refuse rows whose cells cannot be told to lie under the right names."""
    width = len(header)
    long = [(line, cells) for line, cells in body if any(cells[width:])]
    widths = {len(cells) for _, cells in body}
    if long and separator == "\t" and len(widths) == 1 and min(widths) > width + 1:
        notes.append(f"The table's last {min(widths) - width} columns have no name.")
    elif long:
        line, cells = long[0]
        hint = "Is a separator inside a cell not quoted, or is a column (such as R's row names) unnamed?"
        raise InputError(f"{path}, line {line} has {len(cells)} cells, but the header has {width}. {hint}")
    named = max(i for i, name in enumerate(header, 1) if name)
    if short := [line for line, cells in body if len(cells) < named]:
        notes.append(
            f"{len(short)} of the table's rows (the first on line {short[0]}) have fewer cells than "
            "the header; their last columns were read as empty."
        )


def _frame(header: list[str], body: list[Row]) -> pd.DataFrame:
    """Rows of any length as a frame, without the columns that have neither a name nor a value."""
    rows = [header, *(cells for _, cells in body)]
    width = max(map(len, rows))
    frame = pd.DataFrame(
        [[cell or None for cell in cells] + [None] * (width - len(cells)) for cells in rows],
        index=pd.Index([0, *(line for line, _ in body)], name="line"),
        dtype=object,
    ).dropna(axis="columns", how="all")
    frame.columns = [name or f"column {i + 1}" for i, name in frame.iloc[0].items()]
    return frame.iloc[1:]
