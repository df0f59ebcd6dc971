"""What every fetcher returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neurosir.cohort import Cohort
from neurosir.cohort.cells import typed
from neurosir.errors import InputError
from neurosir.spaces import Space


@dataclass(frozen=True)
class Dataset:
    """A template or a study.

    Attributes
    ----------
    space : Space
    citations : tuple of str
        What to cite in a publication that uses the data.
    terms : str
        The conditions of use. They are the data's own, not this package's.
    cohort : Cohort or None
        The people of a study; None for a template.
    """

    space: Space
    citations: tuple[str, ...]
    terms: str
    cohort: Cohort | None = None


def check_choice(name: str, value: object, allowed: Sequence[object]) -> None:
    """Refuse an argument that is not one of ``allowed``."""
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def named_levels(cells: pd.Series, names: Mapping[int, str]) -> pd.Series:
    """A column of numeric codes as categories, in the order of ``names``."""
    codes = typed(cells)
    if unknown := set(codes.dropna()) - set(names):
        raise InputError(f"Column {cells.name!r} has the unexpected codes {sorted(unknown)}.")
    return codes.map(names).astype(pd.CategoricalDtype(list(names.values())))


def build_cohort(
    images: Any, table: pd.DataFrame, space: Space, outcome: str, covariates: Sequence[str]
) -> Cohort:
    """The people who have the outcome and all covariates. The others are listed in ``exclusions``.

    ``table`` is indexed by ID and has its rows in the order of ``images``, an (n, p) array or n paths.
    """
    names = [covariates] if isinstance(covariates, str) else list(covariates)
    for name in (outcome, *names):
        check_choice("A column", name, list(table.columns))
    if outcome in names:
        raise InputError(f"{outcome!r} is the outcome, so it cannot be among the covariates {names}.")
    columns = pd.DataFrame({name: typed(table[name]) for name in (outcome, *names)})
    missing = columns.isna()
    kept = ~missing.any(axis=1).to_numpy()
    cohort = Cohort(
        np.asarray(images)[kept],
        columns.loc[kept, names] if names else None,
        space=space,
        ids=list(table.index[kept]),
        outcome=columns.loc[kept, outcome],
        table=table[kept],
    )
    if isinstance(columns[outcome].dtype, pd.CategoricalDtype):
        cohort.levels = tuple(columns.loc[kept, outcome].cat.remove_unused_categories().cat.categories)
    reasons = [("person", who, f"no {', '.join(row.index[row])}") for who, row in missing[~kept].iterrows()]
    cohort.exclusions = pd.DataFrame(reasons, columns=cohort.exclusions.columns)
    return cohort
