"""A study: people's images with their covariates, indexable by row."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurosir.cohort.alignment import check_alignment, names_people, row_labels
from neurosir.cohort.cells import typed_covariate
from neurosir.cohort.convert import as_images
from neurosir.cohort.encoder import SUBSET, covariate_frame, looks_like_identifier
from neurosir.cohort.images import row_positions
from neurosir.cohort.messages import some
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text


class Cohort:
    """Images and covariates that stay together when scikit-learn splits the rows.

    Parameters
    ----------
    images : array, list of paths or images, stack, or Images
        See :func:`as_images`.
    covariates : DataFrame, Series or array, optional
        One row per person, in the order of the images.
    space : Space, optional
    ids : sequence of str, optional
    outcome : array-like of shape (n,), optional
    site : str, optional
        The covariate whose effects are shrunken.
    table : DataFrame, optional
        Any other columns, such as those to group folds by.
    repeated : bool
        Allow an ID on several rows. Folds must then be grouped by ``ids``.

    Attributes
    ----------
    images : Images
    covariates : DataFrame or None
        float64 and categorical columns. A row subset keeps all the categories.
    levels : tuple of str or None
        The order of a text outcome's levels, if one was given.
    exclusions : DataFrame
        ``kind`` ("person" or "elements"), ``who`` and ``reason`` of everything left out.
    outliers : DataFrame
        ``who`` and ``why`` of people whose maps deserve a look. They are not left out.
    notes : list of str
        Sentences about the study that name nobody.
    """

    ndim = 2

    def __init__(
        self,
        images: Any,
        covariates: Any = None,
        *,
        space: Any = None,
        ids: Sequence[Any] | None = None,
        outcome: Any = None,
        site: str | None = None,
        table: pd.DataFrame | None = None,
        repeated: bool = False,
    ) -> None:
        self.images = as_images(images, space, ids=None if ids is None else [cell_text(who) for who in ids])
        if not repeated and (twice := [who for who, count in Counter(self.ids or ()).items() if count > 1]):
            raise InputError(
                f"Some people are on several rows: {some(twice)}. Keep one row each, or pass "
                "repeated=True and group the folds by person."
            )
        parts = {"outcome": outcome, "covariates": covariates, "table": table, "images": images}
        check_alignment(**parts, IDs=self.images)
        indexes = [
            labels
            for rows in (self.images, *parts.values())
            if (labels := row_labels(rows)) is not None and len(labels) == len(self)
        ]
        index = max(indexes, key=names_people, default=pd.RangeIndex(len(self)))
        self.site = site
        self.covariates = (
            None
            if covariates is None
            else self._typed(covariate_frame(covariates, len(self)).set_axis(index))
        )
        if site is not None and (self.covariates is None or site not in self.covariates.columns):
            raise InputError(f"The site {site!r} is not among the covariates.")
        if isinstance(outcome, pd.DataFrame) and outcome.shape[1] == 1:
            outcome = outcome.iloc[:, 0]
        self.outcome = None if outcome is None else self._aligned(pd.Series(outcome), "outcome", index)
        if table is None:
            table = pd.DataFrame(index=range(len(self))) if self.covariates is None else self.covariates
        self.table = self._aligned(table, "table", index)
        self.levels: tuple[str, ...] | None = None
        self.id_column: str | None = None
        self.exclusions = pd.DataFrame(columns=["kind", "who", "reason"])
        self.outliers = pd.DataFrame(columns=["who", "why"])
        self.notes: list[str] = []

    @classmethod
    def from_table(cls, table: Any, images: Any, space: Any, **options: Any) -> Cohort:
        """Read a table, and find and check each person's files.

        Parameters
        ----------
        table : path or DataFrame
            A CSV, TSV or xlsx table. Column names and levels are matched in any letter case.
        images : str or sequence of str
            A pattern for each measure, such as ``surf/{participant_id}_hemi-{hemi}_thickness.shape.gii``;
            the name of a column of paths; or a stack. Paths start from the working directory.
        space : Space
        outcome : str, optional
            Leave it out to read new people for prediction.
        levels : sequence, optional
            The outcome's levels, in order. Rows with another value are left out and counted.
        covariates, categorical : sequence of str, optional
            The columns to adjust for, and those of them whose numbers are categories. For new people,
            ``categorical`` may map each such column to its levels in training.
        site : str, optional
            A categorical covariate whose effects are shrunken.
        id_column : str, optional
            By default a column with a usual name, or else the one in the pattern.
        select : dict or sequence of str, optional
            The rows to use: ``{"VISCODE": "bl"}`` or ``["VISCODE=bl"]``.
        drop_missing : bool, default False
            Leave out people and elements with missing data, and list them, instead of stopping.
        repeated : bool, default False
            Allow a person on several rows. Folds must then be grouped by ``ids``.
        stack_ids : path or sequence of str, optional
            Whose each map of a stack is.
        measures : sequence of str, optional
            Names for the patterns' measures. By default those of the space, in its order, or else the words
            in which the patterns differ.
        feature : str or int, optional
            The array to take from files that hold several.
        needed : (p,) bool, optional
            For prediction: the elements that must be finite. The others may hold anything.
        """
        from neurosir.cohort.study import from_table

        return from_table(table, images, space, **options)

    @classmethod
    def from_hippunfold(
        cls,
        folder: Any,
        table: Any,
        measures: Sequence[str] | None = None,
        density: str | None = None,
        **options: Any,
    ) -> Cohort:
        """Read a table and a HippUnfold (v1 or v2) output folder, and build the space from the cohort.

        Parameters
        ----------
        folder : path
        table : path or DataFrame
            IDs may be written ``sub-001`` or ``001``.
        measures : sequence of str, optional
            By default those of ``space``, or else thickness.
        density : str, optional
            Such as ``"0p5mm"`` or ``"8k"``. Needed if the folder has several.
        hemis : sequence of str, default ("L", "R")
        label : {"hipp", "dentate"}, default "hipp"
        session : str, optional
            A session, or a column in braces. By default a ``session_id`` column, or each person's only one.
        space : Space, optional
            For prediction: a fitted model's space, which fixes the sides, measures and density.
        **options
            Those of :meth:`from_table` that concern the table, and ``needed``.
        """
        from neurosir.cohort.hippunfold import from_hippunfold

        return from_hippunfold(folder, table, measures=measures, density=density, **options)

    @property
    def space(self) -> Any:
        """The space of the images."""
        return self.images.space

    @property
    def ids(self) -> list[str] | None:
        """Who each row is."""
        return self.images.ids

    @property
    def shape(self) -> tuple[int, int]:
        """People by elements."""
        return self.images.shape

    @property
    def personal_notes(self) -> list[str]:
        """Sentences that name people: who was left out, and whose maps deserve a look."""
        left_out = self.exclusions[self.exclusions["kind"] == "person"]
        return [f"{row.who} was left out: {row.reason}." for row in left_out.itertuples()] + [
            f"{row.who}: {row.why}." for row in self.outliers.itertuples()
        ]

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        covariates = "no covariates" if self.covariates is None else some(self.covariates.columns)
        return f"Cohort({self.shape[0]} people, {self.shape[1]} elements, {covariates})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.images, dtype=dtype)

    def __getitem__(self, rows: Any) -> Cohort:
        """Some of the people. Notes, exclusions and outliers go on describing the whole study."""
        positions = row_positions(rows, len(self))
        subset = copy.copy(self)
        subset.images, subset.table = self.images[positions], self.table.iloc[positions]
        subset.images.is_subset = len(positions) < len(self) or self.images.is_subset
        if self.outcome is not None:
            subset.outcome = self.outcome.iloc[positions]
        if self.covariates is not None:
            subset.covariates = self.covariates.iloc[positions]
            subset.covariates.attrs = {SUBSET: True}
        return subset

    def _aligned(self, rows: Any, what: str, index: pd.Index) -> Any:
        """A frame or series of one row per person, under the labels that all of the cohort shares."""
        if len(rows) != len(self):
            raise InputError(f"There are {len(self)} images, but the {what} has {len(rows)} rows.")
        return rows.set_axis(index)

    def _typed(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """Give each column its type now, so that every fold knows every category."""
        for name in frame.columns:
            cells = typed_covariate(frame[name], self.site)
            # What looks like an ID stays as it came. A fit refuses it, but new people may all differ.
            if name == self.site or not looks_like_identifier(cells):
                frame[name] = cells
        return frame if frame.shape[1] else None
