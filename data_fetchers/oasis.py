"""Grey-matter maps with dementia ratings from OASIS-1, through nilearn."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from neurosir.errors import InputError
from neurosir.formats.base import PathLike
from neurosir.spaces import Volume

from .dataset import Dataset, build_cohort, named_levels
from .download import DownloadError, cache_folder, mirror, one_at_a_time, set_aside
from .standard import ICBM152

CITATION = (
    "Marcus DS, Wang TH, Parker J, Csernansky JG, Morris JC, Buckner RL (2007). Open Access Series of "
    "Imaging Studies (OASIS): cross-sectional MRI data in young, middle aged, nondemented, and demented "
    "older adults. Journal of Cognitive Neuroscience 19(9), 1498-1507."
)
AGREEMENT = "https://sites.wustl.edu/oasisbrains/"
TABLE = "oasis1/oasis_cross-sectional.csv"
"""Where nilearn keeps it."""


def _people(ratings: pd.DataFrame, paths: list[str]) -> pd.DataFrame:
    """The rows of the table in the order of the maps, whose folders are named by ID."""
    ids = [Path(path).parent.name for path in paths]
    if sorted(ratings["id"]) != sorted(ids):
        raise DownloadError("The OASIS table does not have exactly one row for each map.")
    table = ratings.set_axis(list(ratings["id"])).loc[ids].rename(columns={"mf": "sex"})
    impaired = (table["cdr"] > 0).astype(float).where(table["cdr"].notna())
    return table.assign(dementia=named_levels(impaired, {0: "no", 1: "yes"}))


def fetch_oasis(
    outcome: str = "dementia",
    covariates: Sequence[str] = ("age", "sex", "etiv"),
    *,
    accept_terms: bool = False,
    n_subjects: int | None = None,
    data_dir: PathLike | None = None,
) -> Dataset:
    """Modulated grey-matter maps of up to 403 adults, inside the MNI grey-matter mask.

    Parameters
    ----------
    outcome : str
        A column of the study's table, in lower case. "dementia" is "yes" where the rating "cdr" is above 0.
    covariates : sequence of str
        People who lack one of these or the outcome are left out, and listed in ``cohort.exclusions``.
    accept_terms : bool
        Must be true: the download tells the host that you agree to the OASIS data use agreement.
    n_subjects : int, optional
        Take only the first people. The whole archive is downloaded all the same.
    data_dir : path, optional
        Where to keep the files.
    """
    if not accept_terms:
        raise InputError(
            f"OASIS has a data use agreement. Read it at {AGREEMENT} and pass accept_terms=True."
        )
    from nilearn import datasets, image

    with one_at_a_time(folder := cache_folder(data_dir), "oasis"):
        try:
            study = datasets.fetch_oasis_vbm(n_subjects, data_dir=folder, url=mirror())
        except OSError as error:
            raise DownloadError(f"OASIS could not be fetched: {error}") from error
        except (KeyError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            kept = set_aside(folder / TABLE)
            raise DownloadError(f"What came as the OASIS table is not one; see {kept}. Try again.") from error
    paths = study.gray_matter_maps
    space = Volume(image.resample_to_img(datasets.load_mni152_gm_mask(2), paths[0], interpolation="nearest"))
    cohort = build_cohort(paths, _people(study.ext_vars, paths), space, outcome, covariates)
    terms = f"The OASIS data use agreement applies: {study.data_usage_agreement}"
    return Dataset(space, (CITATION, ICBM152), terms, cohort)
