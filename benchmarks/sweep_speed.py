"""Time a Swendsen-Wang sweep against one that refactorises for each candidate (Teo 2023, section 4.3.1).

python benchmarks/sweep_speed.py

Both are compiled alike, draw the same kind of bonds and start from the same states, on a simulated study
of 800 people and 1,000 units. The other sweep costs O(nK + K³) a candidate: it keeps Z'Z, recomputes only
the row that a candidate changes, and takes a Cholesky factor.
"""

import math
import time

import numba
import numpy as np

import neurosir as ns
from neurosir.families import Gaussian
from neurosir.kernels.blocks import LOCAL_SHAPE, inspect_block, price
from neurosir.kernels.regression import load_people, refresh, sum_columns
from neurosir.kernels.swendsen_wang import draw_blocks, score_clusters, sweep_potts
from neurosir.kernels.vectors import add, choose, clear, copy, dot
from neurosir.priors import PottsDP
from neurosir.priors.design import Design
from neurosir.sampling.chain import Model, Replica

PEOPLE, SHAPE, REPEATS = 800, (25, 40), 20
BOND_SCALE = 0.5
SETTINGS = {
    "the thesis's range": {"coupling": 1.0, "concentration": 40.0},
    "weak coupling": {"coupling": 0.4, "concentration": 5.0},
    "no coupling": {"coupling": 0.0, "concentration": 5.0},
}
compiled = numba.njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy", _nrt=False)


@compiled
def cross(state, column, count):
    """Recompute one row of Z'Z (kept in `covariance`) and of Z'y (in `mean`)."""
    for k in range(count):
        state.covariance[column, k] = state.covariance[k, column] = dot(
            state.columns[column], state.columns[k]
        )
    state.mean[column] = dot(state.columns[column], state.response)


@compiled
def evidence(state, count, squares):
    """The log marginal likelihood, from a fresh Cholesky factor."""
    factor, solved, log_determinant = state.factor, state.work[0], 0.0
    for i in range(count):
        for j in range(i + 1):
            value = state.covariance[i, j]
            for k in range(j):
                value -= factor[i, k] * factor[j, k]
            factor[i, j] = value / factor[j, j] if j < i else math.sqrt(value + 1 / state.variances[i])
        value = state.mean[i]
        for k in range(i):
            value -= factor[i, k] * solved[k]
        solved[i] = value / factor[i, i]
        squares -= solved[i] ** 2
        log_determinant += math.log(factor[i, i] ** 2 * state.variances[i])
    exponent = state.now.noise_shape + state.now.n_people / 2
    return -log_determinant / 2 - exponent * math.log(2 * state.now.noise_rate + squares)


@compiled
def try_column(state, column, count, squares):
    """The evidence with the block in this column; the column and its row are then put back."""
    product = state.mean[column]
    copy(state.work[1][:count], state.covariance[column])
    copy(state.block[1], state.columns[column])
    add(state.columns[column], 1.0, state.block[0])
    cross(state, column, count)
    result = evidence(state, count, squares)
    copy(state.columns[column], state.block[1])
    for k in range(count):
        state.covariance[column, k] = state.covariance[k, column] = state.work[1, k]
    state.mean[column] = product
    return result


@compiled
def lift(state, block, source, rng):
    """Take a block out of its column, and set up an empty column after the others."""
    count = state.now.n_columns
    clear(state.block[0])
    for unit in block:
        add(state.block[0], 1.0, state.images[unit])
    add(state.columns[source], -1.0, state.block[0])
    state.sizes[source] -= len(block)
    clear(state.columns[count])
    state.sizes[count] = state.mean[count] = 0
    for k in range(count + 1):
        state.covariance[count, k] = state.covariance[k, count] = 0.0
    cross(state, source, count)
    fresh = state.now.shrinkage / rng.standard_gamma(LOCAL_SHAPE)
    state.variances[count] = fresh if state.sizes[source] else state.variances[source]


@compiled
def drop(state, block, source, target):
    """Put a lifted block down, and close its old column if that is now empty."""
    state.now.n_columns += target == state.now.n_columns
    add(state.columns[target], 1.0, state.block[0])
    state.sizes[target] += len(block)
    for unit in block:
        state.labels[unit] = target
    cross(state, target, state.now.n_columns)
    if state.sizes[source] == 0:
        last = state.now.n_columns = state.now.n_columns - 1
        copy(state.columns[source], state.columns[last])
        state.sizes[source], state.variances[source] = state.sizes[last], state.variances[last]
        for unit in range(len(state.labels)):
            state.labels[unit] = source if state.labels[unit] == last else state.labels[unit]
        cross(state, source, last)


@compiled
def begin(state):
    sum_columns(state, state.images)
    for column in range(state.now.n_columns):
        cross(state, column, column + 1)
    return dot(state.response, state.response)


@numba.njit
def refactorising_sweep(potts, state, rng):
    scores, squares = state.work[2], begin(state)
    for index in range(draw_blocks(potts, state.labels, BOND_SCALE, rng)):
        block = potts.members[potts.starts[index] : potts.starts[index + 1]]
        source, count = state.labels[block[0]], state.now.n_columns
        score_clusters(potts, state, block, BOND_SCALE, scores)
        lift(state, block, source, rng)
        for column in range(state.now.n_fixed, count + 1):
            scores[column] += try_column(state, column, max(count, column + 1), squares)
        drop(state, block, source, choose(scores, count + 1, rng))


@numba.njit
def both_prices(state, block, target, rng):
    """The log likelihood ratio of one move by each method, which must agree."""
    source, count = state.labels[block[0]], state.now.n_columns
    refresh(state)
    inspect_block(state, block, source)
    ours, squares = price(state, source, target), begin(state)
    lift(state, block, source, rng)
    return ours, try_column(state, target, count, squares) - try_column(state, source, count, squares)


def simulated_design() -> Design:
    study = ns.simulate.study(ns.Grid(SHAPE), PEOPLE, n_test=0, random_state=0)
    units = (study.X - study.X.mean(axis=0)) / np.sqrt(study.X.var(axis=0).sum())
    fixed = np.ones((PEOPLE, 1)), np.full(1, Gaussian.covariate_variance), np.zeros(1, bool)
    return Design(units, *fixed, Gaussian().encode(study.y), study.space.graph)


def measure(design: Design, settings: dict[str, float]) -> tuple[float, float, float]:
    """The mean number of clusters, and the median CPU milliseconds of each sweep."""
    rng, prior = np.random.default_rng(0), PottsDP(**settings, bond_scales=(BOND_SCALE,))
    chain = Replica(Model(prior.prepare(design), Gaussian(), design.outcome, 0), rng)
    sampler, rows = chain.sampler, []
    for sweep in range(200):
        chain.sweep(rng, settling=sweep < 40)
    for _ in range(REPEATS):
        chain.sweep(rng)
        state, saved, start = sampler.regression, sampler.save(), time.process_time()
        load_people(state, design.outcome, sampler.equal_weights)
        sweep_potts(sampler.potts, state, sampler.bond_scales, rng)
        ours = time.process_time() - start
        sampler.restore(saved)
        start = time.process_time()
        refactorising_sweep(sampler.potts, state, rng)
        rows.append((state.now["n_columns"] - 1, 1e3 * ours, 1e3 * (time.process_time() - start)))
        sampler.restore(saved)
    unit = np.flatnonzero(state.labels == np.bincount(state.labels).argmax())[:1].astype(np.int32)
    other = state.labels[state.labels != state.labels[unit]][0]
    np.testing.assert_allclose(*both_prices(state, unit, other, rng), atol=0.01)
    return np.mean(rows, axis=0)[0], *np.median(rows, axis=0)[1:]


if __name__ == "__main__":
    design = simulated_design()
    print("| Potts-DP | Clusters | Ours (ms) | Refactorising (ms) | Ratio |\n|---|---|---|---|---|")
    for name, settings in SETTINGS.items():
        clusters, ours, theirs = measure(design, settings)
        print(f"| {name} | {clusters:.0f} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.0f} |", flush=True)
