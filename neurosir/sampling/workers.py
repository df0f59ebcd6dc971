"""Advancing chains on threads, or on joblib's other workers. The draws are the same either way."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from joblib import Parallel
from joblib.parallel import get_active_backend

from ..priors.base import Arrays
from ..threads import count_threads, one_core_job

type Result = tuple[Arrays, Arrays]
"""A chain's state after some sweeps, and their draws."""
type Step = Callable[[Arrays, range], Result]
type Rounds = Generator[tuple[int, Sequence[Result]]]
"""The sweep that the chains have reached, and their results since the last round."""


def _in_turn(step: Step, states: list[Arrays], strides: list[range]) -> Rounds:
    for sweeps in strides:
        results = [step(state, sweeps) for state in states]
        states = [state for state, _ in results]
        yield sweeps.stop, results


def _all_at_once(step: Step, state: Arrays, strides: list[range]) -> Result:
    results = [result for _, (result,) in _in_turn(step, [state], strides)]
    parts = [draws for _, draws in results if draws]
    return results[-1][0], {name: np.concatenate([x[name] for x in parts]) for name in (parts or [{}])[0]}


def _threaded(step: Step, states: list[Arrays], strides: list[range], n_threads: int) -> Rounds:
    """A stride waits only for its own chain's last one, so no thread idles while another ends a round.

    joblib's tasks cannot depend on each other. These start in order, so the one awaited is always under way.
    """

    def follow(before: Future[Result], sweeps: range) -> Result:
        return step(before.result()[0], sweeps)

    pool = ThreadPoolExecutor(n_threads)
    try:
        rounds = deque([[pool.submit(step, state, strides[0]) for state in states]])
        for sweeps in strides[1:]:
            rounds.append([pool.submit(follow, before, sweeps) for before in rounds[-1]])
        for sweeps in strides:
            yield sweeps.stop, [future.result() for future in rounds.popleft()]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def advance_chains(step: Step, states: list[Arrays], strides: list[range], n_jobs: int | None) -> Rounds:
    """Every chain's result after each stride in turn.

    Workers that share no memory must be sent the model with each task, so they take all strides as one.
    """
    if not getattr(get_active_backend(prefer="threads")[0], "supports_sharedmem", False):
        parallel = Parallel(n_jobs, batch_size=1, pre_dispatch="all")
        jobs = (one_core_job(_all_at_once, step, state, strides) for state in states)
        yield strides[-1].stop, parallel(jobs)
    elif (n_threads := min(count_threads(n_jobs), len(states))) > 1:
        yield from _threaded(step, states, strides, n_threads)
    else:
        yield from _in_turn(step, states, strides)
