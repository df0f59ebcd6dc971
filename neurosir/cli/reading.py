"""From the options to a cohort."""

from pathlib import Path
from typing import Any

from ..cohort import Cohort
from ..cohort.columns import all_listed
from ..cohort.messages import people as counted
from ..errors import InputError
from ..spaces import Space
from .console import Say, warn
from .geometry import build_space, check_geometry, check_lone_mesh, chosen_sides
from .options import Job, People

SHOWN_OUTLIERS = 5


def read_study(job: Job) -> Cohort:
    """Read and check the table and every image of a study."""
    check_geometry(job.geometry, job.people)
    columns = job.columns
    sites = list(dict.fromkeys(columns.site or []))
    if len(sites) > 1:
        raise InputError(f"--site takes one column. Put {sites[1]} in --covariates and --categorical.")
    roles: dict[str, Any] = {
        "outcome": columns.outcome,
        "levels": all_listed(columns.levels) or None,
        "covariates": all_listed(columns.covariates),
        "categorical": all_listed(columns.categorical),
        "site": sites[0] if sites else None,
    }
    if job.people.hippunfold:
        return read_people(job.table, job.people, None, hemis=chosen_sides(job.geometry) or "L,R", **roles)
    patterns = job.people.images or []
    check_lone_mesh(job.geometry, patterns, job.table)
    return read_people(job.table, job.people, build_space(job.geometry, patterns), **roles)


def read_people(table: Path, people: People, space: Space | None, **options: Any) -> Cohort:
    """The people of a table, with images from patterns or from HippUnfold. `options` go to `Cohort`."""
    options |= {
        "id_column": people.id_column,
        "select": people.select,
        "drop_missing": people.drop_missing,
        "repeated": people.repeated,
        "measures": all_listed(people.measures),
    }
    if people.hippunfold:
        _refuse(people, ["images", "stack_ids", "feature"], "does not go with --hippunfold")
        choices = {"density": people.density, "label": people.label or "hipp", "session": people.session}
        return Cohort.from_hippunfold(people.hippunfold, table, space=space, **choices, **options)
    _refuse(people, ["density", "label", "session"], "goes only with --hippunfold")
    if not people.images:
        raise InputError("Say where the images are, with --images PATTERN or --hippunfold DIR.")
    feature = int(people.feature) if people.feature and people.feature.isdecimal() else people.feature
    return Cohort.from_table(
        table, people.images, space, stack_ids=people.stack_ids, feature=feature, **options
    )


def _refuse(people: People, names: list[str], why: str) -> None:
    for name in names:
        if getattr(people, name):
            raise InputError(f"--{name.replace('_', '-')} {why}.")


def describe(cohort: Cohort, say: Say) -> None:
    """Say who was read and what was assumed, and warn of maps that deserve a look."""
    say(f"Read {counted(len(cohort))}, with {cohort.shape[1]:,} values each.")
    for note in cohort.notes:
        say(note)
    for row in cohort.outliers.head(SHOWN_OUTLIERS).itertuples():
        warn(f"{row.who}: {row.why}.")
