"""The Ising prior on which units have an effect."""

from typing import NamedTuple

import numpy as np

from .jit import step


class IsingField(NamedTuple):
    """p(γ) ∝ exp(Σ sparsity_j γ_j + Σ_{j~k} coupling_jk [γ_j = γ_k]), with each pair counted once."""

    indptr: np.ndarray
    indices: np.ndarray
    sparsities: np.ndarray  # (U,)
    couplings: np.ndarray  # per directed edge


@step
def inclusion_odds(field: IsingField, labels: np.ndarray, unit: int) -> float:
    """Log prior odds that a unit is included, given the others. Excluded units have negative labels."""
    odds = field.sparsities[unit]
    for edge in range(field.indptr[unit], field.indptr[unit + 1]):
        odds += field.couplings[edge] if labels[field.indices[edge]] >= 0 else -field.couplings[edge]
    return odds
