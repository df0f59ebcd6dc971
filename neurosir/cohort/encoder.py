"""Covariates as columns of a design matrix, coded the same way for training and for new people."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from neurosir.cohort.cells import as_numbers, is_missing, level_key, names_a_site, row_names, typed_covariate
from neurosir.cohort.messages import DROP_MISSING, refuse, some
from neurosir.cohort.terms import Bend, Term
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text

SUBSET = "neurosir_subset"
"""Key in ``DataFrame.attrs`` that marks covariates as some of a cohort's rows, such as a fold."""


@dataclass(frozen=True)
class CovariateEncoder:
    """The coding of the covariates, learned from the training people by :meth:`fit`.

    Attributes
    ----------
    columns : tuple of str
        The covariates, in the order of training. Those of an array are ``x0``, ``x1``...
    terms : tuple of Term
        The q columns of the design.
    levels : dict
        For each categorical covariate, the levels present in training.
    absent : dict
        For each categorical covariate, the levels declared but not present. They get the average effect.
    site : str or None
        The covariate whose effects are shrunken.
    pairs : dict
        The two values of each numeric covariate that has no more, such as sex as 0 and 1.
    """

    columns: tuple[str, ...]
    terms: tuple[Term, ...]
    levels: dict[str, list[str]]
    absent: dict[str, list[str]]
    site: str | None = None
    pairs: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def fit(cls, covariates: Any, n: int, *, site: str | None = None) -> CovariateEncoder:
        """Learn the coding.

        A constant or collinear covariate is an error, except in a row subset of a ``Cohort``: a
        fold can lose a rare value by chance, and the term is then dropped.

        Parameters
        ----------
        covariates : DataFrame, Series, array of shape (n, k) or (n,), or None
        n : int
            The number of people.
        site : str, optional
            The covariate that gets one shrunken indicator per level.
        """
        frame = covariate_frame(covariates, n)
        if site is not None and site not in frame.columns:
            raise InputError(f"The site {site!r} is not among the covariates: {some(frame.columns)}.")
        subset = bool(frame.attrs.get(SUBSET))
        terms: list[Term] = []
        levels, absent, pairs = {}, {}, {}
        for name in frame.columns:
            cells = typed_covariate(frame[name], site)
            if isinstance(cells.dtype, pd.CategoricalDtype):
                _refuse_missing(cells, cells.isna().to_numpy())
                shares = cells.value_counts(sort=False, normalize=True).rename(cell_text)
                levels[name], absent[name] = list(shares.index[shares > 0]), list(shares.index[shares == 0])
                if name != site and not isinstance(frame[name].dtype, pd.CategoricalDtype):
                    refuse_identifier(cells)
                if not subset and name == site and len(levels[name]) == n:
                    raise InputError(
                        f"The site {name!r} differs for each of the {n} people, so nobody can be compared "
                        "with others of their site. Is it an ID?"
                    )
                coded = levels[name] if name == site and len(levels[name]) > 1 else levels[name][1:]
                new = [Term(name, level, float(shares[level]), 1.0) for level in coded]
            else:
                values = np.sort(_numbers(cells))  # sorted, so that sums ignore the order of the rows
                varies = values[-1] - values[0] > 1e-13 * np.abs(values).max()
                new = [Term(name, None, float(values.mean()), float(values.std()))] if varies else []
                if not subset and len(distinct := np.unique(values)) == 2:
                    pairs[name] = distinct.tolist()
            if not (new or subset or absent.get(name)):
                raise InputError(
                    f"Covariate {name!r} is {cell_text(cells.iloc[0])} for everyone. Leave it out."
                )
            terms += new
        encoder = cls(tuple(frame.columns), tuple(terms), levels, absent, site, pairs)
        return encoder._independent(encoder.transform(frame, n), drop=subset)

    def with_bends(self, bends: list[Bend]) -> CovariateEncoder:
        """The coding with these bends after their number."""
        terms = sorted([*self.terms, *bends], key=lambda term: self.columns.index(term.column))
        return replace(self, terms=tuple(terms))

    def transform(self, covariates: Any, n: int) -> np.ndarray:
        """The (n, q) float64 design: ``(raw - centers) / scales``, without an intercept.

        Named columns are matched by name, and those of an array by position.
        """
        frame = covariate_frame(covariates, n, positions=self.columns)
        lacking = [name for name in self.columns if name not in frame.columns]
        extra = [name for name in frame.columns if name not in self.columns]
        if lacking or extra:
            faults = [
                f"{word}: {some(names)}"
                for word, names in [("missing", lacking), ("unexpected", extra)]
                if names
            ]
            fitted = f"the covariates {some(self.columns, 30)}" if self.columns else "no covariates"
            raise InputError(f"The model was fitted with {fitted}; {'; '.join(faults)}.")
        raw = {
            name: self._codes(frame[name]) if name in self.levels else _numbers(frame[name])
            for name in self.columns
        }
        design = np.empty((n, len(self.terms)))
        for j, term in enumerate(self.terms):
            values = raw[term.column]
            if isinstance(term, Bend):
                values = term.at(values)
            elif term.level is not None:
                values = np.where(
                    values < 0, term.center, values == self.levels[term.column].index(term.level)
                )
            design[:, j] = (values - term.center) / term.scale
        return design

    @property
    def names(self) -> list[str]:
        """The q labels, such as ``age`` and ``sex[M]``."""
        return [term.name for term in self.terms]

    @property
    def centers(self) -> np.ndarray:
        """(q,) training means of the raw columns."""
        return np.array([term.center for term in self.terms], dtype=float)

    @property
    def scales(self) -> np.ndarray:
        """(q,) training standard deviations of numbers; 1 for indicators."""
        return np.array([term.scale for term in self.terms], dtype=float)

    @property
    def shrunken(self) -> np.ndarray:
        """(q,) bool, True for the indicators of the site."""
        return np.array([term.column == self.site for term in self.terms], dtype=bool)

    @property
    def sources(self) -> np.ndarray:
        """(q,) the position of each term's covariate in ``columns``."""
        return np.array([self.columns.index(term.column) for term in self.terms], dtype=int)

    @property
    def curved(self) -> list[str]:
        """The numbers that have bends."""
        return list(dict.fromkeys(term.column for term in self.terms if isinstance(term, Bend)))

    @property
    def references(self) -> dict[str, str]:
        """The level that each categorical covariate, but for the site, is compared with."""
        return {name: levels[0] for name, levels in self.levels.items() if name != self.site}

    @property
    def categorical(self) -> list[str]:
        """The covariates that hold categories."""
        return list(self.levels)

    def at_unseen_site(self, coded: np.ndarray) -> np.ndarray:
        """(n,) whose site the training set lacks, from what `transform` gives. There must be a site."""
        return ~coded[:, self.shrunken].any(axis=1)

    def to_json(self) -> str:
        """The coding as JSON text."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> CovariateEncoder:
        """The encoder that :meth:`to_json` wrote."""
        saved = json.loads(text)
        terms = tuple((Bend if "knots" in term else Term)(**term) for term in saved["terms"])
        return cls(
            tuple(saved["columns"]),
            terms,
            saved["levels"],
            saved["absent"],
            saved["site"],
            saved.get("pairs", {}),
        )

    def _codes(self, cells: pd.Series) -> np.ndarray:
        """Each person's position in the levels; -1 stands for the average of the levels."""
        name = str(cells.name)
        exact = dict.fromkeys(self.absent[name], -1) | {text: i for i, text in enumerate(self.levels[name])}
        loose = {level_key(text): code for text, code in exact.items()}
        texts = [cell_text(cell) for cell in cells]
        codes = [exact.get(text, loose.get(level_key(text))) for text in texts]
        unknown = np.array([code is None for code in codes], dtype=bool)
        blank = np.array([is_missing(text, na_is_level=name == self.site) for text in texts], dtype=bool)
        _refuse_missing(cells, unknown & blank)
        if unknown.any() and name != self.site:
            who = row_names(cells)
            raise InputError(
                f"Covariate {name!r} has a category that the model has not seen: "
                f"{some(f'{texts[i]!r} for {who[i]}' for i in np.flatnonzero(unknown))}. "
                f"It knows {some(self.levels[name], 20)}."
            )
        return np.array([-1 if code is None else code for code in codes])

    def _independent(self, design: np.ndarray, *, drop: bool) -> CovariateEncoder:
        """Refuse, or drop, each unshrunken term that the terms before it determine."""
        design = design / np.linalg.norm(design, axis=0)
        shrunken, kept, redundant = self.shrunken, np.zeros(0, dtype=int), set()
        basis = design[:, :0]
        for j in np.flatnonzero(~shrunken):
            rest = design[:, j] - basis @ (basis.T @ design[:, j])
            if (length := np.linalg.norm(rest)) > 1e-6:
                basis, kept = np.column_stack([basis, rest / length]), np.append(kept, j)
            elif drop:
                redundant.add(j)
            else:
                weights = np.linalg.lstsq(design[:, kept], design[:, j], rcond=None)[0]
                others = some(self.terms[i].name for i in kept[np.abs(weights) > 1e-5])
                raise InputError(
                    f"Covariate {self.terms[j].name} is collinear with {others}: "
                    "their effects cannot be told apart. Leave one of them out."
                )
        return replace(self, terms=tuple(term for j, term in enumerate(self.terms) if j not in redundant))


def covariate_frame(covariates: Any, n: int, positions: tuple[str, ...] | None = None) -> pd.DataFrame:
    """Covariates of any accepted kind as n rows with text column names; ``positions`` names an array's."""
    if covariates is None:
        return pd.DataFrame(index=range(n))
    if isinstance(covariates, pd.Series):
        if n == 1 and positions and set(positions) <= set(covariates.index):  # one row of a table
            covariates = covariates.to_dict()
        elif covariates.name is not None:
            covariates = covariates.to_frame()
    if isinstance(covariates, dict) and not any(map(np.ndim, covariates.values())):
        covariates = pd.DataFrame([covariates])
    if isinstance(covariates, pd.DataFrame | dict):
        try:
            frame = pd.DataFrame(covariates).rename(columns=str)
        except ValueError as error:
            sizes = some(f"{name} has {np.size(cells)}" for name, cells in covariates.items())
            raise InputError(f"Each covariate needs {n} values, one for each image: {sizes}.") from error
        frame.attrs = dict(getattr(covariates, "attrs", {}))
    else:
        if np.ndim(covariates) not in (1, 2):
            raise InputError("Covariates must be a table, or an array with one row per person.")
        frame = pd.DataFrame(covariates).infer_objects()
        if positions is not None and len(positions) != frame.shape[1]:
            raise InputError(
                f"The model was fitted with {len(positions)} covariates, but {frame.shape[1]} were given."
            )
        frame.columns = list(positions or (f"x{j}" for j in range(frame.shape[1])))
    if len(frame) != n:
        raise InputError(f"There are {n} images, but the covariates have {len(frame)} rows.")
    refuse([f"Covariate {name!r} is given twice." for name in frame.columns[frame.columns.duplicated()]])
    return frame


def looks_like_identifier(cells: pd.Series) -> bool:
    """Whether a typed column has so many categories that they name people rather than groups."""
    return isinstance(cells.dtype, pd.CategoricalDtype) and cells.nunique() > max(5, len(cells) / 2)


def refuse_identifier(cells: pd.Series) -> None:
    """Refuse a typed column that `looks_like_identifier`."""
    if looks_like_identifier(cells):
        raise InputError(
            f"Column {cells.name!r} has {cells.nunique()} different values among {len(cells)} people "
            f"({some(cells.dropna().unique(), 3)}), so it looks like an ID or free text, not like groups."
            + (" If it is the site, say so with --site (site=)." if names_a_site(cells.name) else "")
        )


def _numbers(cells: pd.Series) -> np.ndarray:
    values = as_numbers(cells).to_numpy()
    _refuse_missing(cells, ~np.isfinite(values))
    return values


def _refuse_missing(cells: pd.Series, missing: np.ndarray) -> None:
    if missing.any():
        raise InputError(
            f"Covariate {cells.name!r} is missing (NaN) or infinite for {some(row_names(cells[missing]))}. "
            f"Fill it in or leave those people out, as {DROP_MISSING} does when a table is read."
        )
