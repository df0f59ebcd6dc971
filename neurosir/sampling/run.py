"""Running chains side by side until they have converged."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ..priors.base import Arrays
from .averaging import weighed
from .chain import Model, advance, seed_state
from .convergence import Convergence
from .workers import Result, advance_chains

FIRST_DRAWS = 250
"""Draws of each chain at the first check."""
FEWEST_DRAWS, MOST_DRAWS = 50, 512
"""Draws are dropped only if each chain keeps the fewest, and thinned to stay under the most."""
BURN_IN_SHARE = 0.2
"""The start of a long run is dropped, beyond the warm-up."""
OVERTURN = 0.5
"""A change in a weight beyond this is no mere noise between members that are about as good."""


@dataclass
class Run:
    """Where a set of chains stands. Draws are (chains, draws, …).

    Those before sweep `since` are of another mixture of the members, whose weights were overturned then.
    """

    states: list[Arrays]
    next_check: int
    sweeps: int = 0
    thin: int = 1
    draws: Arrays = field(default_factory=dict)
    convergence: Convergence | None = None
    interrupted: bool = False
    since: int = 0

    @classmethod
    def begin(cls, model: Model, seed: np.random.SeedSequence, n_chains: int) -> Run:
        return cls([seed_state(child) for child in seed.spawn(n_chains)], model.warmup + FIRST_DRAWS)

    def extended(self, results: Sequence[Result], sweeps: int) -> Run:
        """The run after these results of `advance`, one for each chain."""
        draws = dict(self.draws)
        for name in results[0][1]:
            new = np.stack([chain[name] for _, chain in results])
            draws[name] = np.concatenate([draws[name], new], axis=1) if name in draws else new
        return replace(self, states=[state for state, _ in results], sweeps=sweeps, draws=draws)

    def review(self, model: Model, n_jobs: int | None) -> None:
        """Do what is due at this sweep: weigh the members, drop overturned draws, and check convergence."""
        if any(trial.stop == self.sweeps for trial in model.trials(self.states[0])):
            before, self.states = self.states[0].get("weights", [1])[0], weighed(self.states)
            if self.states[0]["weights"][0] - before > OVERTURN:
                self.since = self.sweeps
        if self.since and np.sum(self.draws["sweep"][0] >= self.since) >= FEWEST_DRAWS:
            self._keep(self.draws["sweep"][0] >= self.since)
            self.since = 0
        if self.sweeps == min(self.next_check, model.cap):
            found = self.check(n_jobs)
            if not found.converged and self.sweeps < model.cap:
                self.plan(found.shortfall, model.warmup, model.cap)

    def check(self, n_jobs: int | None = None) -> Convergence:
        self.convergence = Convergence.of(self.draws["coef"], self.draws["fixed"], n_jobs)
        return self.convergence

    def plan(self, shortfall: float, warmup: int, limit: int) -> None:
        """Set the next check where the rule may be met, and thin the draws to fit."""
        growth = min(max(shortfall**0.7, 1.2), 2.0)
        self.next_check = min(warmup + math.ceil((self.sweeps - warmup) * growth), limit)
        first = max(warmup, BURN_IN_SHARE * self.next_check)
        while (self.next_check - first) / self.thin > MOST_DRAWS:
            self.thin *= 2
        sweeps = self.draws["sweep"][0]
        self._keep((sweeps >= first) & (sweeps % self.thin == 0))

    def _keep(self, which: np.ndarray) -> None:
        self.draws = {name: values[:, which] for name, values in self.draws.items()}


def _strides(start: int, stop: int, stride: int) -> list[range]:
    """Sweeps up to `stop` in stretches that end on multiples of `stride`, wherever they began."""
    ends = [start, *range((start // stride + 1) * stride, stop, stride), stop]
    return [range(first, last) for first, last in pairwise(ends)]


def run_chains(
    model: Model,
    run: Run,
    *,
    stride: int,
    n_jobs: int | None = None,
    report: Callable[[Run], Any] = lambda run: None,
) -> Run:
    """Advance the chains until they converge or reach the model's cap.

    `report` sees the run after each round of strides. Ctrl-C returns the run so far, if it has any draws.
    """
    try:
        while run.sweeps < (stop := min(run.next_check, model.cap)):
            weighings = [trial.stop for trial in model.trials(run.states[0]) if trial.stop > run.sweeps]
            strides = _strides(run.sweeps, min([stop, *weighings]), stride)
            step = partial(advance, model, thin=run.thin)
            with closing(advance_chains(step, run.states, strides, n_jobs)) as rounds:
                for sweeps, results in rounds:
                    ahead = run.extended(results, sweeps)
                    ahead.review(model, n_jobs)  # on a copy, so that Ctrl-C never leaves it half done
                    run = ahead
                    report(run)
    except KeyboardInterrupt:
        if not run.draws:
            raise
        run.interrupted, run.convergence = True, None
    if run.convergence is None:
        run.check()
    return run
