"""A cohort from a table and patterns for the image files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neurosir import spaces
from neurosir.cohort.cohort import Cohort
from neurosir.cohort.columns import listed, matching_columns
from neurosir.cohort.gaps import Gaps
from neurosir.cohort.images import FileMaps, Images
from neurosir.cohort.layers import Layer, is_cifti
from neurosir.cohort.measures import match_measures
from neurosir.cohort.messages import people, refuse, some
from neurosir.cohort.patterns import (
    check_files,
    expand,
    fields,
    fill_side,
    has_side,
    missing_file_hint,
    read_stack_ids,
)
from neurosir.cohort.roster import Roster
from neurosir.cohort.screening import Screen
from neurosir.errors import InputError


@dataclass(frozen=True)
class _Slot:
    """A pattern, with the columns of the space that its files fill."""

    pattern: str
    columns: slice
    space: Any
    hemi: str | None


def from_table(
    table: Any,
    images: Any,
    space: Any,
    *,
    stack_ids: Any = None,
    measures: Sequence[str] | None = None,
    feature: str | int | None = None,
    needed: np.ndarray | None = None,
    **options: Any,
) -> Cohort:
    """See ``Cohort.from_table``."""
    roster = Roster(table)
    given = [images] if isinstance(images, str | os.PathLike) else list(images)
    if not given or not all(isinstance(pattern, str | os.PathLike) for pattern in given):
        raise InputError("images must be one or more patterns. For maps in memory, use Cohort(images, ...).")
    patterns = [_as_pattern(os.fspath(pattern), roster.table) for pattern in given]
    space, patterns = match_measures(space, patterns, listed(measures), roster.table)
    slots = _slots(patterns, space, roster.table)
    in_pattern = list(dict.fromkeys(name for slot in slots for name in fields(slot.pattern)))
    stacks = [slot for slot in slots if not fields(slot.pattern)]
    if stacks and stack_ids is None:
        raise InputError(
            f"{stacks[0].pattern} names no column, so it is taken as one stack of everyone's maps. Say whose "
            "they are with --stack-ids FILE (stack_ids=), or put a column in braces, as in {participant_id}."
        )
    if stack_ids is not None and not stacks:
        raise InputError("A list of IDs is given for a stack, but every pattern names a file per person.")
    roster.enrol(in_pattern, **options)
    _check_hemi_column(patterns, space, roster)
    places = _stack_places(stacks, stack_ids, roster, feature) if stacks else {}
    layers = _file_layers([slot for slot in slots if slot not in stacks], roster, feature)
    for slot in stacks:
        positions = [places[who] for who in roster.ids]
        layers.append(
            Layer(
                slot.columns,
                slot.space,
                slot.hemi,
                [Path(slot.pattern).expanduser().absolute()],
                positions,
                feature,
            )
        )
    return assemble(roster, layers, space, needed)


def assemble(roster: Roster, layers: Sequence[Layer], space: Any, needed: np.ndarray | None) -> Cohort:
    """Read every file once, apply the rule for missing elements, screen the maps, and make the cohort."""
    if needed is not None and (needed := np.asarray(needed, dtype=bool)).shape != (space.size,):
        raise InputError(f"needed must have shape ({space.size},), not {needed.shape}.")
    roster.check_covariates()
    images = Images(FileMaps(layers, roster.ids, space.size), space, roster.ids)
    gaps, screen = Gaps(space, len(images)), Screen(space, len(images))
    for start, block in images.blocks():
        gaps.add(start, block)
        screen.add(start, block)
    rows, hidden = gaps.resolve(roster, needed)
    outliers, notes = screen.findings(rows, roster.ids)
    outcome, covariates = roster.finish()
    cohort = Cohort(
        images[rows].hiding(hidden) if hidden.any() else images[rows],
        covariates,
        outcome=outcome,
        site=roster.site,
        table=roster.table.set_axis(roster.ids),
        repeated=True,
    )
    cohort.levels, cohort.id_column = roster.levels, roster.id_column
    cohort.exclusions = pd.DataFrame(roster.exclusions, columns=cohort.exclusions.columns)
    cohort.outliers, cohort.notes = outliers, roster.notes + notes
    return cohort


def _as_pattern(text: str, table: pd.DataFrame) -> str:
    """The bare name of a column of paths means that column."""
    return f"{{{text}}}" if matching_columns(table, text) else text


def _slots(patterns: list[str], space: Any, table: pd.DataFrame) -> list[_Slot]:
    """Share the space's columns out among the patterns: one for each measure, or one for each part."""
    measures = space.measure_names or [None]
    if len(patterns) == len(measures):
        groups = [[part for part in space.parts if part.measure == measure] for measure in measures]
    elif len(patterns) == len(space.parts):
        groups = [[part] for part in space.parts]
    else:
        names = some(measure or "one measure" for measure in measures)
        raise InputError(f"There are {len(patterns)} image patterns, but the space holds {names}.")
    slots = []
    for pattern, parts in zip(patterns, groups, strict=True):
        sideless = any(part.hemi is None for part in parts)
        if has_side(pattern) and sideless and not ("{hemi}" in pattern and matching_columns(table, "hemi")):
            raise InputError(
                f"{pattern} stands for two sides, but the space has none. Write --mesh for two sides too."
            )
        if len(parts) == 1 or has_side(pattern) or is_cifti(pattern) or re.fullmatch(r"\{[^{}]*\}", pattern):
            slots += [
                _Slot(
                    fill_side(pattern, part.hemi) if part.hemi else pattern, part.slice, part.space, part.hemi
                )
                for part in parts
            ]
        else:  # one file holds the parts end to end
            sides = spaces.Joined({part.hemi or part.name: part.space for part in parts})
            slots.append(_Slot(pattern, slice(parts[0].slice.start, parts[-1].slice.stop), sides, None))
    return slots


def _check_hemi_column(patterns: list[str], space: Any, roster: Roster) -> None:
    """Refuse ``{hemi}`` where a one-sided space and a column of that name give it different meanings."""
    side, *others = {part.hemi for part in space.parts}
    if side and not others and any("{hemi}" in pattern for pattern in patterns):
        for column in matching_columns(roster.table, "hemi"):
            if set(roster.texts(column)) != {side}:
                raise InputError(
                    f"{{hemi}} could mean the mesh's side, {side}, or the table's column {column}, which has "
                    "other values. Select that side's rows, rename the column, or add --hemis none (hemi=)."
                )


def _file_layers(slots: list[_Slot], roster: Roster, feature: str | int | None) -> list[Layer]:
    if not slots:
        return []
    paths = [expand(slot.pattern, roster, slot.hemi) for slot in slots]
    rows = check_files(paths, [slot.pattern for slot in slots], roster)
    here = Path.cwd()
    return [
        Layer(slot.columns, slot.space, slot.hemi, [here / str(own[row]) for row in rows], feature=feature)
        for slot, own in zip(slots, paths, strict=True)
    ]


def _stack_places(
    stacks: list[_Slot], source: Any, roster: Roster, feature: str | int | None
) -> dict[str, int]:
    """Each ID's place in the stacks, after checking that they hold one map for every ID."""
    places = {who: place for place, who in enumerate(read_stack_ids(source, roster.id_column))}
    for slot in stacks:
        path = Path(slot.pattern).expanduser()
        if not path.is_file():
            raise InputError(f"There is no stack {path}. {missing_file_hint(slot.pattern, roster)}")
        count = Layer(slot.columns, slot.space, slot.hemi, [path], feature=feature).stack_length()
        if count != len(places):
            raise InputError(f"The stack {path} holds {count} maps, but its list has {len(places)} IDs.")
    if len(set(roster.ids)) < len(roster.ids):
        refuse(["A stack has one map for each ID, so people cannot be repeated. Give each visit its own ID."])
    absent = {row: who for row, who in enumerate(roster.ids) if who not in places}
    roster.lacking(
        dict.fromkeys(absent, "not in the stack"),
        [f"{who} is not in the stack's list of IDs." for who in absent.values()],
        f"IDs must match exactly; the list has {some(places, 3)}.",
    )
    if unused := len(places) - len(roster.ids):
        roster.notes.append(f"The stack's maps of {people(unused)} were not used.")
    return places
