"""Generalised Swendsen-Wang sweeps for the Potts-Gibbs priors.

The prior of a partition into M clusters is exp(Σ coupling over the edges inside clusters) × V(M) × Π W(size).
"""

import math
from typing import NamedTuple

import numpy as np

from .blocks import has_room, is_whole
from .jit import kernel, step
from .reassign import reassign
from .regression import Regression


class Potts(NamedTuple):
    """A graph of U units in CSR form, the prior's tables, and scratch."""

    indptr: np.ndarray
    neighbours: np.ndarray
    couplings: np.ndarray  # v on each edge
    affinities: np.ndarray  # exp(−bond_decay × distance) on each edge; ζ is this times κ
    log_count_weights: np.ndarray  # (U + 2,) log V(M)
    log_size_weights: np.ndarray  # (U + 1,) log W(size)
    blocks: np.ndarray  # (U,) each unit's nested cluster
    members: np.ndarray  # (U,) units, block by block
    starts: np.ndarray  # (U + 1,) where each block starts among the members


@step
def draw_blocks(potts: Potts, labels: np.ndarray, bond_scale: float, rng: np.random.Generator) -> int:
    """Bond neighbours of one cluster with probability 1 − exp(−vζ), and return the number of blocks."""
    blocks, members = potts.blocks, potts.members
    for unit in range(len(blocks)):
        blocks[unit] = -1
    count, size, done = 0, 0, 0
    for seed in range(len(blocks)):
        if blocks[seed] >= 0:
            continue
        potts.starts[count], blocks[seed], members[size] = size, count, seed
        size += 1
        while done < size:
            unit = members[done]
            for edge in range(potts.indptr[unit], potts.indptr[unit + 1]):
                neighbour = potts.neighbours[edge]
                strength = bond_scale * potts.couplings[edge] * potts.affinities[edge]
                free = blocks[neighbour] < 0 and labels[neighbour] == labels[unit]
                if free and rng.standard_exponential() < strength:
                    blocks[neighbour], members[size] = count, neighbour
                    size += 1
            done += 1
        count += 1
    potts.starts[count] = size
    return count


@step
def score_clusters(
    potts: Potts, regression: Regression, block: np.ndarray, bond_scale: float, scores: np.ndarray
) -> None:
    """Log prior of the block joining each column, then of its standing alone."""
    now, size, source = regression.now, len(block), regression.labels[block[0]]
    for column in range(now.n_columns):
        others = regression.sizes[column] - (size if column == source else 0)
        scores[column] = -math.inf
        if column >= now.n_fixed and others > 0:
            scores[column] = potts.log_size_weights[others + size] - potts.log_size_weights[others]
    for unit in block:
        for edge in range(potts.indptr[unit], potts.indptr[unit + 1]):
            neighbour = potts.neighbours[edge]
            if potts.blocks[neighbour] != potts.blocks[unit]:
                unbonded = 1 - bond_scale * potts.affinities[edge]
                scores[regression.labels[neighbour]] += potts.couplings[edge] * unbonded
    rest = now.n_columns - now.n_fixed - is_whole(regression, source, size)
    opening = potts.log_count_weights[rest + 1] - potts.log_count_weights[rest] if rest else 0.0
    scores[now.n_columns] = opening + potts.log_size_weights[size]


@kernel
def sweep_potts(
    potts: Potts, regression: Regression, bond_scales: np.ndarray, rng: np.random.Generator
) -> None:
    """One sweep for each κ: draw the bonds, then each block's cluster by Gibbs sampling."""
    scores = regression.work[2]
    for bond_scale in bond_scales:
        for index in range(draw_blocks(potts, regression.labels, bond_scale, rng)):
            if not has_room(regression):
                return
            block = potts.members[potts.starts[index] : potts.starts[index + 1]]
            score_clusters(potts, regression, block, bond_scale, scores)
            reassign(regression, block, scores, rng)
