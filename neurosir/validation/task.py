"""A study checked and laid out for cross-validation."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..cohort import Cohort, CovariateEncoder, find_column
from ..cohort.alignment import check_alignment
from ..cohort.cells import as_categories
from ..cohort.columns import matching_columns
from ..cohort.messages import people, some
from ..errors import InputError
from ..estimators.base import SIREstimator
from ..estimators.inputs import as_outcome, check_size, outcome_of, training_inputs
from ..families import Family
from ..priors import as_prior
from .features import Features
from .folds import Fold, balanced_blocks, join_copies, split, strata_of


@dataclass(frozen=True)
class Task:
    """n rows, in an order that does not depend on the table's if they have IDs.

    Attributes
    ----------
    y : (n,)
        Scores, counts, or positions in `levels`.
    rows : (n,) int
        Where each row was in the input.
    people, groups : (n,) int
        Who each row is, and what it is held out with.
    grouped_by : str or None
    """

    cohort: Cohort
    features: Features
    family: Family
    y: np.ndarray
    levels: tuple[Any, ...] | None
    outcome: str
    rows: np.ndarray
    people: np.ndarray
    groups: np.ndarray
    grouped_by: str | None

    @classmethod
    def of(
        cls, model: SIREstimator, X: Any, y: Any, covariates: Any, site: str | None, groups: Any, n_folds: int
    ) -> Task:
        """Check the study as a fit would, and then read its images."""
        model = clone(model)
        images, _, covariates, site = training_inputs(X, model.space, covariates, site)
        outcome = as_outcome(outcome_of(X, y), images, covariates, X)
        family, coded = model._code_outcome(outcome, X)
        if getattr(model, "_order_guessed", False):
            raise InputError(
                f"The outcome is coded 0, 1, …, but levels is {some(model.get_params()['levels'], 10)}. "
                "Pass the labels themselves, or give levels as the numbers."
            )
        family.check(coded, images.names)
        model._options()
        check_size(as_prior(model.prior), len(images), 1)
        cohort = Cohort(images, covariates, site=site, repeated=True)
        CovariateEncoder.fit(cohort.covariates, len(cohort), site=site)  # refuses what a fold would drop
        levels = tuple(map(_plain, model.levels_.tolist())) if hasattr(model, "levels_") else None
        who = np.unique(images.ids or np.arange(len(images)), return_inverse=True)[1]
        table = X.table if isinstance(X, Cohort) else cohort.table
        check_alignment(groups=groups, images=X, outcome=y, covariates=covariates)
        codes, name = _groups(groups, cohort, table, who)
        _check_people(coded, levels, who, n_folds)  # before the images, which may then show copies
        features = Features.of(images)
        if (joined := join_copies(who, features.values)).max() < who.max():
            who, (codes, name) = joined, _groups(groups, cohort, table, joined)
            _check_people(coded, levels, who, n_folds)
        checksums = np.array([zlib.crc32(row.tobytes()) for row in features.values])  # orders tied visits
        rows = np.lexsort((checksums, coded, codes, who))
        features = replace(features, values=features.values[rows], means=features.means[rows])
        title = "outcome" if outcome.name is None else str(outcome.name)
        return cls(
            cohort[rows], features, family, coded[rows], levels, title, rows, who[rows], codes[rows], name
        )

    @cached_property
    def blocks(self) -> np.ndarray:
        """(n,) what no fold divides: the groups or, if those are just people, blocks of balanced sites."""
        ungrouped = np.array_equal(pd.factorize(self.groups)[0], self.people)
        if not (ungrouped and self.levels and self.cohort.site):
            return self.groups
        first = np.unique(self.people, return_index=True)[1]
        sites = _codes(self.cohort.table[self.cohort.site].iloc[first])
        return balanced_blocks(self.y[first], sites)[self.people]

    def strata(self, rows: np.ndarray | slice, n_folds: int) -> np.ndarray:
        """What every fold of these rows should have its share of."""
        return self.y[rows] if self.levels else strata_of(self.y[rows], n_folds)

    def folds(self, n_folds: int, repeats: int, seed: int) -> list[Fold]:
        """The folds of every repeat, each with enough left to train on."""
        folds = split(self.strata(slice(None), n_folds), self.blocks, self.people, n_folds, repeats, seed)
        for fold in folds:
            left = set(self.y[fold.train].tolist())
            lacking = [level for code, level in enumerate(self.levels or ()) if code not in left]
            if lacking or len(left) < 2 or len(set(self.people[fold.train])) < 3:
                what = f"nobody with {some(lacking)}" if lacking else "too few people or different outcomes"
                held = some(dict.fromkeys(self.cohort[fold.test].images.names), 3)
                raise InputError(
                    f"Holding out {held} leaves {what} to train on. The outcome must vary among the rest "
                    f"when any {self.grouped_by or 'fold'} is held out."
                )
        return folds


def _plain(level: Any) -> Any:
    """A level as JSON holds it and as people write it: 1 rather than 1.0."""
    level = level.item() if isinstance(level, np.generic) else level
    if isinstance(level, float) and level.is_integer():
        return int(level)
    return level if isinstance(level, str | int | float) else str(level)


def _codes(cells: pd.Series) -> np.ndarray:
    """(n,) the number of each cell's category, or −1 if it is missing."""
    return as_categories(cells, na_is_level=True).cat.codes.to_numpy(int)


def _groups(
    groups: Any, cohort: Cohort, table: pd.DataFrame, who: np.ndarray
) -> tuple[np.ndarray, str | None]:
    """(n,) the number of each row's group, and what the groups are."""
    word = groups.casefold() if isinstance(groups, str) and not matching_columns(table, groups) else None
    if word == "person" and cohort.ids is None:
        raise InputError("Grouping by person needs IDs: pass a Cohort with ids=, or the IDs as groups=.")
    if groups is None or word == "person":
        return who, "person" if who.max() + 1 < len(who) else None
    if word == "site" and cohort.site is not None:
        cells = cohort.table[cohort.site]
    elif isinstance(groups, str):
        cells = table[find_column(table, groups)]
    elif np.shape(groups) != who.shape:
        raise InputError(f"There are {len(who)} images, but groups has the shape {np.shape(groups)}.")
    else:
        cells = pd.Series(groups, name=getattr(groups, "name", None) or "group")
    codes = _codes(cells)
    if (codes < 0).any():
        missing = some(np.array(cohort.images.names)[codes < 0])
        raise InputError(f"The folds are grouped by {cells.name!r}, which is missing for {missing}.")
    if not codes.any():
        raise InputError(
            f"The folds cannot be grouped by {cells.name!r}: it is {cells.iloc[0]} for everyone."
        )
    return codes, str(cells.name)


def _check_people(y: np.ndarray, levels: tuple[Any, ...] | None, who: np.ndarray, n_folds: int) -> None:
    """Refuse a study with fewer people, in all or at any level, than there are folds."""
    counts = {f"The level {level}": len(set(who[y == code])) for code, level in enumerate(levels or ())}
    for what, count in (counts or {"The study": who.max() + 1}).items():
        if count < n_folds:
            advice = f"Use folds={count} (--folds {count})" if count > 1 else "Leave that level out"
            raise InputError(
                f"{what} has {people(count)}, too few for {n_folds} folds. {advice}, or add people."
            )
