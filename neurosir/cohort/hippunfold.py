"""A cohort, with its space, from a HippUnfold output folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neurosir import formats, spaces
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
from neurosir.cohort.layers import Layer
from neurosir.cohort.messages import people, refuse, some
from neurosir.cohort.patterns import check_files, expand, fields
from neurosir.cohort.roster import Roster
from neurosir.cohort.study import assemble
from neurosir.errors import InputError

MESH_PEOPLE = 20
"""The mesh is the mean of at most this many people's."""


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
    if session is None:
        columns = (
            column
            for name in ("session_id", "session", "ses")
            for column in matching_columns(roster.table, name)
        )
        session = (
            next((f"{{{column}}}" for column in columns), None) if any(root.glob("sub-*/ses-*")) else None
        )
    roster.enrol(fields(session or ""), **options)
    visits = _visits(root, roster, session)
    outputs = [list_outputs(visit, label) if visit else [] for visit in visits]
    measured = _measured(outputs, names, f"label-{label} in {root}", roster.ids)
    density = choose_density(measured, roster.ids, density)
    measured = [[file for file in own if file.entities.get("den") == density] for own in measured]
    origin = commonest((file for own in measured for file in own), "space")
    paths = [
        [
            visit
            and str(
                pick(own, hemi, measure, space=origin) or visit / f"(hemi-{hemi} den-{density} {measure})"
            )
            for visit, own in zip(visits, measured, strict=True)
        ]
        for measure, hemi in wanted
    ]
    rows = check_files(paths, [session or ""] * len(paths), roster)
    version = measured[rows[0]][0].version
    roster.notes.append(
        f"Read {some(names)} from HippUnfold v{version} output (label-{label}, den-{density})."
    )
    if space is None:
        by_name = sorted(rows, key=lambda row: str(visits[row]))
        geometry = [[file for file in outputs[row] if file.entities.get("den") == density] for row in by_name]
        sides = {
            hemi: _surface(geometry, hemi, roster.notes) for hemi in dict.fromkeys(hemi for _, hemi in wanted)
        }
        space = sides if len(sides) > 1 else next(iter(sides.values()))
        if len(wanted) > 1 or names != ["thickness"]:
            space = spaces.Joined(space, measures=None if names == ["thickness"] else names)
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
    held = list(dict.fromkeys(part.measure for part in space.parts if part.measure))
    if measures and (set(measures) != set(held) if held else len(measures) > 1):
        raise InputError(f"The space holds {some(held) or 'one measure'}, not {some(measures)}.")
    return [(part.measure or (measures or ["thickness"])[0], part.hemi) for part in space.parts]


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


def _surface(geometry: list[list[Output]], hemi: str, notes: list[str]) -> Any:
    """One side's mean mesh, with its unfolded coordinates and subfields if the folder has them."""
    meshes = _read_meshes(_sample(geometry, hemi, "midthickness", "space"), hemi, notes)
    first, (_, faces) = next(iter(meshes.items()))
    refuse(
        [
            f"{path} has other triangles than {first}, so their vertices do not correspond."
            for path, (_, other) in meshes.items()
            if not np.array_equal(np.sort(other, axis=1), np.sort(faces, axis=1))
        ]
    )
    coords = spaces.procrustes_mean([points for points, _ in meshes.values()])
    notes.append(f"The hemi-{hemi} mesh is the Procrustes mean of the midthickness of {people(len(meshes))}.")
    unfolded = (
        pick(own, hemi, "midthickness", space=name) for own in geometry for name in ("unfold", "unfolded")
    )
    flat = next((path for path in unfolded if path), None)
    if flat is None:
        notes.append(f"The folder has no unfolded hemi-{hemi} mesh, so there is no flat map.")
    atlas = _subfields(_sample(geometry, hemi, "subfields", "atlas", "space"), len(coords))
    return spaces.Surface(coords, faces, hemi=hemi, flat=flat, atlas=atlas)


def _read_meshes(paths: list[Path], hemi: str, notes: list[str]) -> dict[Path, tuple[np.ndarray, np.ndarray]]:
    """The meshes that can be read. The mean does not need any one of them."""
    meshes, problems = {}, []
    for path in paths:
        try:
            meshes[path] = formats.read_mesh(path)
        except InputError as error:
            problems.append(str(error))
    if not meshes:
        refuse([f"Nobody has a usable hemi-{hemi} midthickness.surf.gii to build the mesh from.", *problems])
    if problems:
        notes.append(f"The hemi-{hemi} midthickness of {people(len(problems))} is damaged and was not used.")
    return meshes


def _sample(geometry: list[list[Output]], hemi: str, suffix: str, *entities: str) -> list[Path]:
    """Files of one kind from people spread evenly over the sorted IDs, all alike in ``entities``."""
    files = [
        file
        for own in geometry
        for file in own
        if file.suffix == suffix
        and file.entities.get("hemi") == hemi
        and "unfold" not in file.entities.get("space", "")
    ]
    for entity in entities:
        value = commonest(files, entity, ("T1w", "T2w", "corobl", "multihist7", "bigbrain"))
        files = [file for file in files if file.entities.get(entity) == value]
    count = min(MESH_PEOPLE, len(files))
    return [files[i * len(files) // count].path for i in range(count)]


def _subfields(paths: list[Path], size: int) -> Any:
    """The label that most people have at each vertex, or None without label files."""
    if not paths:
        return None
    read = [formats.read_labels(path) for path in paths]
    refuse(
        [
            f"{path} has {labels.size} labels, but the mesh has {size} vertices."
            for path, (labels, _) in zip(paths, read, strict=True)
            if labels.shape != (size,)
        ]
    )
    stacked = np.stack([labels for labels, _ in read])
    values = np.unique(stacked)
    votes = np.stack([(stacked == value).sum(axis=0) for value in values])
    return spaces.Atlas(
        values[votes.argmax(axis=0)], {key: name for _, names in read for key, name in names.items()}
    )
