"""Choosing a prior's open settings, and the number of superpixels, by successive halving.

Every candidate runs a few short chains. The best third go on for twice as long, and so on.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby, islice
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from joblib import Parallel

from ..families import Family
from ..priors.base import Arrays, Prior
from ..priors.design import Design
from ..threads import one_core_job
from .chain import Model, advance, seed_state
from .criteria import CRITERIA
from .fit import Options
from .progress import progress_bar
from .run import Run

N_CHAINS = 4
"""Chains of each candidate. Under K-fold each leaves out one fold."""
ROUNDS = (1 / 3, 2 / 3, 4 / 3)
"""Where the chains stand after each round, as multiples of the prior's warm-up."""
SMALL_STUDY = 60_000
"""With fewer people × superpixels sweeps are cheap, and the rounds are up to twice as long."""
FEWEST_SWEEPS = 16
"""Of the first round; with fewer, Pareto smoothing has no tail to fit."""
SURVIVORS = 1 / 3
SURE = 0.9
"""A short chain that is this sure of a sign would probably flag it, given all the people."""
SCORED_DRAWS = 50
"""About how many draws of each chain, from the second half of its sweeps, a score rests on."""


@runtime_checkable
class ChoosesSuperpixels(Protocol):
    """A prior that has the number of superpixels searched under "auto", and pays for what it claims."""

    claim_cost: ClassVar[float]
    cluster_cost: ClassVar[float]

    def superpixel_counts(self, n_people: int, n_elements: int) -> list[int | None]:
        """The counts to try; None is full resolution."""


class Choice(NamedTuple):
    """The index of the best design, the best prior on it, and the search's table if there was a choice."""

    layout: int
    prior: Prior
    table: pd.DataFrame | None


class Leg(NamedTuple):
    """What one chain brings back from one round."""

    state: Arrays
    log_likelihood: np.ndarray  # (T, people scored)
    claimed: float  # the share of the area whose sign is sure
    n_clusters: float


@dataclass
class Trial:
    """One candidate on one layout of superpixels, and how far it got."""

    layout: int
    prior: Prior
    states: list[Arrays]
    sweeps: int = 0
    elpd: np.ndarray = field(default_factory=lambda: np.zeros(1))
    claimed: float = 0.0
    n_clusters: float = 0.0

    @property
    def score(self) -> float:
        total = float(self.elpd.sum())
        if isinstance(self.prior, ChoosesSuperpixels):
            total -= self.prior.claim_cost * self.claimed
            total -= self.prior.cluster_cost * math.log2(max(self.n_clusters, 1))
        return total if np.isfinite(total) else -np.inf


def assign_folds(outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n,) each person's fold. People are dealt out in the order of the outcome, so the folds are alike."""
    shuffled = rng.permutation(len(outcome))
    order = shuffled[np.argsort(outcome[shuffled], kind="stable")]
    return np.argsort(order) % N_CHAINS


def rows_of(design: Design, rows: np.ndarray) -> Design:
    """The design of some of the people, on the scale of all."""
    return replace(design, units=design.units[rows], fixed=design.fixed[rows], outcome=design.outcome[rows])


def extend(
    prior: Prior, family: Family, seen: Design, scored: Design, warmup: int, state: Arrays, sweeps: range
) -> Leg:
    """Advance a chain on the people `seen`, and score it on those `scored`."""
    model = Model(prior.prepare(seen), family, seen.outcome, warmup)
    state, draws = advance(model, state, sweeps, max(1, sweeps.stop // 2 // SCORED_DRAWS))
    predictor = draws["coef"] @ scored.images + draws["fixed"] @ scored.fixed.T
    sure = np.maximum((draws["coef"] > 0).mean(axis=0), (draws["coef"] < 0).mean(axis=0)) >= SURE
    claimed = float(np.average(sure, weights=seen.areas))
    n_clusters = float(draws["labels"].max(axis=1).mean() + 1)
    return Leg(state, family.log_likelihood(scored.outcome, predictor, draws), claimed, n_clusters)


@dataclass(frozen=True)
class Contest:
    """What all trials share. `folds` (n,) is None where the criterion needs no held-out people."""

    designs: Sequence[Design]
    family: Family
    criterion: str
    folds: np.ndarray | None
    warmup: int

    def _splits(self, design: Design) -> list[tuple[Design, Design]]:
        """For each chain, the people that it sees and the people that it is scored on."""
        if self.folds is None:
            return [(design, design)] * N_CHAINS
        return [(rows_of(design, self.folds != k), rows_of(design, self.folds == k)) for k in range(N_CHAINS)]

    def _tasks(self, trials: list[Trial], stop: int) -> Iterator[Any]:
        """Folds are cut as they are needed, so that few copies of the images exist at once."""
        for layout, group in groupby(trials, lambda trial: trial.layout):
            splits = self._splits(self.designs[layout])
            for trial in group:
                sweeps = range(trial.sweeps, stop)
                for split, state in zip(splits, trial.states, strict=True):
                    yield one_core_job(extend, trial.prior, self.family, *split, self.warmup, state, sweeps)

    def _elpd(self, log_likelihoods: list[np.ndarray]) -> np.ndarray:
        estimate = CRITERIA[self.criterion]
        if self.folds is None:
            return estimate(np.concatenate(log_likelihoods))
        elpd = np.empty(len(self.folds))
        for fold, values in enumerate(log_likelihoods):
            elpd[self.folds == fold] = estimate(values)
        return elpd

    def play(self, trials: list[Trial], stop: int, parallel: Parallel) -> Iterator[int]:
        """Take trials to `stop` sweeps and score them. Yields how many sweeps each one has added."""
        trials = sorted(trials, key=lambda trial: trial.layout)
        results = parallel(self._tasks(trials, stop))
        for index, legs in enumerate(iter(lambda: list(islice(results, N_CHAINS)), [])):
            trial, added = trials[index], stop - trials[index].sweeps
            trial.states, trial.sweeps = [leg.state for leg in legs], stop
            trial.elpd = self._elpd([leg.log_likelihood for leg in legs])
            trial.claimed, trial.n_clusters = np.mean([(leg.claimed, leg.n_clusters) for leg in legs], axis=0)
            yield N_CHAINS * added


def _schedule(n_trials: int, length: int) -> list[tuple[int, int]]:
    """The number of trials in each round, and the sweep at which it ends."""
    first = max(FEWEST_SWEEPS, round(length * ROUNDS[0]))
    counts = [min(n_trials, max(2, math.ceil(n_trials * SURVIVORS**k))) for k in range(len(ROUNDS))]
    return [(count, round(first * share / ROUNDS[0])) for count, share in zip(counts, ROUNDS, strict=True)]


def _table(prior: Prior, ranked: list[Trial], contest: Contest) -> pd.DataFrame:
    """One row a trial, best first, with the settings that were open."""
    given, rows = asdict(prior), []
    settings = [asdict(trial.prior) for trial in ranked]
    names = [name for name in given if any(filled[name] != given[name] for filled in settings)]
    for trial, filled in zip(ranked, settings, strict=True):
        gaps = trial.elpd - ranked[0].elpd
        rows.append(
            {"n_superpixels": contest.designs[trial.layout].graph.size}
            | {name: filled[name] if np.isscalar(filled[name]) else str(filled[name]) for name in names}
            | {"criterion": contest.criterion, "sweeps": trial.sweeps, "elpd": trial.elpd.sum()}
            | {"difference": gaps.sum(), "difference_se": gaps.std() * np.sqrt(len(gaps))}
            | {"claimed": trial.claimed, "n_clusters": trial.n_clusters}
            | {"score": trial.score, "chosen": trial is ranked[0]}
        )
    return pd.DataFrame(rows)


def search(
    prior: Prior, family: Family, designs: Sequence[Design], criterion: str, options: Options
) -> Choice:
    """Choose among `prior.candidates` on each design, by the elpd that `criterion` estimates.

    The designs hold the same people on different superpixels. The chains are joblib tasks with seeds of
    their own, so the choice does not depend on `options.n_jobs` or on the backend.
    """
    pairs = [(k, filled) for k, design in enumerate(designs) for filled in prior.candidates(design)]
    if len(pairs) == 1:
        return Choice(*pairs[0], None)
    folds_seed, *seeds = np.random.SeedSequence([options.seed, 1]).spawn(1 + len(pairs))
    trials = [
        Trial(*pair, [seed_state(child) for child in seed.spawn(N_CHAINS)])
        for pair, seed in zip(pairs, seeds, strict=True)
    ]
    stretch = np.clip(SMALL_STUDY / max(design.units.size for design in designs), 1, 2)
    schedule = _schedule(
        len(trials), min(int(stretch * prior.warmup), (options.max_sweeps or prior.max_sweeps) // 2)
    )
    folds = assign_folds(designs[0].outcome, np.random.default_rng(folds_seed))
    contest = Contest(
        designs, family, criterion, folds if criterion == "kfold" else None, schedule[0][1] // 2
    )
    counts, stops = np.array(schedule).T
    status = Run([], next_check=N_CHAINS * int(counts @ np.diff(stops, prepend=0)))
    with (
        progress_bar(f"choosing {prior.name} settings", options.verbose > 0) as show,
        Parallel(options.n_jobs, prefer="threads", batch_size=1, return_as="generator") as parallel,
    ):
        for count, stop in schedule:
            for sweeps in contest.play(trials[:count], stop, parallel):
                status.sweeps += sweeps
                show(status)
            trials[:count] = sorted(trials[:count], key=lambda trial: -trial.score)
    return Choice(trials[0].layout, trials[0].prior, _table(prior, trials, contest))
