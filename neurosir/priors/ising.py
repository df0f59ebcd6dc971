"""The Ising model of Huang et al. (2013), and what the other Ising models share with it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError
from ..kernels.ising import IsingField
from ..kernels.jit import record
from ..kernels.regression import NULL, Regression
from ..kernels.slab import SLAB, Products, Slab, sweep_slab
from ..kernels.working import Working
from .base import Prior, Start
from .design import Design
from .partition import PartitionPrior
from .scaled import ScaledSampler

NEIGHBOURS = 4
"""Couplings are scaled as if the average unit had this many neighbours, so one value suits any space."""
PASSES = 2
"""Visits to each unit in one sweep."""


@dataclass(frozen=True, kw_only=True)
class IsingPrior(PartitionPrior):
    """A prior under which an Ising field says which units have an effect.

    Parameters
    ----------
    sparsity : float, optional
        a, the log prior odds that a unit of average area is included when its neighbours are evenly split.
    coupling : float, optional
        b, the log prior gain when two neighbours in a square grid agree. The field orders near 0.88.

    Notes
    -----
    The field's normaliser is intractable, so settings left as None are chosen by short runs.
    """

    warmup: ClassVar[int] = 100
    max_sweeps: ClassVar[int] = 3000
    searched: ClassVar[tuple[tuple[float, float], ...]] = ((-2.0, 0.3), (-0.3, 0.7), (-0.05, 0.8))
    """The pairs of sparsity and coupling to choose among."""
    sparsity: float | None = None
    coupling: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("sparsity", lambda value: True, "a finite number")
        self.check("coupling", lambda value: value >= 0, "0 or more")

    def candidates(self, design: Design) -> list[Prior]:
        filled = (
            replace(
                self,
                sparsity=sparsity if self.sparsity is None else self.sparsity,
                coupling=coupling if self.coupling is None else self.coupling,
            )
            for sparsity, coupling in self.searched
        )
        return list(dict.fromkeys(filled))

    def auto_superpixels(self, n_people: int, n_elements: int) -> int | None:
        count = int(np.clip(n_people // 2, 100, 300))
        return None if n_elements <= count else count

    def field(self, design: Design) -> IsingField:
        """The sparsity in proportion to each area, and the coupling to each border."""
        if self.sparsity is None or self.coupling is None:
            raise InputError(f"{self} has open settings: give them, or take one of its candidates.")
        graph = design.graph
        shares = NEIGHBOURS * graph.size * graph.borders / (graph.borders.sum() or 1)
        return IsingField(
            np.array(graph.indptr),
            np.array(graph.indices),
            self.sparsity * design.areas,
            self.coupling * shares,
        )


@dataclass(frozen=True, kw_only=True)
class Ising(IsingPrior):
    """Included units have independent normal coefficients, whose scale is learned.

    Parameters
    ----------
    sparsity, coupling : float, optional
        a and b of the Ising field; see `IsingPrior`. Those left as None are chosen from the data.
    """

    name: ClassVar[str] = "ising"
    unit_limit: ClassVar[int] = 3000

    def precision(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """The slab's precision Q up to scale: its diagonal (U,), and −Q at each directed edge if any."""
        return design.areas, np.empty(0)

    def prepare(self, design: Design) -> Start:
        diagonal, links = self.precision(design)
        # A shape that is independent over all units then fits about as much as 1 on one patch does.
        gain = design.typical_variance * np.sum(design.units**2 / diagonal) / len(design.units) or 1.0
        columns = np.vstack([design.fixed.T, design.units.T])
        tables = (self.field(design), gain * diagonal, gain * links, columns, columns @ columns.T)
        return partial(SlabSampler, self, design, *tables)


class SlabSampler(ScaledSampler):
    """Flips units in and out with the coefficients integrated out. It starts with none included."""

    def __init__(
        self,
        prior: Ising,
        design: Design,
        field: IsingField,
        diagonal: np.ndarray,
        links: np.ndarray,
        columns: np.ndarray,
        gram: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(prior, design)
        self.field, self.columns, self.gram = field, columns, gram
        room, size = len(columns), len(diagonal)
        self.slab = Slab(
            diagonal=diagonal,
            links=links,
            slots=np.full(size, NULL, np.int32),
            members=np.zeros(room, np.int64),
            covariance=np.zeros((room, room)),
            prior_covariance=np.zeros((size, size) if len(links) else (0, 0)),
            mean=np.zeros(room),
            noise=np.zeros(room),
            work=np.zeros((4, room)),
            now=record(SLAB, scale=np.sqrt(design.typical_variance)),
        )

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.working = working
        super().sweep(working, rng, heat, settling)
        self.slab.now["scale"] = self.scale

    def reshape(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        columns, response, gram = self.columns, self.working.response, self.gram
        if self.working.weights is not None:
            roots = np.sqrt(self.working.weights)
            columns, response = columns * roots, response * roots
            gram = columns @ columns.T
        fit = np.append(columns @ response, response @ response)
        products = Products(gram, fit, regression.variances, self.now)
        sweep_slab(self.slab, self.field, products, PASSES, self.shape, rng)

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"slots": self.slab.slots, "slab": self.slab.now}
