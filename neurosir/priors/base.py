"""What a prior must provide."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, NoReturn

import numpy as np

from ..errors import InputError
from ..kernels.working import Arrays, Working
from .design import Design


class Sampler(ABC):
    """One chain's state under a prior, and the moves that change it.

    Attributes
    ----------
    sigma : float
        The σ of the last sweep; 1 if the sampler holds it fixed.
    log_likelihood : float
        Of the last draw, without its heat. Parallel tempering compares these.
    handicap : float
        By how much its log predictive density must beat that of a prior's other members for an equal weight.
    """

    sigma: float
    log_likelihood: float
    handicap = 0.0

    @abstractmethod
    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        """Update everything once, with the likelihood raised to the power `heat`.

        `settling` is true early in the warm-up, when a sampler may hold some parameters still.
        """

    @abstractmethod
    def predictor(self, rng: np.random.Generator) -> np.ndarray:
        """(n,) the linear predictor after the last sweep, with a draw of whatever was integrated out."""

    def cavity(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(n,) each linear predictor's mean, and its variance over σ², given the last draw and the others.

        Whatever the sampler integrates out has not seen that person.
        """
        mean = self.predictor(rng)
        return mean, np.zeros(len(mean))

    @abstractmethod
    def draw(self) -> dict[str, Any]:
        """Copies of `coef` (U,), `fixed` (q,), `labels` (U,) with −1 for null, and any scalars."""

    def complete(self, draws: Arrays, rng: np.random.Generator) -> Arrays:
        """Finish a stack of draws, where that is cheaper for many at once."""
        return draws

    @abstractmethod
    def memory(self) -> dict[str, Any]:
        """The arrays and records that carry over from one sweep to the next; not copies."""

    def save(self) -> Arrays:
        return {name: np.array(value) for name, value in self.memory().items()}

    def restore(self, saved: Arrays) -> None:
        for name, value in self.memory().items():
            for field in value.dtype.names or [...]:
                value[field] = saved[name][field]


type Start = Callable[[np.random.Generator], Sampler]


@dataclass(frozen=True)
class Prior(ABC):
    """The settings of a prior on the effect map. Subclasses are frozen dataclasses of plain values."""

    name: ClassVar[str]
    warmup: ClassVar[int] = 100
    """Sweeps before the first draw is kept."""
    max_sweeps: ClassVar[int] = 6000
    """Where a chain stops if the fit has not converged."""
    unit_limit: ClassVar[int] = 50_000
    """The most units that it will take."""
    atlas_units: ClassVar[int] = 0
    """How far "auto" may raise the number of superpixels to keep them within the labels of an atlas."""

    @abstractmethod
    def prepare(self, design: Design) -> Start:
        """Do the work that all chains share, and return a picklable function that starts a chain."""

    def members(self, design: Design) -> list[Start]:
        """The priors whose posteriors a fit averages; `prepare` gives the first.

        Their draws have the same entries, and any of their samplers can complete them all.
        """
        return [self.prepare(design)]

    def sweep_cap(self, design: Design) -> int:
        """`max_sweeps` for this study."""
        return self.max_sweeps

    def candidates(self, design: Design) -> list[Prior]:
        """Fully specified priors to choose among, where some settings were left as None."""
        return [self]

    def auto_superpixels(self, n_people: int, n_elements: int) -> int | None:
        """The number of superpixels under "auto"; None is full resolution."""
        return None if n_elements <= 3000 else 1500

    def check(self, setting: str, allowed: Callable[[Any], bool], description: str) -> None:
        """Refuse a number that is out of range. None passes where it is the default."""
        value = getattr(self, setting)
        if not self._left_open(setting) and not (_is_number(value) and allowed(value)):
            self._refuse(setting, description)

    def check_several(self, setting: str, allowed: Callable[[Any], bool], description: str) -> None:
        """As `check`, for one or more numbers. They are kept as a tuple, so that the prior can be hashed."""
        if self._left_open(setting):
            return
        given = getattr(self, setting)
        values = tuple(given) if np.iterable(given) else (given,)
        if not (values and all(map(_is_number, values)) and allowed(values)):
            self._refuse(setting, description)
        object.__setattr__(self, setting, tuple(map(float, values)))

    def _left_open(self, setting: str) -> bool:
        return getattr(self, setting) is None and getattr(type(self), setting, None) is None

    def _refuse(self, setting: str, description: str) -> NoReturn:
        raise InputError(
            f"{type(self).__name__}({setting}=...) must be {description}, but got {getattr(self, setting)!r}."
        )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
