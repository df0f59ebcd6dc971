"""A cohort from a HippUnfold output folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurosir.cohort.cohort import Cohort
from neurosir.cohort.columns import listed, matching_columns
from neurosir.cohort.hippunfold_files import (
    VERTICES,
    Output,
    choose_density,
    commonest,
    find_root,
    list_outputs,
    pick,
    visit_folder,
)
from neurosir.cohort.hippunfold_space import build_space, check_sheet
from neurosir.cohort.layers import Layer
from neurosir.cohort.messages import refuse, some
from neurosir.cohort.patterns import check_files, expand, fields
from neurosir.cohort.roster import Roster
from neurosir.cohort.study import assemble
from neurosir.errors import InputError


def from_hippunfold(
    folder: str | os.PathLike[str],
    table: Any,
    *,
    measures: Sequence[str] | str | None = None,
    density: str | None = None,
    hemis: Sequence[str] | str = ("L", "R"),
    label: str = "hipp",
    session: str | None = None,
    space: Any = None,
    needed: np.ndarray | None = None,
    **options: Any,
) -> Cohort:
    """See ``Cohort.from_hippunfold``."""
    root, roster = find_root(Path(folder).expanduser().absolute()), Roster(table)
    density = None if density is None else str(density).removeprefix("den-")
    wanted = _wanted(listed(measures), listed(hemis), space)
    names = list(dict.fromkeys(measure for measure, _ in wanted))
    if space is not None and density is None:
        density = VERTICES.get(label, {}).get(space.parts[0].space.size)
    session = _session_column(root, roster, options) if session is None else str(session)
    roster.enrol(fields(session or ""), **options)
    visits = _visits(root, roster, session)
    outputs = [list_outputs(visit, label) if visit else [] for visit in visits]
    measured = _measured(outputs, names, f"label-{label} in {root}", roster.ids)
    density = choose_density(measured, roster.ids, density)
    measured = [[file for file in own if file.entities.get("den") == density] for own in measured]
    origin = commonest((file for own in measured for file in own), "space")

    def locate(row: int, measure: str, hemi: str) -> str | None:
        """A person's file; if there is none, what was looked for, to be reported as missing."""
        if (visit := visits[row]) is None:
            return None
        found = pick(measured[row], hemi, measure, space=origin)
        return str(found or visit / f"(hemi-{hemi} den-{density} {measure})")

    paths = [[locate(row, measure, hemi) for row in range(len(visits))] for measure, hemi in wanted]
    rows = check_files(paths, [session or ""] * len(paths), roster)
    version = measured[rows[0]][0].version
    roster.notes.append(
        f"Read {some(names)} from HippUnfold v{version} output (label-{label}, den-{density})."
    )
    by_name = sorted(rows, key=lambda row: str(visits[row]))
    geometry = [[file for file in outputs[row] if file.entities.get("den") == density] for row in by_name]
    if space is None:
        space = build_space(geometry, names, sorted({hemi for _, hemi in wanted}), roster.notes)
    else:
        check_sheet(geometry, space.parts[0])
    layers = [
        Layer(part.slice, part.space, part.hemi, [own[row] for row in rows])
        for part, own in zip(space.parts, paths, strict=True)
    ]
    return assemble(roster, layers, space, needed)


def _wanted(measures: list[str], hemis: list[str], space: Any) -> list[tuple[str, str]]:
    """The measure and side of each part of the space, which is the one given or the one to be built."""
    if space is None:
        sides = sorted({str(hemi).upper() for hemi in hemis})
        if not sides or not set(sides) <= {"L", "R"}:
            raise InputError(f"hemis must be L, R or both, not {some(hemis) or 'empty'}.")
        return [(measure, hemi) for measure in dict.fromkeys(measures or ["thickness"]) for hemi in sides]
    if any(part.hemi is None for part in space.parts):
        raise InputError("The space does not say which side it is, so its HippUnfold files cannot be chosen.")
    held = space.measure_names
    if measures and (set(measures) != set(held) if held else len(measures) > 1):
        raise InputError(f"The space holds {some(held) or 'one measure'}, not {some(measures)}.")
    return [(part.measure or (measures or ["thickness"])[0], part.hemi) for part in space.parts]


def _session_column(root: Path, roster: Roster, options: dict[str, Any]) -> str | None:
    """The table's column of sessions, in braces, if it has one and the folder has sessions."""
    found = [each for name in ("session_id", "session") for each in matching_columns(roster.table, name)]
    modelled = [*listed(options.get("covariates")), options.get("outcome")]
    if "ses" in roster.table and "ses" not in (str(name).lower() for name in modelled):
        found.append("ses")  # otherwise, as in capitals, it is socioeconomic status
    if not (found and any(root.glob("sub-*/ses-*"))):
        return None
    roster.notes.append(f"The column {found[0]} chose each row's session.")
    return f"{{{found[0]}}}"


def _visits(root: Path, roster: Roster, session: str | None) -> list[Path | None]:
    """Each row's folder; None where the table leaves its session empty."""
    visits, problems = [], []
    sessions = [None] * len(roster.table) if session is None else expand(session, roster)
    for who, own in zip(roster.ids, sessions, strict=True):
        try:
            visits.append(None if session and own is None else visit_folder(root, who, own))
        except InputError as error:
            problems.append(str(error))
    refuse(problems)
    return visits


def _measured(
    outputs: list[list[Output]], names: list[str], where: str, ids: list[str]
) -> list[list[Output]]:
    """Each person's files of the measures, each of which somebody must have."""
    there = {file.suffix for own in outputs for file in own if file.kind == "shape"}
    if not there:
        raise InputError(
            f"There are no maps of {where} for {some(ids, 3)}. Do the IDs and sessions match its folders?"
        )
    if unknown := [name for name in names if name not in there]:
        raise InputError(f"There is no measure {some(unknown)} for {where}, only {some(sorted(there))}.")
    return [[file for file in own if file.kind == "shape" and file.suffix in names] for own in outputs]
