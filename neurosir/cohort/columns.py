"""Finding a table's columns by the names that users type."""

import difflib
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from neurosir.cohort.messages import refuse, some
from neurosir.errors import InputError

_ID_NAMES: tuple[str, ...] = (
    "participantid",
    "subjectid",
    "ptid",
    "participant",
    "subject",
    "subjid",
    "subid",
    "subj",
    "sub",
)
_ID_NAMES += ("patientid", "eid", "rid", "id")


def matching_columns(table: pd.DataFrame, name: str) -> list[str]:
    """The columns spelled as ``name``, or else those that differ only in case, spaces, ``_`` or ``-``."""
    exact = [column for column in table.columns if column == name]
    return exact or [column for column in table.columns if _key(column) == _key(name)]


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a column. The error for an unknown one suggests the nearest names."""
    found = matching_columns(table, name)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"The table has {len(found)} columns named {name!r}: {some(found)}. Rename one.")
    spelling = {_key(column): column for column in table.columns}
    near = [*difflib.get_close_matches(_key(name), spelling), *(key for key in spelling if _key(name) in key)]
    guess = f" Did you mean {some(dict.fromkeys(spelling[key] for key in near), 4)}?" if near else ""
    raise InputError(f"The table has no column {name!r}.{guess} Its columns are {some(table.columns, 15)}.")


def find_columns(table: pd.DataFrame, names: Iterable[str]) -> dict[str, str]:
    """:func:`find_column` for each name, with one error for all that are unknown."""
    found, problems = {}, []
    for name in names:
        try:
            found[name] = find_column(table, name)
        except InputError as error:
            problems.append(str(error))
    refuse(problems)
    return found


def find_id_column(table: pd.DataFrame, in_pattern: Sequence[str] = ()) -> str:
    """The column that says who a row is: one with a usual name, or else the one that names the files."""
    for columns in (in_pattern, table.columns):
        for name in _ID_NAMES:
            for column in columns:
                if _key(column) == name:
                    return find_column(table, column)
    if in_pattern:
        return max(in_pattern, key=lambda column: table[column].nunique())
    raise InputError(
        f"Which column holds the IDs? Name it with --id (id_column=). There are {some(table.columns, 15)}."
    )


def names_an_id(name: object) -> bool:
    """Whether a name is a usual one for a column of IDs."""
    return _key(str(name)) in _ID_NAMES


def listed(names: Iterable | str | None) -> list:
    """Names given as a sequence, or as one text with commas between them."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return [] if names is None else list(names)


def all_listed(texts: Iterable[str] | None) -> list[str]:
    """The names in several texts, such as those of an option that was repeated."""
    return listed(",".join(texts or []))


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", str(name)).casefold()
