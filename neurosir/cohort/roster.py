"""Who takes part: the table's rows after selection, with their outcome and covariates."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurosir.cohort.cells import (
    as_categories,
    decimal_marks,
    declared_order,
    is_missing,
    level_key,
    names_a_site,
    typed,
)
from neurosir.cohort.columns import find_column, find_columns, find_id_column, listed, names_an_id
from neurosir.cohort.encoder import CovariateEncoder, refuse_identifier
from neurosir.cohort.messages import DROP_MISSING, people, refuse, some
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text, read_table

type Selection = Mapping[str, Any] | Sequence[str] | str | None
_LOW_CODES = (-1, -3, -4, -7, -8, -9, -99, -999, -9999)
_HIGH_CODES = (77, 88, 99, 777, 888, 999, 7777, 8888, 9999, 99999, 88.8, 888.8)
_CLEAR_OF_ZERO = 5
"""Any negative number is a code among values that are so many standard deviations above 0."""


class Roster:
    """A table's rows on their way to a cohort, with a record of who is left out.

    Attributes
    ----------
    table : DataFrame
        Text cells of the rows still in, indexed by line.
    folder : Path or None
        Where the table's file is.
    """

    def __init__(self, table: str | os.PathLike[str] | pd.DataFrame) -> None:
        self.folder, self._declared = None, {}
        if isinstance(table, pd.DataFrame):
            cells = [[cell_text(cell) or None for cell in row] for row in table.to_numpy(dtype=object)]
            self.table = pd.DataFrame(cells, range(1, len(table) + 1), map(cell_text, table.columns), object)
            if table.index.name is not None and table.index.name not in table.columns:
                self.table.insert(0, str(table.index.name), [cell_text(who) or None for who in table.index])
            self._declared = {
                cell_text(name): cells.set_axis(self.table.index)
                for name, cells in table.select_dtypes("category").items()
            }
        else:
            path = Path(os.path.expanduser(table))  # noqa: PTH111 (pathlib's raises on Excel's ~$name.xlsx)
            self.table, self.folder = read_table(path), path.parent
        if self.table.empty:
            raise InputError("The table has no rows.")
        self.notes: list[str] = list(self.table.attrs.pop("notes", []))
        self.exclusions: list[tuple[str, str, str]] = []
        self.id_column, self.drop_missing = "", False
        self.levels: tuple[Any, ...] | None = None
        self.site: str | None = None
        self.outcome: pd.Series | None = None
        self.covariates = pd.DataFrame(index=self.table.index)
        self._undeclared: list[str] = []
        self._known: dict[str, Sequence[Any]] = {}
        self._marks = decimal_marks(
            cell for cell in self.table.head(50).to_numpy().ravel() if isinstance(cell, str)
        )

    @property
    def ids(self) -> list[str]:
        """Who each remaining row is."""
        return self.texts(self.id_column)

    def texts(self, column: str) -> list[str]:
        """The cells of a column, with ``""`` for empty."""
        return [cell if isinstance(cell, str) else "" for cell in self.table[column]]

    def enrol(
        self,
        in_pattern: Sequence[str] = (),
        *,
        outcome: str | None = None,
        levels: Sequence[Any] | str | None = None,
        covariates: Sequence[str] | str | None = (),
        categorical: Mapping[str, Sequence[Any]] | Sequence[str] | str | None = (),
        site: str | None = None,
        id_column: str | None = None,
        select: Selection = None,
        drop_missing: bool = False,
        repeated: bool = False,
    ) -> None:
        """Pick the rows and type the columns. See ``Cohort.from_table`` for the options."""
        known = categorical if isinstance(categorical, Mapping) else {}
        covariates, categorical, wanted = listed(covariates), listed(categorical), _selection(select)
        single = [name for name in (outcome, site, id_column) if name is not None]
        found = find_columns(self.table, [*single, *covariates, *categorical, *wanted, *in_pattern])
        self.drop_missing = drop_missing
        self._known = {found[name]: own for name, own in known.items()}
        self.id_column = (
            found[id_column]
            if id_column
            else find_id_column(self.table, [found[name] for name in in_pattern])
        )
        if site is not None:
            self.site = next((name for name in covariates if found[name] == found[site]), site)
            covariates += [] if self.site in covariates else [site]
        roles = [self.id_column, *(found[name] for name in [outcome, *covariates] if name is not None)]
        refuse(
            [
                f"Column {column!r} is used twice among the ID, the outcome and the covariates."
                for column, count in Counter(roles).items()
                if count > 1
            ]
            + [
                f"{name!r} is declared categorical but is no covariate."
                for name in categorical
                if found[name] not in roles
            ]
        )
        accepted: dict[str, list[str]] = {}
        for name, values in wanted.items():
            accepted.setdefault(found[name], []).extend(values)
        self._select(accepted)
        self._check_ids(repeated)
        declared = {found[name] for name in [*categorical, site] if name is not None}
        if outcome is not None and not listed(levels) and found[outcome] in self._declared:
            own = self._declared[found[outcome]].loc[self.table.index]
            levels = [cell_text(level) for level in declared_order(own) or ()]
            if pd.api.types.is_numeric_dtype(own.cat.categories):
                del self._declared[found[outcome]]  # numbers have an order of their own
        if outcome is not None and listed(levels):
            self._pick_levels(outcome, found[outcome], listed(levels))
        elif outcome is not None:
            self.outcome = self._typed(outcome, found[outcome], found[outcome] in declared)
        elif listed(levels):
            raise InputError("Levels are given, but no outcome.")
        for name in covariates:
            self._add_covariate(name, found[name], found[name] in declared)
        self._handle_missing_cells()

    def lacking(self, reasons: Mapping[int, str], problems: Sequence[str], hint: str = "") -> None:
        """Stop with ``problems``, or under ``drop_missing`` leave out the rows at the keys of ``reasons``."""
        if len(reasons) == len(self.table):
            refuse(problems, f"{hint} That leaves nobody.".strip())
        if not self.drop_missing:
            refuse(problems, f"{hint} To leave out the {people(len(reasons))}, use {DROP_MISSING}.".strip())
        if reasons:
            self.notes.append(f"Left out for missing data: {people(len(reasons))}.")
            self._leave_out(reasons)

    def check_covariates(self) -> pd.DataFrame:
        """The covariates of those who remain, checked for use in a fit if there is an outcome."""
        covariates = self.covariates.set_axis(self.ids)
        for name in covariates.select_dtypes("category"):
            covariates[name] = covariates[name].cat.remove_unused_categories()
        if self.outcome is not None and len(covariates) > 1:
            for name in self._undeclared:
                refuse_identifier(covariates[name])
            CovariateEncoder.fit(covariates, len(covariates), site=self.site)
        return covariates

    def finish(self) -> tuple[pd.Series | None, pd.DataFrame | None]:
        """The outcome and covariates of those who remain."""
        covariates = self.check_covariates()
        for name in covariates:
            self._point_out_codes(covariates[name])
        for name in self._undeclared if self.outcome is not None else ():
            if rare := [level for level, count in covariates[name].value_counts().items() if count == 1]:
                self.notes.append(f"Only one person has {name} {some(rare)}. Is it misspelled?")
        outcome = self.outcome
        if outcome is not None:
            present = set(outcome)
            if lost := [level for level in self.levels or () if level not in present]:
                raise InputError(
                    f"After those with missing data are left out, nobody has {outcome.name} {some(lost)}."
                )
            outcome = outcome.astype(object).infer_objects().set_axis(self.ids)
            self._point_out_codes(outcome)
        return outcome, covariates if covariates.shape[1] else None

    def _leave_out(self, reasons: Mapping[int, str]) -> None:
        ids = self.ids
        self.exclusions += [("person", ids[row], reasons[row]) for row in sorted(reasons)]
        self._keep(np.array([row not in reasons for row in range(len(ids))]))

    def _keep(self, rows: np.ndarray) -> None:
        self.table, self.covariates = self.table[rows], self.covariates[rows]
        self.outcome = None if self.outcome is None else self.outcome[rows]

    def _select(self, wanted: dict[str, list[str]]) -> None:
        everyone, count = dict.fromkeys(self.ids), len(self.table)
        for column, values in wanted.items():
            self._keep(self._match(column, values, "The selection") >= 0)
        if count > len(self.table):
            rule = " and ".join(
                f"a listed {column}"  # the notes name nobody
                if column == self.id_column or names_an_id(column)
                else f"{column} = {' or '.join(values)}"
                for column, values in wanted.items()
            )
            self.notes.append(f"Selected {len(self.table)} of {count} rows, those with {rule}.")
            kept = {"", *self.ids}
            self.exclusions += [("person", who, f"no row with {rule}") for who in everyone if who not in kept]

    def _match(self, column: str, values: Sequence[Any], what: str) -> np.ndarray:
        """For each row, which of ``values`` its cell is, or -1. Every value must occur."""
        texts = self.texts(column)
        keys = {text: level_key(text) for text in texts}
        if absent := [repr(value) for value in values if level_key(value) not in keys.values()]:
            there = some(
                (f"{text or '(empty)'} ({count})" for text, count in Counter(texts).most_common()), 15
            )
            raise InputError(f"{what} {some(absent)} matches no row of column {column!r}, which has {there}.")
        position = {level_key(value): i for i, value in enumerate(values)}
        return np.array([position.get(keys[text], -1) for text in texts])

    def _check_ids(self, repeated: bool) -> None:
        lines: dict[str, list[int]] = {}
        for who, line in zip(self.ids, self.table.index, strict=True):
            lines.setdefault("" if is_missing(who) else who, []).append(line)
        where = "line" if self.folder else "row"
        if "" in lines:
            raise InputError(f"Column {self.id_column!r} has no ID on {where} {some(lines[''])}.")
        if not repeated:
            refuse(
                [
                    f"{who} is repeated, on {where}s {some(found)}."
                    for who, found in lines.items()
                    if len(found) > 1
                ],
                "Each person may appear once. Pick one visit with --select COLUMN=VALUE (select=), such as "
                "VISCODE=bl. For validation grouped by person, pass repeated=True.",
            )

    def _pick_levels(self, name: str, column: str, levels: list[Any]) -> None:
        if len({level_key(level) for level in levels}) < max(len(levels), 2):
            raise InputError(f"Two or more different levels are needed, but they are {some(levels)}.")
        codes, texts = self._match(column, levels, "The level"), self.texts(column)
        self.levels = tuple(levels)
        self.outcome = pd.Series(
            [levels[code] if code >= 0 else None for code in codes], self.table.index, object, name
        )
        outside = {row: text for row, text in enumerate(texts) if codes[row] < 0 and not is_missing(text)}
        if outside:
            counts = some(f"{text} ({count})" for text, count in Counter(outside.values()).most_common())
            which = f": {counts}" if len(set(outside.values())) <= 8 else ""
            self.notes.append(
                f"Left out because {name} is none of {some(levels)}: {people(len(outside))}{which}."
            )
            self._leave_out(
                {row: f"{name} is {text}, not one of {some(levels)}" for row, text in outside.items()}
            )

    def _typed(self, name: str, column: str, category: bool) -> pd.Series:
        cells = pd.Series(self.texts(column), self.ids, object, name)
        if column in self._declared:
            levels = self._declared[column].cat.categories.map(cell_text)
            cells = pd.Series(pd.Categorical(cells.where(cells != ""), levels), name=name)
        elif column in self._known:
            cells = as_categories(cells, na_is_level=name == self.site, known=self._known[column])
        cells = typed(cells, category=category, marks=self._marks)
        if column not in self._declared and (count := sum(level_key(cell) == "na" for cell in cells)):
            self.notes.append(
                f"NA in {name} was read as a category, for {people(count)}. "
                "Empty those cells if they are missing."
            )
        return cells.set_axis(self.table.index)

    def _add_covariate(self, name: str, column: str, declared: bool) -> None:
        cells = self._typed(name, column, declared or names_a_site(column, self.texts(column)))
        self.covariates[name] = cells
        if isinstance(cells.dtype, pd.CategoricalDtype) and not (declared or column in self._declared):
            self._undeclared.append(name)
            if all(level.isdigit() for level in cells.cat.categories):
                self.notes.append(f"The numbers in {name} were read as categories, because they name places.")

    def _handle_missing_cells(self) -> None:
        columns = [self.covariates[name] for name in self.covariates]
        ids, problems = self.ids, []
        gaps: dict[int, list[str]] = {}
        for cells in columns if self.outcome is None else [self.outcome, *columns]:
            rows = np.flatnonzero(cells.isna())
            if rows.size:
                written = self.table[find_column(self.table, str(cells.name))].iloc[rows].dropna().unique()
                problems.append(
                    f"{cells.name} is missing for {people(rows.size)}: {some(ids[row] for row in rows)}."
                    + (f" Read as missing: {some(map(repr, written))}." if len(written) else "")
                )
            for row in rows.tolist():
                gaps[row] = [*gaps.get(row, []), cells.name]
        found = find_columns(self.table, [name for name in self._undeclared if not names_a_site(name)])
        texts = (text for column in found.values() for text in self.texts(column))
        hint = "If NA is a category, declare its column with --categorical." if "NA" in texts else ""
        self.lacking({row: f"missing {some(names)}" for row, names in gaps.items()}, problems, hint)

    def _point_out_codes(self, cells: pd.Series) -> None:
        """Note codes that are a column's only negatives, or are far from its other values. They are kept."""
        values = pd.to_numeric(cells.astype(object), errors="coerce")
        low, high = values.isin(_LOW_CODES), values.isin(_HIGH_CODES)
        signed = (values[~low] < 0).any() or values[~high].isin((-1, 0, 1)).all()
        coded = (low & (not signed)) | (high & (values > 2 * values[~low & ~high].abs().max()))
        rest = values[(values >= 0) & ~coded]
        if 2 * len(rest) > len(values) and rest.median() > _CLEAR_OF_ZERO * rest.std() > 0:
            coded |= values < 0
        if coded.any():
            self.notes.append(
                f"{cells.name} is {' or '.join(f'{code:g}' for code in sorted(set(values[coded])))} for "
                f"{people(coded.sum())}. ADNI and others write such codes for missing values, but they were "
                "used as they stand. Empty those cells if they are missing."
            )


def _selection(select: Selection) -> dict[str, list[str]]:
    """The accepted values of each column, from a mapping or from texts such as ``VISCODE=bl``."""
    if isinstance(select, Mapping):
        return {
            column: [
                cell_text(value) for value in (values if pd.api.types.is_list_like(values) else [values])
            ]
            for column, values in select.items()
        }
    wanted: dict[str, list[str]] = {}
    for rule in [select] if isinstance(select, str) else select or ():
        column, equals, value = rule.partition("=")
        if not equals:
            raise InputError(f"A selection is written COLUMN=VALUE, such as VISCODE=bl, not {rule!r}.")
        wanted.setdefault(column.strip(), []).append(value.strip())
    return wanted
