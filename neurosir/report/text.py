"""Numbers and lists as a paper prints them."""

import math
from collections.abc import Sequence

from ..cohort.messages import interval_decimals
from ..plotting.surfaces import SIDES


def joined(items: Sequence[str], word: str = "and") -> str:
    """Such as "age, sex and site"."""
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, one: str, many: str | None = None) -> str:
    """Such as "1 region" or "2,024 vertices"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, without an exponent for everyday sizes."""
    if not math.isfinite(value):
        return "–"
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value + 0.0:#.{digits}g}"
    return (text.rstrip(".") if value else "0").replace("-", "−")


def span(value: float, low: float, high: float) -> str:
    """A value and its interval."""
    if not all(map(math.isfinite, (value, low, high))):
        return "–"
    if not 1e-4 < high - low < 1e7:
        return f"{number(value, 2)} ({number(low, 2)} to {number(high, 2)})"
    form = f"z,.{interval_decimals(low, high)}f"
    return f"{value:{form}} ({low:{form}} to {high:{form}})".replace("-", "−")


def probability(value: float) -> str:
    """Rounded down, so that nothing is printed as reaching a threshold that it falls short of."""
    return "> 0.99" if value > 0.9901 else f"{math.floor(value * 100 + 1e-6) / 100:.2f}"


def percent(share: float) -> str:
    """A share, never rounded to nothing."""
    return "< 1%" if 0 < share < 0.005 else f"{share:.0%}"


def where(side: str, measure: str) -> str:
    """Such as "Left", or "Left thickness"; empty for a space of one part."""
    return f"{SIDES.get(side, '')} {measure}".strip()
