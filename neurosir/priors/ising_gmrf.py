"""The Ising-GMRF model of Goldsmith, Huang and Crainiceanu (2014), as a proper joint distribution."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .design import Design
from .ising import Ising


@dataclass(frozen=True, kw_only=True)
class IsingGMRF(Ising):
    """Included units follow a Gaussian Markov random field that is held at zero on the excluded ones.

    An included coefficient is normal around `dependence` times the weighted mean of its neighbours.

    Parameters
    ----------
    sparsity, coupling : float, optional
        a and b of the Ising field; see `IsingPrior`. Those left as None are chosen from the data.
    dependence : float
        The published model has 1, which is improper when a whole piece of the space is included.
    """

    name: ClassVar[str] = "ising-gmrf"
    dependence: float = 0.99

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("dependence", lambda value: 0 <= value < 1, "from 0 to below 1")

    def precision(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        graph = design.graph
        degrees = np.bincount(graph.sources, graph.weights, graph.size)
        lone = (degrees.mean() or 1) * design.areas
        return np.where(degrees > 0, degrees, lone), self.dependence * graph.weights
