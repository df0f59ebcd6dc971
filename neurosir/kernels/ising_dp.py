"""Ising-DP: each unit is null or takes an atom of a Dirichlet process, with the atoms integrated out."""

import math
from typing import NamedTuple

import numpy as np

from .blocks import has_room, inspect_block, move_block, own_column, price
from .ising import IsingField, inclusion_odds
from .jit import kernel, step
from .regression import NULL, Regression
from .vectors import choose


class Urn(NamedTuple):
    """The Dirichlet process in Blackwell and MacQueen's form."""

    concentration: float
    units: np.ndarray  # (U,) 0, 1, 2 …; a block of one unit is a slice of it
    scores: np.ndarray  # (room for columns + 1,)


@step
def _redraw(regression: Regression, field: IsingField, urn: Urn, unit: int, rng: np.random.Generator) -> None:
    """Gibbs over null, each atom that another unit holds, and an atom of the unit's own."""
    now, scores, source = regression.now, urn.scores, regression.labels[unit]
    block, n_atoms = urn.units[unit : unit + 1], now.n_columns - now.n_fixed
    inspect_block(regression, block, source)
    own, others = own_column(regression, source, len(block), rng), 0
    for atom in range(n_atoms):
        column = now.n_fixed + atom
        size = regression.sizes[column] - (column == source)
        scores[atom] = math.log(size) + price(regression, source, column) if size else -math.inf
        others += size
    scores[n_atoms] = math.log(urn.concentration) + price(regression, source, own)
    odds = inclusion_odds(field, regression.labels, unit)
    scores[n_atoms + 1] = math.log(others + urn.concentration) - odds + price(regression, source, NULL)
    chosen = choose(scores, n_atoms + 2, rng)
    target = now.n_fixed + chosen if chosen < n_atoms else own if chosen == n_atoms else NULL
    if target != source:
        move_block(regression, block, source, target)


@kernel
def sweep_atoms(
    regression: Regression, field: IsingField, urn: Urn, passes: int, rng: np.random.Generator
) -> None:
    """Redraw each unit's atom, `passes` times over."""
    for visit in range(passes * len(urn.units)):
        if has_room(regression):
            _redraw(regression, field, urn, visit % len(urn.units), rng)
