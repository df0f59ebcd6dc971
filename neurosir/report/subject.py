"""Everything that one report is about, with each summary computed once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..formats.tables import cell_text
from ..plotting.layers import Units
from ..plotting.wording import Wording
from ..spaces import Grid, Space, Surface, Volume
from .facts import Facts

THRESHOLD = 0.95
FALSE_SIGN_RATE = 0.05
ELEMENTS = ((Surface, "vertex", "vertices"), (Volume, "voxel", "voxels"), (Grid, "cell", "cells"))


@dataclass(frozen=True)
class Style:
    """The user's choices about a report; `write_report` describes them."""

    title: str | None = None
    units: Units | None = None
    axes: str | None = None
    background: Any = None


@dataclass(frozen=True, eq=False)
class Subject:
    """A fitted model, and what else is known.

    Attributes
    ----------
    validation : Validation or None
    named : DataFrame or None
        `who` and `reason` of the people to list by their IDs.
    others : dict
        Fits of the same study under other priors, by name.
    unfinished : tuple of str
        What was asked for beside the fit, but was interrupted or failed.
    """

    model: Any
    facts: Facts = field(default_factory=Facts)
    style: Style = field(default_factory=Style)
    validation: Any = None
    named: pd.DataFrame | None = None
    others: dict[str, Any] = field(default_factory=dict)
    unfinished: tuple[str, ...] = ()

    @property
    def space(self) -> Space:
        return self.model.posterior_.space

    @cached_property
    def words(self) -> Wording:
        return Wording.of(self.model, self.facts.outcome, self.style.units)

    @property
    def element(self) -> tuple[str, str]:
        """What an element of the space is called, in the singular and the plural."""
        own = self.space.parts[0].space
        return next(((one, many) for kind, one, many in ELEMENTS if isinstance(own, kind)), ("node", "nodes"))

    @property
    def outcome(self) -> str:
        """The outcome's name, with its levels in order."""
        levels = " < ".join(map(cell_text, getattr(self.model, "levels_", [])))
        return self.words.outcome + (f" ({levels})" if levels else "")

    @property
    def simulated(self) -> bool:
        return self.facts.truth is not None

    @property
    def covariates(self) -> tuple[str, ...]:
        return self.model.posterior_.encoder.columns

    @property
    def priors(self) -> dict[str, Any]:
        """The reported fit, and then the others."""
        return {f"{self.model.prior_.name} (reported)": self.model, **self.others}

    @cached_property
    def used(self) -> np.ndarray:
        """(p,) bool: the elements in the model."""
        return self.model.posterior_.superpixels.labels >= 0

    @property
    def unused(self) -> dict[str, int]:
        """How many elements are not in the model, by the reason."""
        masked = int((~self.space.included).sum())
        counts = {
            "lie outside the area to be modelled": masked,
            "have missing values or are the same in everyone": int((~self.used).sum()) - masked,
        }
        return {reason: count for reason, count in counts.items() if count}

    @cached_property
    def signs(self) -> np.ndarray:
        """(p,) 1 or −1 where the PIP reaches the threshold, else 0."""
        return self.model.inclusion_map(THRESHOLD)

    @cached_property
    def region_map(self) -> np.ndarray:
        return self.model.region_map(FALSE_SIGN_RATE)

    @cached_property
    def regions(self) -> pd.DataFrame:
        return self.model.regions(FALSE_SIGN_RATE)

    @cached_property
    def summed(self) -> dict[str, pd.DataFrame]:
        """Effects by "patch", by "label" if there is an atlas, and by "structure"."""
        scales = ["patch", *["label"] * (self.space.atlas is not None), "structure"]
        return {scale: self.model.effects_by(scale) for scale in scales}
