"""Rows are paired by position. Their labels, where they have any, must not say otherwise."""

from itertools import combinations
from typing import Any

import pandas as pd

from neurosir.cohort.columns import names_an_id
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text


def row_labels(rows: Any) -> pd.Index | None:
    """A pandas index, or the labels by which Images or a Cohort know their people."""
    if isinstance(rows, pd.Series | pd.DataFrame):
        return rows.index
    if isinstance(rows, dict):  # of columns
        return next((own.index for own in rows.values() if isinstance(own, pd.Series)), None)
    if isinstance(ids := getattr(rows, "ids", None), list):
        return pd.Index(ids)
    table = getattr(rows, "table", None)
    return table.index if isinstance(table, pd.DataFrame) and names_people(table.index) else None


def names_people(labels: pd.Index) -> bool:
    """Whether labels surely say who a row is. Other whole numbers may be left from filtering a table."""
    return labels.inferred_type != "integer" or names_an_id(labels.name)


def check_alignment(**parts: Any) -> None:
    """Refuse parts of a study whose labels put one person on different rows."""
    labelled = {name: labels for name, rows in parts.items() if (labels := row_labels(rows)) is not None}
    for (first, ours), (second, theirs) in combinations(labelled.items(), 2):
        if (row := _first_moved(ours, theirs)) is not None:
            raise InputError(
                f"The rows of the {first} have labels of the {second}, but in another order: row {row} is "
                f"{ours[row]} in the {first} and {theirs[row]} in the {second}. Put them in one order, or "
                "drop an index that does not say who is who."
            )


def _first_moved(ours: pd.Index, theirs: pd.Index) -> int | None:
    """The first row with a label that the other side has elsewhere."""
    if len(ours) != len(theirs):
        return None
    left, right = ([cell_text(label) for label in labels] for labels in (ours, theirs))
    shared = set(left) & set(right)
    if not (names_people(ours) and names_people(theirs)):
        # What may be row numbers counts only if all are shared, and 0, 1, 2… never counts against text.
        default = any(labels.equals(pd.RangeIndex(len(labels))) for labels in (ours, theirs))
        if set(left) != set(right) or (default and ours.inferred_type != theirs.inferred_type):
            return None
    pairs = enumerate(zip(left, right, strict=True))
    return next((row for row, (a, b) in pairs if a != b and (a in shared or b in shared)), None)
