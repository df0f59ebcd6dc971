"""Hippocampal thickness in Fink and colleagues' study of running."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from neurosir.cohort.cells import as_categories
from neurosir.formats.base import PathLike

from . import hippocampus, vertexwiser
from .dataset import Dataset, build_cohort, check_choice
from .download import DownloadError, fetch

THICKNESS = vertexwiser.example("FINK_Tv_ses13.rds")
TABLE = vertexwiser.example("FINK_behdata_ses13.rds")
COLUMNS = ["participant_id", "session", "group"]
CITATIONS = (
    "Fink A, Koschutnig K, Zussner T, et al. (2021). A two-week running intervention reduces symptoms "
    "related to depression and increases hippocampal volume in young adults. Cortex 144, 70-81. "
    "doi:10.1016/j.cortex.2021.08.010",
    vertexwiser.CITATION,
    *hippocampus.CITATIONS,
)
TERMS = f"Maps and table: GPL-3 (VertexWiseR). Scans: see OpenNeuro ds003799. {hippocampus.TERMS}"


def _check_rows(table: pd.DataFrame, count: int, ids: list[str] | None) -> None:
    """The source pairs maps and table rows by position; test that as far as the files allow."""
    people = table["participant_id"].astype(str)
    if len(table) != count or (ids and not all(map(str.startswith, ids, people, strict=False))):
        raise DownloadError(f"The rows of {THICKNESS.path} and {TABLE.path} are not the same scans.")
    if table["session"].nunique() != 2:
        raise DownloadError(f"{TABLE.path} does not have two sessions.")


def fetch_fink(
    outcome: str = "group",
    covariates: Sequence[str] = (),
    *,
    visit: str = "last",
    data_dir: PathLike | None = None,
) -> Dataset:
    """Thickness (mm) on both hippocampi of 48 young adults, on the "0p5mm" template.

    Parameters
    ----------
    outcome : str
        A column of the study's table.
    covariates : sequence of str
        People who lack one of these or the outcome are left out, and listed in ``cohort.exclusions``.
    visit : "first" or "last"
        Which of the two scans to take, by the table's ``session``, so that nobody counts twice.
    data_dir : path, optional
        Where to keep the files.
    """
    check_choice("visit", visit, ["first", "last"])
    space = hippocampus.fetch_hippocampus_template("0p5mm", data_dir=data_dir).space
    values, ids = fetch(THICKNESS, partial(vertexwiser.read_matrix, columns=space.size), data_dir)
    table = fetch(TABLE, partial(vertexwiser.read_frame, needed=COLUMNS), data_dir)
    _check_rows(table, len(values), ids)
    rows = as_categories(table["session"]).cat.codes.to_numpy() == (visit == "last")
    table = table[rows].set_axis([str(who) for who in table["participant_id"][rows]])
    table = table.assign(group=as_categories(table["group"]))
    return Dataset(space, CITATIONS, TERMS, build_cohort(values[rows], table, space, outcome, covariates))
