"""The Ising-DP model of Li et al. (2015)."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ..kernels.ising import IsingField
from ..kernels.ising_dp import Urn, sweep_atoms
from ..kernels.regression import NULL, Regression
from .base import Start
from .design import Design
from .ising import PASSES, IsingPrior
from .partition import PartitionSampler

CONCENTRATION_SHAPE = CONCENTRATION_RATE = 2.0
"""The gamma prior of a concentration that is learned."""


@dataclass(frozen=True, kw_only=True)
class IsingDP(IsingPrior):
    """Included units share the atoms of a Dirichlet process, wherever they lie. Each atom is t₃.

    Parameters
    ----------
    sparsity, coupling : float, optional
        a and b of the Ising field; see `IsingPrior`. Those left as None are chosen from the data.
    concentration : "learned" or float
        α of the Dirichlet process. By default it has a gamma(2, 2) prior.
    """

    name: ClassVar[str] = "ising-dp"
    concentration: float | str = "learned"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.concentration != "learned":
            self.check("concentration", lambda value: value > 0, 'positive, or "learned"')

    def prepare(self, design: Design) -> Start:
        return partial(AtomSampler, self, design, self.field(design))


class AtomSampler(PartitionSampler):
    """Moves one unit at a time on the collapsed regression. It starts with every unit null."""

    def __init__(self, prior: IsingDP, design: Design, field: IsingField, rng: np.random.Generator) -> None:
        super().__init__(prior, design, np.full(design.graph.size, NULL))
        self.field, self.units = field, np.arange(design.graph.size, dtype=np.int32)
        self.learns = prior.concentration == "learned"
        self.concentration = np.array(1.0 if self.learns else prior.concentration, float)

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        urn = Urn(float(self.concentration), self.units, np.empty(len(regression.mean) + 1))
        sweep_atoms(regression, self.field, urn, PASSES, rng)
        if self.learns:
            self._update_concentration(rng)

    def _update_concentration(self, rng: np.random.Generator) -> None:
        """Gibbs, given an auxiliary Beta(α, included units) variable (Escobar and West 1995)."""
        included, atoms = np.count_nonzero(self.labels != NULL), self.now["n_columns"] - self.n_fixed
        rate, alpha = CONCENTRATION_RATE, float(self.concentration)
        if included:  # a product of Beta(α, 1) and Beta(α + 1, included − 1), whose log cannot underflow
            rate += rng.standard_exponential() / alpha
            rate -= np.log(rng.beta(alpha + 1, included - 1)) if included > 1 else 0
        self.concentration[()] = rng.standard_gamma(CONCENTRATION_SHAPE + atoms) / rate

    def draw(self) -> dict[str, Any]:
        return super().draw() | {"concentration": float(self.concentration)}

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"concentration": self.concentration}
