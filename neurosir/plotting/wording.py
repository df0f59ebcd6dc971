"""How figures name a fitted model's outcome, levels and units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from neurosir.cohort.messages import some
from neurosir.errors import InputError
from neurosir.formats.tables import cell_text
from neurosir.plotting.layers import Units
from neurosir.spaces import Space

SCALES = {"probit": "probit", "logit": "log odds", "negative-binomial": "log count"}


def level_names(levels: Any, outcome: str | None) -> tuple[str, ...]:
    """Levels as text. Bare numbers mean little, so they follow the outcome's name, as in "sex 2"."""
    texts = tuple(map(cell_text, levels))
    coded = outcome and not any(character.isalpha() for character in "".join(texts))
    return tuple(f"{outcome} {text}" for text in texts) if coded else texts


def measure_units(space: Space, units: Units | None) -> dict[str, str]:
    """The unit of each of a space's measures, "" being the key of a lone one. An unknown unit is "unit"."""
    measures = space.measure_names or [""]
    if not isinstance(units, Mapping):
        return dict.fromkeys(measures, units or "unit")
    if unknown := set(units) - set(measures):
        raise InputError(f"units names {some(unknown)}, but the measures are {some(measures) or 'unnamed'}")
    return {measure: units.get(measure) or "unit" for measure in measures}


@dataclass(frozen=True)
class Wording:
    """The words for one model's effects.

    Attributes
    ----------
    levels : tuple of str or None
        In the model's order.
    scale : str
        What the linear predictor is measured in, such as "probit".
    units : dict
        Of the images, by measure.
    area : str
        The unit of area or volume, in the singular.
    """

    outcome: str
    levels: tuple[str, ...] | None
    scale: str
    units: dict[str, str]
    area: str

    @classmethod
    def of(cls, model: Any, outcome: object = None, units: Units | None = None) -> Wording:
        """By default the outcome's name and the units are those in the model's `metadata_`."""
        posterior, stored = model._signed, model.metadata_
        name = stored.get("outcome") if outcome is None else str(outcome)
        return cls(
            name or "outcome",
            level_names(model.levels_, name) if hasattr(model, "levels_") else None,
            SCALES.get(posterior.family.name, name or "outcome"),
            measure_units(posterior.space, units or stored.get("units")),
            posterior.space.area_unit.removesuffix("s"),
        )

    @property
    def direction(self) -> dict[str, Any]:
        """The arguments that tell a layer or a plot what a positive value points to."""
        return {"levels": self.levels, "outcome": self.outcome}

    @property
    def effect_units(self) -> dict[str, str]:
        """Of an effect map, by measure."""
        return {measure: f"{self.scale} per {unit} per {self.area}" for measure, unit in self.units.items()}

    @property
    def summed_units(self) -> str:
        """Of an effect summed over a region."""
        unit, *others = set(self.units.values())
        return f"{self.scale} per {'unit of the measure' if others else unit}"

    def points_to(self, sign: float) -> str:
        """What higher values of the image point to, where the effect has this sign."""
        if self.levels:
            return self.levels[-1 if sign > 0 else 0]
        return f"{'higher' if sign > 0 else 'lower'} {self.outcome}"
