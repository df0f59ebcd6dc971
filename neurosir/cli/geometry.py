"""The space that the options describe."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import formats
from ..cohort import fill_side, has_side
from ..cohort.columns import all_listed, matching_columns
from ..cohort.hippunfold_files import find_root
from ..errors import InputError
from ..formats.base import side_in_name
from ..spaces import Grid, Joined, Space, Surface, Volume
from ..spaces.surface import NO_SIDE, checked_hemi
from .options import Geometry, People

FILES = ("mesh", "mask", "flat", "atlas", "cortex")
NEEDS = {"wrap": ("grid",), "flat": ("mesh",), "cortex": ("mesh",), "atlas": ("mesh", "mask", "grid")}


def check_geometry(geometry: Geometry, people: People) -> None:
    """Refuse options that describe no space, two spaces, or something that the space cannot have."""
    if empty := [name for name in FILES if getattr(geometry, name) == ""]:
        raise InputError(f"--{empty[0]} needs a file's name, but is empty.")
    given = [name for name in ("mesh", "mask", "grid") if getattr(geometry, name) is not None]
    given += ["hippunfold"] if people.hippunfold else []
    if len(given) != 1:
        found = f", not {' and '.join(f'--{name}' for name in given)}" if given else ""
        raise InputError(f"Give one of --mesh, --mask, --grid and --hippunfold{found}.")
    for name, kinds in NEEDS.items():
        if getattr(geometry, name) is not None and given[0] not in kinds:
            allowed = " or ".join(f"--{kind}" for kind in kinds)
            raise InputError(f"--{name} goes with {allowed}, not with --{given[0]}.")


def chosen_sides(geometry: Geometry) -> list[str]:
    """The sides that --hemis names, if any."""
    return sorted({checked_hemi(side) for side in all_listed(geometry.hemis)})


def build_space(geometry: Geometry, patterns: list[str]) -> Space:
    """The mesh, mask or grid, with two sides if a pattern stands for both."""
    if geometry.mesh and [side.lower() for side in all_listed(geometry.hemis)] == [NO_SIDE]:
        return _one_side(geometry, None)
    source, sides = geometry.mesh or geometry.mask, chosen_sides(geometry)
    if any(map(has_side, [source] if source else patterns)):
        sides = sides or ["L", "R"]
    if len(sides) == 2 or (sides and not geometry.mesh):
        return Joined({side: _one_side(geometry, side) for side in sides})
    return _one_side(geometry, sides[0] if sides else formats.stated_side(geometry.mesh or ""))


def check_lone_mesh(geometry: Geometry, patterns: list[str], table: Path) -> None:
    """Refuse to leave a side unread by accident. `{hemi}` may also be a column of the table."""
    if geometry.hemis or geometry.mesh is None or has_side(geometry.mesh):
        return
    for pattern in filter(has_side, patterns):
        side = formats.stated_side(geometry.mesh)
        if side and not ("{hemi}" in pattern and matching_columns(formats.read_table(table), "hemi")):
            raise InputError(
                f"--images {pattern} stands for two sides, but --mesh {geometry.mesh} is of one. Write the "
                f"mesh's side as {{hemi}} or {{fs_hemi}} too, or add --hemis {side} to use that side alone."
            )


def _one_side(geometry: Geometry, side: str | None) -> Space:
    def file(name: str) -> Any:
        pattern = getattr(geometry, name)
        if pattern is None:
            return None
        if side is None and has_side(pattern):
            raise InputError(f"--{name} {pattern} stands for two sides, but the space has none.")
        path = fill_side(pattern, side) if side else pattern
        # One template may serve both sides whatever its header says, but a pair must not be swapped.
        if side and (formats.stated_side if has_side(pattern) else side_in_name)(path) not in (None, side):
            raise InputError(
                f"--{name} {path} is not of side {side}. Write its side as {{hemi}} or {{fs_hemi}}."
            )
        return path

    if geometry.mesh is not None:
        extras = {"flat": file("flat"), "atlas": file("atlas"), "included": file("cortex")}
        return Surface.from_file(file("mesh"), hemi=side or NO_SIDE, **extras)
    if geometry.mask is not None:
        return Volume(file("mask"), atlas=file("atlas"))
    wrap = None if geometry.wrap is None else _numbers(geometry.wrap, "--wrap", "0 or 0,1")
    return Grid(_numbers(geometry.grid or "", "--grid", "100x150"), wrap, atlas=file("atlas"))


def _numbers(text: str, option: str, example: str) -> list[int]:
    words = [word.strip() for word in re.split("[xX×,]", text)]
    if not all(word.isdecimal() for word in words):
        raise InputError(f"{option} must be whole numbers, as in {example}, not {text!r}.")
    return [int(word) for word in words]


def structures(geometry: Geometry, people: People, space: Space) -> dict[str | None, str | None]:
    """Each side's anatomy as its mesh file names it, by which Workbench pairs maps with meshes."""
    found = {}
    for side in {part.hemi for part in space.parts}:
        if geometry.mesh:
            found[side] = formats.read_structure(fill_side(geometry.mesh, side) if side else geometry.mesh)
        elif people.hippunfold:
            name = f"sub-*/**/*_hemi-{side}_*label-{people.label or 'hipp'}_midthickness.surf.gii"
            # A damaged mesh was passed over when the space was built, and the side's usual name will do.
            with suppress(InputError, StopIteration):
                found[side] = formats.read_structure(next(find_root(people.hippunfold).glob(name)))
    return found
