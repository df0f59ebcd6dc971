"""Pieces of the messages that name people, files and columns."""

import math
from collections.abc import Iterable, Sequence

from neurosir.errors import InputError

DROP_MISSING = "--drop-missing (drop_missing=True)"
_SHOWN = 8


def some(items: Iterable[object], limit: int | None = _SHOWN) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - limit} more" if limit and len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more


def people(count: int) -> str:
    """``1 person``, ``2 people``."""
    return "1 person" if count == 1 else f"{count} people"


def interval_decimals(low: float, high: float) -> int:
    """Decimals that give an interval's width two digits, and up to two more to show a limit's side of 0."""
    decimals = max(0, 1 - math.floor(math.log10(high - low))) if high - low > 1e-12 else 2
    hidden = (any(limit and not round(limit, decimals + more) for limit in (low, high)) for more in (0, 1))
    return decimals + sum(hidden)


def refuse(problems: Sequence[str], hint: str = "") -> None:
    """Raise one error that lists the problems, if there are any."""
    problems = list(dict.fromkeys(problems))
    if not problems:
        return
    lines = problems[:_SHOWN]
    if len(problems) > _SHOWN:
        lines.append(f"... and {len(problems) - _SHOWN} more problems.")
    raise InputError("\n".join([*lines, hint] if hint else lines))
