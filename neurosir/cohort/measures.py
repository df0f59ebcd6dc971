"""Which measure each pattern of image files holds."""

import re
from typing import Any

import pandas as pd

from neurosir import spaces
from neurosir.cohort.columns import matching_columns
from neurosir.cohort.layers import is_cifti
from neurosir.cohort.patterns import has_side
from neurosir.errors import InputError


def match_measures(
    space: Any, patterns: list[str], names: list[str], table: pd.DataFrame
) -> tuple[Any, list[str]]:
    """The space with a part for each measure, and the patterns in its order. `names` may be empty."""
    if not isinstance(space, spaces.Space):
        raise InputError(
            f"space must be a Surface, Volume, Grid or Joined space, not {type(space).__name__}."
        )
    parts = space.parts
    if measures := space.measure_names:
        if names:
            return space, _in_order(patterns, names, measures)
        _check_order(patterns, measures)
        return space, patterns
    per_part = len(patterns) == len(parts) and not any(_both_sides(each, table) for each in patterns)
    if not names and (len(patterns) == 1 or per_part):
        return space, patterns
    sides = space if len(parts) == 1 else {part.hemi or part.name: part.space for part in parts}
    return spaces.Joined(sides, measures=names or _distinct_names(patterns)), patterns


def _both_sides(pattern: str, table: pd.DataFrame) -> bool:
    """Whether a pattern, or the column of paths that it names, stands for the files of both sides."""
    columns = matching_columns(table, pattern[1:-1]) if pattern.startswith("{") else []
    return any(has_side(path) or is_cifti(path) for path in [pattern, *table[columns].stack().dropna()])


def _in_order(patterns: list[str], names: list[str], measures: list[str]) -> list[str]:
    """The patterns of `names`, which may have one for each side, in the order of `measures`."""
    given, wanted = ([name.casefold() for name in each] for each in (names, measures))
    if sorted(given) != sorted(wanted):
        raise InputError(f"The measures must be {', '.join(measures)}, but are {', '.join(names)}.")
    places = [wanted.index(given[k * len(given) // len(patterns)]) for k in range(len(patterns))]
    return [pattern for _, pattern in sorted(zip(places, patterns, strict=True), key=lambda pair: pair[0])]


def _check_order(patterns: list[str], measures: list[str]) -> None:
    """Refuse patterns whose own words show that they are not in the order of the measures."""
    if len(patterns) != len(measures):
        return
    for pattern, measure in zip(patterns, measures, strict=True):
        words = set(_words(pattern.lower()))
        named = [name for name in measures if words.issuperset(_words(name.lower()))]
        if named and measure not in named:
            raise InputError(
                f"{pattern} looks like {named[0]}, where {measure} is needed. Give the images in the order "
                f"{', '.join(measures)}, or name theirs with --measures (measures=)."
            )


def _distinct_names(patterns: list[str]) -> list[str]:
    """A name for each pattern, from the words that not all of them share."""
    words = [_words(pattern) for pattern in patterns]
    shared = set(words[0]).intersection(*words)
    names = ["-".join(dict.fromkeys(word for word in own if word not in shared)) for own in words]
    return (
        names
        if all(names) and len(set(names)) == len(names)
        else [f"measure{i + 1}" for i in range(len(names))]
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", text)
