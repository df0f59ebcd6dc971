"""Running chains side by side until they have converged."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from ..priors.base import Arrays
from .chain import Model, advance, seed_state
from .convergence import Convergence

FIRST_DRAWS = 250
"""Draws of each chain at the first check."""
MOST_DRAWS = 512
"""Each chain is thinned to stay under this."""
BURN_IN_SHARE = 0.1
"""The start of a long run is dropped, beyond the warm-up."""


@dataclass
class Run:
    """Where a set of chains stands. Draws are (chains, draws, …)."""

    states: list[Arrays]
    next_check: int
    sweeps: int = 0
    thin: int = 1
    draws: Arrays = field(default_factory=dict)
    convergence: Convergence | None = None
    interrupted: bool = False

    @classmethod
    def begin(cls, model: Model, seed: np.random.SeedSequence, n_chains: int) -> "Run":
        return cls([seed_state(child) for child in seed.spawn(n_chains)], model.warmup + FIRST_DRAWS)

    def extended(self, results: list[tuple[Arrays, Arrays]], sweeps: int) -> "Run":
        """The run after these results of `advance`, one for each chain."""
        draws = dict(self.draws)
        for name in results[0][1]:
            new = np.stack([chain[name] for _, chain in results])
            draws[name] = np.concatenate([draws[name], new], axis=1) if name in draws else new
        return Run(
            [state for state, _ in results], self.next_check, sweeps, self.thin, draws, self.convergence
        )

    def check(self) -> Convergence:
        self.convergence = Convergence.of(self.draws["coef"], self.draws["fixed"])
        return self.convergence

    def plan(self, shortfall: float, warmup: int, limit: int) -> None:
        """Set the next check where the rule may be met, and thin the draws to fit."""
        growth = min(max(shortfall**0.7, 1.2), 2.0)
        self.next_check = min(warmup + math.ceil((self.sweeps - warmup) * growth), limit)
        first = max(warmup, BURN_IN_SHARE * self.next_check)
        while (self.next_check - first) / self.thin > MOST_DRAWS:
            self.thin *= 2
        sweeps = self.draws["sweep"][0]
        keep = (sweeps >= first) & (sweeps % self.thin == 0)
        self.draws = {name: values[:, keep] for name, values in self.draws.items()}


def run_chains(
    model: Model,
    run: Run,
    *,
    max_sweeps: int,
    stride: int,
    n_jobs: int | None = None,
    report: Callable[[Run], Any] = lambda run: None,
) -> Run:
    """Advance the chains, `stride` sweeps at most at a time, until they converge or reach `max_sweeps`.

    `report` sees the run after each stride. Ctrl-C returns the run so far, if it has any draws.
    """
    try:
        with Parallel(n_jobs=n_jobs, prefer="threads", batch_size=1, pre_dispatch="all") as parallel:
            while run.sweeps < max_sweeps and not (run.convergence and run.convergence.converged):
                left = min(run.next_check, max_sweeps) - run.sweeps
                sweeps = range(run.sweeps, run.sweeps + math.ceil(left / math.ceil(left / stride)))
                results = parallel(delayed(advance)(model, state, sweeps, run.thin) for state in run.states)
                extended = run.extended(results, sweeps.stop)
                if (
                    len(sweeps) == left
                    and not (found := extended.check()).converged
                    and sweeps.stop < max_sweeps
                ):
                    extended.plan(found.shortfall, model.warmup, max_sweeps)
                run = extended
                report(run)
    except KeyboardInterrupt:
        if not run.draws:
            raise
        run.interrupted = True
        run.check()
    return run
