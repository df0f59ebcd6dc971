"""From a pattern such as ``surf/{participant_id}_hemi-{hemi}.gii`` to each person's file."""

import os
import re
import stat
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from neurosir.cohort.cells import is_missing
from neurosir.cohort.columns import find_column, find_id_column, matching_columns
from neurosir.cohort.layers import is_cifti
from neurosir.cohort.messages import refuse, some
from neurosir.cohort.roster import Roster
from neurosir.errors import InputError
from neurosir.formats.tables import read_table

_FIELD = re.compile(r"\{([^{}]*)\}")
_SIDES = re.compile(r"\{([^{}|]+)\|([^{}|]+)\}")
_ESCAPES = re.compile(r"^[/\\~]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])|\x00")


def has_side(pattern: str) -> bool:
    """Whether a pattern stands for both sides."""
    return "{hemi}" in pattern or "{fs_hemi}" in pattern or _SIDES.search(pattern) is not None


def fill_side(pattern: str, hemi: str) -> str:
    """The pattern for one side: ``{hemi}`` becomes L or R, ``{fs_hemi}`` lh or rh, ``{17|53}`` 17 or 53."""
    pattern = _SIDES.sub(r"\1" if hemi == "L" else r"\2", pattern)
    return pattern.replace("{hemi}", hemi).replace("{fs_hemi}", f"{hemi.lower()}h")


def fields(pattern: str) -> list[str]:
    """The columns that a pattern names."""
    if re.search("[{}]", _FIELD.sub("", pattern)):
        raise InputError(f"The pattern {pattern} has a brace without its partner.")
    return _FIELD.findall(pattern)


def expand(pattern: str, roster: Roster, hemi: str | None = None) -> list[str | None]:
    """Each row's path; None where a cell that the pattern needs is empty.

    A cell is inserted as it is. It may lead anywhere only if it is the whole pattern.
    """
    pieces = _FIELD.split(os.fspath(Path(pattern).expanduser()) if pattern.startswith("~") else pattern)
    columns = [roster.texts(find_column(roster.table, name)) for name in pieces[1::2]]
    whole = _FIELD.fullmatch(pattern) is not None
    paths: list[str | None] = []
    problems = []
    for who, *cells in zip(roster.ids, *columns, strict=True):
        if not whole:
            problems += [
                f"{who}: the cell {cell!r} leads out of the folder of {pattern}"
                for cell in cells
                if _ESCAPES.search(cell)
            ]
        pieces[1::2] = [fill_side(cell, hemi) if whole and hemi else cell for cell in cells]
        paths.append(None if any(is_missing(cell, na_is_level=True) for cell in cells) else "".join(pieces))
    refuse(problems)
    return paths


def check_files(paths: Sequence[Sequence[str | None]], patterns: Sequence[str], roster: Roster) -> list[int]:
    """Refuse missing files and files used twice; return the rows that stay.

    ``paths`` has a list for each pattern, with a path for each row.
    """
    users: dict[tuple[int, int] | str, tuple[int, str]] = {}
    ids, reasons, missing, shared, absent = roster.ids, {}, [], [], []
    for row, own in enumerate(zip(*paths, strict=True)):
        for path, pattern in zip(own, patterns, strict=True):
            identity = None if path is None else _identity(path)
            if path is None or identity is None:
                reasons[row] = f"no file {path}" if path else f"an empty cell where {pattern} needs one"
                missing.append(f"{ids[row]} has {reasons[row]}")
                absent += [path] if path else []
            elif identity in users and not (users[identity][0] == row and is_cifti(path)):
                other, other_path = users[identity]
                who = (
                    f"Two sides or measures of {ids[row]}" if other == row else f"{ids[other]} and {ids[row]}"
                )
                shared.append(f"{who} name the same file: {some(dict.fromkeys([other_path, path]))}")
            else:
                users[identity] = row, path
    refuse(shared)
    roster.lacking(reasons, missing, missing_file_hint(absent[0], roster) if absent else "")
    return [row for row in range(len(ids)) if row not in reasons]


def missing_file_hint(path: str, roster: Roster) -> str:
    """The likeliest reason why a path was not found."""
    if roster.folder is not None and _identity(str(roster.folder / path)):
        return (
            f"Paths start from the working directory, but {path} exists beside the table, in {roster.folder}."
        )
    if re.search(r"[*?]", path):
        return "Wildcards are not expanded: name each person's file through the table's columns."
    if Path(path).suffix and os.path.islink(path):  # noqa: PTH114 (Path raises for names that are too long)
        return f"{path} is a link to nothing. Has its content been downloaded?"
    for folder in Path(path).parents:
        if os.path.isdir(folder) and os.access(folder, os.R_OK):  # noqa: PTH112
            held = sorted(entry.name for entry in folder.iterdir())
            return f"The folder {folder.absolute()} holds {some(held, 3) or 'nothing'}."
    return ""


def read_stack_ids(source: str | os.PathLike[str] | Sequence[str], id_column: str) -> list[str]:
    """The IDs of a stack's maps, from a sequence, a file with one on each line, or a table."""
    if isinstance(source, str | os.PathLike):
        table = read_table(source, header=False)
        if table.shape[1] == 1:
            ids = list(table.iloc[:, 0])
            ids = ids[1:] if ids[0].casefold() == id_column.casefold() else ids
        else:
            table = read_table(source)
            column = (
                find_column(table, id_column) if matching_columns(table, id_column) else find_id_column(table)
            )
            ids = list(table[column])
    else:
        ids = [str(who).strip() for who in source]
    refuse(
        [
            f"{who} is in the stack's list of IDs {count} times."
            for who, count in Counter(ids).items()
            if count > 1
        ]
    )
    return ids


def _identity(path: str) -> tuple[int, int] | str | None:
    """What links to one file have in common; None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slow)
    except OSError, ValueError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
