"""Who took part, as counts and averages that name nobody."""

import re
from collections import Counter

import pandas as pd

from ..cohort import Cohort
from ..formats.tables import cell_text

MOST_CATEGORIES = 8
MOST_REASONS = 8
# The reasons that hold a path, or a figure that is one person's, and what is said instead.
GENERAL = {
    r"no file .*|an empty cell where .*": "an image file is missing",
    r"no value at \d+% of .*": "too much of an image is missing",
}
OUTSIDE_LEVELS = re.compile(r"(.*?) is .*, not one of (.*)", re.DOTALL)


def characteristics(
    y: pd.Series, covariates: pd.DataFrame | None, levels: list[str] | None
) -> list[list[str]]:
    """The usual first table of a paper, header first: a column for everyone and one for each level."""
    columns = {} if covariates is None else {name: covariates[name] for name in covariates}
    labels = y.map(cell_text).to_numpy()
    groups = [("All", labels == labels), *((level, labels == level) for level in levels or [])]
    rows = [["", *(name for name, _ in groups)], ["n", *(f"{chosen.sum():,}" for _, chosen in groups)]]
    for name, cells in (columns if levels else {y.name: y, **columns}).items():
        parts = [cells[chosen] for _, chosen in groups]
        if pd.api.types.is_numeric_dtype(cells):
            rows.append([f"{name}, mean (SD)", *map(_mean_and_sd, parts)])
        elif cells.nunique() > MOST_CATEGORIES:
            rows.append([f"{name}, number of categories", *(str(part.nunique()) for part in parts)])
        else:
            rows += [
                [f"{name} {cell_text(value)}, n (%)", *(_count(part == value) for part in parts)]
                for value in cells.drop_duplicates().sort_values()
            ]
    return rows


def _mean_and_sd(values: pd.Series) -> str:
    if len(values) < 2:
        return "–"
    digits = next((count for count in range(6) if values.std() >= 10.0 ** (1 - count)), 2)
    return f"{values.mean():,.{digits}f} ({values.std():,.{digits}f})".replace("-", "−")


def _count(chosen: pd.Series) -> str:
    return f"{chosen.sum():,} ({chosen.mean():.0%})"


def left_out(cohort: Cohort) -> pd.DataFrame:
    """`who` and `reason` of the people who were left out."""
    return cohort.exclusions.loc[cohort.exclusions["kind"] == "person", ["who", "reason"]]


def named(excluded: pd.DataFrame, outliers: pd.DataFrame) -> pd.DataFrame:
    """`who` and `reason` of those left out, and then of those whose maps deserve a look."""
    rows = [(row.who, f"Left out: {row.reason}") for row in excluded.itertuples()]
    rows += [(row.who, f"Kept, but {row.why}") for row in outliers.itertuples()]
    return pd.DataFrame(rows, columns=["who", "reason"])


def reasons(cohort: Cohort) -> dict[str, int]:
    """How many people were left out for each reason."""
    texts = [_general(reason) for reason in left_out(cohort)["reason"]]
    if len(set(texts)) > MOST_REASONS:
        texts = [OUTSIDE_LEVELS.sub(r"\1 is none of \2", text) for text in texts]
    return dict(Counter(texts).most_common())


def _general(reason: str) -> str:
    return next((text for form, text in GENERAL.items() if re.fullmatch(form, reason, re.DOTALL)), reason)
