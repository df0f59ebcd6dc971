"""Comparing a sampler with the truth, in units of Monte Carlo error."""

from collections import Counter

import numpy as np

from neurosir.kernels.jit import Generator
from neurosir.sampling.chain import Model, Replica, advance, seed_state

from .oracle import canonical

Z_LIMIT = 4.2
"""No statistic of a right sampler should be this many standard errors off."""


def standard_errors(values, batches=25):
    """Of the mean of each column of a Markov chain, by batch means."""
    means = values[: len(values) // batches * batches].reshape(batches, -1, values.shape[1]).mean(axis=1)
    return means.std(axis=0, ddof=1) / np.sqrt(batches)


def partition_features(labels):
    """Which units are null, which pairs share a label, and the number of regions."""
    first, second = np.triu_indices(labels.shape[1], 1)
    return np.column_stack([labels < 0, labels[:, first] == labels[:, second], labels.max(axis=1) + 1])


def run_sampler(prior, design, family, sweeps, replicas=1):
    model = Model(prior.prepare(design), family, design.outcome, 50, replicas)
    return advance(model, seed_state(np.random.SeedSequence(3)), range(50 + sweeps), 1)[1]


def exact_errors(labels, exact, oracle_error=0.002):
    """The worst z-score of the partitions' features, and the total variation from the exact frequencies."""
    features, probabilities = partition_features(labels), np.array(list(exact.values()))
    expected = probabilities @ partition_features(np.array(list(exact)))
    errors = np.hypot(standard_errors(features), oracle_error * np.maximum(expected, 1))
    counts = Counter(map(canonical, labels))
    variation = sum(abs(counts[key] / len(labels) - exact.get(key, 0)) for key in {*counts, *exact}) / 2
    return np.abs((features.mean(axis=0) - expected) / errors).max(), variation


def _joint_features(draws, y, design, names):
    """Bounded functions of the parameters, and of how they go with the outcome."""
    count = len(y)
    values = [np.tanh(draws[name]).reshape(count, -1) for name in names if name != "labels"]
    fit = draws["coef"] @ design.units.T
    predictor, outcome = np.tanh(fit + draws["fixed"] @ design.fixed.T), np.tanh(y / 2)
    products = [np.tanh(fit) * outcome, predictor * outcome, predictor**2, outcome]
    partition = [partition_features(draws["labels"])] if "labels" in names else []
    return np.column_stack(
        [*values, *(v**2 for v in values), *(p.mean(axis=1) for p in products), *partition]
    )


def geweke_error(prior, design, family, independent, sweeps=4000, heat=1.0):
    """Geweke's (2004) test: the worst z-score between two ways of drawing parameters and outcomes.

    `independent` holds draws from the prior, named as the sampler names them. The other way alternates
    a sweep with a new outcome. A `heat` other than 1 breaks the sampler.
    """
    rng = Generator(np.random.PCG64(4))
    replica = Replica(Model(prior.prepare(design), family, design.outcome, 0), rng)
    kept, outcomes = [], []
    for _ in range(sweeps):
        replica.sweep(rng, heat)
        kept.append(replica.draw())
        outcomes.append(replica.outcome)
        predictor = replica.predictor if family.latent else replica.sampler.predictor(rng)
        parameters = {name: np.asarray(kept[-1][name])[None] for name in ["sigma", *replica.parameters]}
        replica.outcome = family.sample(predictor[None], parameters, rng)[0]
    chain = _joint_features(replica.stack(kept, rng), np.array(outcomes), design, independent)[100:]
    predictor = independent["coef"] @ design.units.T + independent["fixed"] @ design.fixed.T
    direct = _joint_features(
        independent, family.sample(predictor.clip(-30, 30), independent, rng), design, independent
    )
    errors = np.hypot(standard_errors(chain), direct.std(axis=0) / np.sqrt(len(direct)))
    return np.max(np.abs(chain.mean(axis=0) - direct.mean(axis=0)) / np.maximum(errors, 1e-9))
