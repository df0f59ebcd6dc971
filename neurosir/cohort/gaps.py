"""The rule for elements that some people lack."""

from typing import Any

import numpy as np

from neurosir.cohort.images import describe_elements, describe_gap
from neurosir.cohort.messages import DROP_MISSING, people, refuse
from neurosir.cohort.roster import Roster
from neurosir.errors import InputError

MAX_MISSING_SHARE = 0.05
"""Under ``drop_missing``, a person who lacks more than this share of a part is left out."""


class Gaps:
    """Where each person's map is not finite, at one bit an element and only for those who have gaps."""

    def __init__(self, space: Any, count: int) -> None:
        self.space, self.count = space, count
        self._bits: dict[int, np.ndarray] = {}
        self._totals = np.zeros(space.size, dtype=np.int64)

    def add(self, start: int, block: np.ndarray) -> None:
        """Record a (rows, p) block whose first row is at ``start``."""
        finite = np.isfinite(block)
        for row in np.flatnonzero(~finite.all(axis=1)):
            self._totals += ~finite[row]
            self._bits[start + int(row)] = np.packbits(~finite[row])

    def resolve(self, roster: Roster, needed: np.ndarray | None) -> tuple[list[int], np.ndarray]:
        """Apply the rule, and record what it leaves out in the roster.

        Returns
        -------
        rows : list of int
            The people who stay.
        hidden : (p,) bool
            The elements that are left out.
        """
        ids, space = roster.ids, self.space
        checked = space.included & (self._totals < self.count) if needed is None else needed
        if not checked.any():
            raise InputError("The images hold nothing but NaN or inf.")
        lacking = {
            row: describe_gap(ids[row], gap, space)
            for row in self._bits
            if (gap := self._gap(row) & checked).any()
        }
        if needed is not None:
            reasons = dict.fromkeys(lacking, "no value at elements that the model needs")
            roster.lacking(reasons, list(lacking.values()), "The model needs those elements.")
            return [row for row in range(self.count) if row not in reasons], np.zeros(space.size, dtype=bool)
        if not roster.drop_missing:
            refuse(
                list(lacking.values()),
                f"With {DROP_MISSING}, people who lack over {MAX_MISSING_SHARE:.0%} of a map are left out, "
                "and then the elements that anyone else lacks.",
            )
        common = checked & (2 * self._totals <= self.count)
        reasons = {row: reason for row in lacking if (reason := self._too_much(row, common))}
        roster.lacking(reasons, [lacking[row] for row in reasons])
        totals = self._totals - sum(self._gap(row).astype(np.int64) for row in reasons)
        hidden = space.included & (totals > 0)
        if not (space.included & ~hidden).any():
            raise InputError("No element has a value in everyone, so nothing is left to fit.")
        self._record(roster, hidden, totals, self.count - len(reasons))
        return [row for row in range(self.count) if row not in reasons], hidden

    def _gap(self, row: int) -> np.ndarray:
        return np.unpackbits(self._bits[row], count=self.space.size).view(bool)

    def _too_much(self, row: int, common: np.ndarray) -> str | None:
        """The reason to leave a person out. Elements that most people lack count against nobody."""
        gap = self._gap(row) & common
        for part in self.space.parts:
            share = gap[part.slice].sum() / max(1, common[part.slice].sum())
            if share > MAX_MISSING_SHARE:
                return f"no value at {share:.0%} of {part.name or 'the map'}"
        return None

    def _record(self, roster: Roster, hidden: np.ndarray, totals: np.ndarray, count: int) -> None:
        for elements, reason in [
            (hidden & (totals == count), "missing in everyone"),
            (hidden & (totals < count), f"missing in up to {people(totals[totals < count].max(initial=0))}"),
        ]:
            if elements.any():
                roster.exclusions.append(("elements", describe_elements(elements, self.space, None), reason))
                roster.notes.append(f"Left out as {reason}: {elements.sum()} of {elements.size} elements.")
