"""What the text of a column means: numbers, categories or missing values."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from neurosir.cohort.messages import some
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text

_MISSING = frozenset({"", "n/a", "#n/a", "n.a.", "nan", "<na>", "null", ".", "-", "--", "–", "—", "?"})
_MISSING |= {"#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}  # of SPSS and spreadsheets
_SITE_NAME = re.compile(
    r"(.*[\W_]|scan|study)?(site|cent(er|re)|scanner|country|continent)[\W_]?(id|no|num|number|code|key)?",
    re.I,
)
_POINT = re.compile(r"[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.I | re.A)
_COMMA = re.compile(r"[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?|,\d+)(e[+-]?\d+)?", re.I | re.A)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}"
    r"|[a-z]{3,9} \d\d?,? \d{4}|(19|20)\d\d[-/](0[1-9]|1[0-2]))([ T].*)?"
    r"|(-?\d+ days?,? \+?)?\d\d?:[0-5]\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    re.I,
)
_WITH_UNIT = re.compile(r"[<>~$€£(]?\s*[+-]?\d[\d.,]*\s*([^\W\d]+[23]?|[%+)-])?")
_TYPOGRAPHY = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})


def is_missing(text: str, *, na_is_level: bool = False) -> bool:
    """Whether a cell says that there is no value. ``None`` never does: it is a usual group name."""
    folded = text.casefold()
    return folded in _MISSING or (folded == "na" and not na_is_level)


def names_a_site(column: object, texts: Iterable[str] = ()) -> bool:
    """Whether a column's name says that its values are places, even if they are numbers.

    A longer name, such as ``age_center``, does not if its ``texts`` have negative numbers or fractions.
    """
    if not (found := _SITE_NAME.fullmatch(str(column))):
        return False
    values = [value for text in texts if found[1] for value in readings(text).values()]
    return all(value >= 0 and value.is_integer() for value in values)


def readings(text: str) -> dict[str, float]:
    """The finite values of a cell, by decimal mark. ``1,234`` has two; text has none."""
    text = text.translate(_TYPOGRAPHY)
    found = {}
    if _POINT.fullmatch(text):
        found["."] = float(re.sub("[, ']", "", text))
    if _COMMA.fullmatch(text):
        found[","] = float(re.sub("[. ']", "", text).replace(",", "."))
    return {mark: value for mark, value in found.items() if math.isfinite(value)}


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    options = (readings(text) for text in set(texts) if "," in text or "." in text)
    return {mark for found in options if len(found) == 1 for mark in found}


def level_key(value: object) -> str:
    """What two spellings of a category share: ``cn.`` is ``CN``, ``1.0`` is ``1`` and ``.50`` is ``0.5``.

    ``1.10`` to ``1.40`` keep their zero, since they may count on from ``1.9``.
    """
    text = unicodedata.normalize("NFKC", cell_text(value))
    text = text.rstrip(".,;") or text
    if whole := re.fullmatch(r"0*(\d+)([.,]0{1,2})?", text):
        return whole[1]
    if decimal := re.fullmatch(r"(\d*)[.,](\d+)", text):
        units, digits = decimal[1] or "0", decimal[2]
        numbering = int(units) and re.fullmatch("[1-4]0|0+", digits)
        return f"{units}.{digits if numbering else digits.rstrip('0')}"
    return " ".join(text.split()).casefold()


def as_categories(cells: pd.Series, *, na_is_level: bool = False, known: Iterable[object] = ()) -> pd.Series:
    """Cells as sorted categories (numbers by value), each under its commonest spelling.

    A cell that is one of the ``known`` levels is never missing. Otherwise ``NA`` among numbers always is,
    and ``-`` is unless there is also ``+``.
    """
    texts = [cell_text(cell) for cell in cells]
    levels = {level_key(level) for level in known}
    others = levels | {text for text in texts if not is_missing(text)}
    if others and all(map(readings, others)):
        na_is_level = False
    if "+" in others:
        levels |= {"-", "–"}
    counts = Counter(
        text for text in texts if not is_missing(text, na_is_level=na_is_level) or level_key(text) in levels
    )
    spelling: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spelling.setdefault(
            level_key(text), re.sub(r"^(\d+)[.,]0$", r"\1", unicodedata.normalize("NFC", text))
        )
    order = sorted(spelling, key=lambda key: (readings(key).get(".", math.inf), key))
    values = [spelling[level_key(text)] if text in counts else None for text in texts]
    return pd.Series(pd.Categorical(values, [spelling[key] for key in order]), cells.index, name=cells.name)


def declared_order(cells: pd.Series) -> list[Any] | None:
    """The order of a Categorical that is ordered, or has two categories that are not merely sorted."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    present = cells.cat.remove_unused_categories().cat.categories
    chosen = cells.cat.ordered or (len(present) == 2 and not present.is_monotonic_increasing)
    return list(present) if chosen else None


def as_numbers(cells: pd.Series, *, marks: Iterable[str] = (), hint: str = "") -> pd.Series:
    """Cells as float64, NaN where missing. ``marks`` are the decimal marks seen elsewhere in the table."""
    if pd.api.types.is_numeric_dtype(cells):
        return pd.Series(cells.to_numpy(float, na_value=np.nan), cells.index, name=cells.name)
    texts = [cell_text(cell) for cell in cells]
    options = {text: readings(text) for text in set(texts) if not is_missing(text)}
    rows = list(zip(row_names(cells), texts, strict=True))
    if odd := [f"{text!r} for {who}" for who, text in rows if options.get(text) == {}]:
        raise InputError(
            f"Column {cells.name!r} should hold numbers, but has {some(odd)}. "
            f"Write a number there, or leave the cell empty if it is unknown. {hint}".strip()
        )
    chosen = _settle(options, set(marks))
    for who, text in rows:
        if text in options and text not in chosen:
            raise InputError(
                f"Column {cells.name!r} has {text!r} for {who}, which may be {options[text]['.']:g} or "
                f"{options[text][',']:g}. Save the column without thousands separators, and with a "
                "decimal point and four decimals if it has fractions."
            )
    return pd.Series([chosen.get(text, np.nan) for text in texts], cells.index, float, cells.name)


def _settle(options: dict[str, dict[str, float]], table_marks: set[str]) -> dict[str, float]:
    """The value of each text whose reading is clear from itself, its column or else the table."""
    clear = {text: found for text, found in options.items() if len(set(found.values())) == 1}
    own = decimal_marks(clear)
    grouping = {sign for text, found in clear.items() for sign in ".," if sign in text and sign not in found}
    chosen = {text: next(iter(found.values())) for text, found in clear.items()}
    # Beside 950 and 987, 1.316 may well be a thousand and more.
    hundreds = sum(100 <= value < 1000 for value in chosen.values()) > max(1, len(chosen) / 2)
    usual = "," if table_marks == {","} else "."
    for text in options.keys() - clear.keys():
        sign, other = (",", ".") if "," in text else (".", ",")
        if own == {sign} or (sign == usual and not own and not hundreds):
            chosen[text] = options[text][sign]
        elif sign in grouping and own == {other}:
            chosen[text] = options[text][other]
    return chosen


def typed(cells: pd.Series, *, category: bool = False, marks: Iterable[str] = ()) -> pd.Series:
    """A column as float64 or as categories, refusing what is not clearly one or the other.

    Parameters
    ----------
    cells : Series
        Text or values, named for the column. Its index names the rows in messages.
    category : bool
        Whether the user has declared the column to hold categories.
    marks : iterable of str
        The decimal marks seen elsewhere in the table.
    """
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    if category:
        return as_categories(cells, na_is_level=True)
    if pd.api.types.is_bool_dtype(cells):
        return as_categories(cells)
    if pd.api.types.is_numeric_dtype(cells):
        return as_numbers(cells)
    texts = [text for text in map(cell_text, cells) if not is_missing(text)]
    hint = f"If its values are categories, say so with --categorical {cells.name} (or a pandas Categorical)."
    if dates := [text for text in texts if _DATE.fullmatch(text)]:
        raise InputError(
            f"Column {cells.name!r} holds dates or times such as {dates[0]!r}. "
            f"Use a number instead, such as years since the first scan. {hint}"
        )
    numbers = [text for text in texts if readings(text)]
    measured = {text for text in texts if _WITH_UNIT.fullmatch(text)}
    if 2 * len(numbers) >= len(texts) or len(set(numbers)) > 2 or len(measured) > 5:
        return as_numbers(cells, marks=marks, hint=hint)
    return as_categories(cells, na_is_level=names_a_site(cells.name))


def typed_covariate(cells: pd.Series, site: str | None) -> pd.Series:
    """`typed`, where the site holds categories, and so do numbers that name places: no slope fits those.

    Only a short name counts, since nothing here could tell the user of a wrong guess at ``km_to_center``.
    """
    found = _SITE_NAME.fullmatch(str(cells.name))
    places = found is not None and (found[1] or "x").isalpha() and cells.nunique() > 2
    return typed(cells, category=cells.name == site or places)


def row_names(cells: pd.Series | pd.DataFrame) -> list[str]:
    """How messages refer to each row: by its label if that is text, else as ``row 3``."""
    return [label if isinstance(label, str) else f"row {label}" for label in cells.index]
