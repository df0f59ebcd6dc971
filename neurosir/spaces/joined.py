"""Two sides or several measures as one space."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from neurosir.errors import InputError
from neurosir.spaces.atlas import join_atlases
from neurosir.spaces.base import Part, Space, State
from neurosir.spaces.graph import Graph
from neurosir.spaces.surface import checked_hemi


class Joined(Space):
    """Several parts in one model. Columns go measure by measure, left before right; no edge joins two parts.

    Parameters
    ----------
    parts : Space or dict
        One simple space, or ``{"L": left, "R": right}``.
    measures : list of str, optional
        Names of the measures that each person has on every side. They become part of file names.
    """

    measures: tuple[str, ...] | None
    _sides: tuple[tuple[str | None, Space], ...]

    def __init__(self, parts: Space | Mapping[str, Space], measures: Sequence[str] | None = None) -> None:
        self._set(_sides=_checked_sides(parts), measures=_checked_measures(measures))
        spaces = [part.space for part in self.parts]
        self._set(
            area_unit=spaces[0].area_unit,
            areas=np.concatenate([space.areas for space in spaces]),
            included=np.concatenate([space.included for space in spaces]),
            atlas=join_atlases([space.atlas for space in spaces], [space.size for space in spaces]),
        )

    def __repr__(self) -> str:
        sides = ", ".join(f"{hemi}: {space!r}" if hemi else repr(space) for hemi, space in self._sides)
        return f"Joined({sides}, measures={list(self.measures)})" if self.measures else f"Joined({sides})"

    @property
    def parts(self) -> tuple[Part, ...]:
        """The sides and measures, in the order of their columns."""
        layout = [(measure, *side) for measure in self.measures or (None,) for side in self._sides]
        parts, start = [], 0
        for measure, hemi, space in layout:
            words = [f"hemi-{hemi}" if hemi else None, measure] if len(layout) > 1 else []
            columns = slice(start, start + space.size)
            parts.append(Part("_".join(filter(None, words)), hemi or space.hemi, measure, columns, space))
            start = columns.stop
        return tuple(parts)

    def _build_graph(self) -> Graph:
        return Graph.concatenate([part.space.graph for part in self.parts])

    def _geometry(self) -> State:
        arrays, sides = {}, []
        for number, (hemi, space) in enumerate(self._sides):
            its_arrays, settings = space._state()
            arrays.update({f"side{number}_{name}": values for name, values in its_arrays.items()})
            sides.append([hemi, settings])
        return arrays, {"sides": sides, "measures": list(self.measures) if self.measures else None}

    def _state(self) -> State:
        arrays, settings = self._geometry()
        return arrays, {"kind": "Joined", **settings}


def _checked_sides(parts: Space | Mapping[str, Space]) -> tuple[tuple[str | None, Space], ...]:
    sides: list[tuple[str | None, Space]]
    if isinstance(parts, Mapping):
        sides = [(checked_hemi(hemi), space) for hemi, space in parts.items()]
    else:
        sides = [(None, parts)]
    if not sides or len(dict(sides)) < len(sides):
        raise InputError("Joined needs one space for each side, as in {'L': left, 'R': right}.")
    for hemi, space in sides:
        if not isinstance(space, Space) or isinstance(space, Joined):
            raise InputError(
                f"Joined takes a simple space or {{'L': left, 'R': right}}, got {type(space).__name__}."
            )
        if hemi and space.hemi not in (None, hemi):
            raise InputError(
                f"The space given as side {hemi} has hemi={space.hemi!r}. Are they swapped? To use one mesh "
                f"for both sides, read it again with hemi={hemi!r}; by default its file gives the side."
            )
    if len({type(space) for _, space in sides}) > 1:
        raise InputError(f"Both sides must be the same kind of space, got {sides[0][1]} and {sides[1][1]}.")
    return tuple(sorted(sides, key=lambda side: side[0] or ""))


def _checked_measures(measures: Sequence[str] | None) -> tuple[str, ...] | None:
    if measures is None:
        return None
    names = (measures,) if isinstance(measures, str) else tuple(measures)
    for name in names:
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]*", name):
            raise InputError(f"A measure's name must be letters, digits, spaces and _ . + -, got {name!r}.")
    if not names or len({name.casefold() for name in names}) < len(names):
        raise InputError(f"measures must be one or more different names, got {list(names)}.")
    return names
