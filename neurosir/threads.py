"""Keeping work to the cores that it was given."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from joblib.parallel import delayed, get_active_backend, parallel_config
from threadpoolctl import ThreadpoolController

from .errors import InputError


def count_threads(n_jobs: int | None) -> int:
    """As many as joblib would start for tasks that share memory."""
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of cores, or -1 for all of them, but got 0.")
    backend, configured = get_active_backend(require="sharedmem")
    return int(backend.effective_n_jobs(n_jobs or configured or 1))


def one_core_job(function: Callable[..., Any], *arguments: Any) -> Any:
    """A joblib task that takes one core on whichever worker it lands, and sends out no tasks of its own."""
    return delayed(_on_one_core)(function, *arguments)


def _on_one_core(function: Callable[..., Any], *arguments: Any) -> Any:
    with _libraries().limit(limits=1), parallel_config("threading", n_jobs=1):
        return function(*arguments)


@cache
def _libraries() -> ThreadpoolController:
    """Finding them takes milliseconds."""
    return ThreadpoolController()


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    """Short jobs on threads. joblib says how many, but its own pool polls, which costs 10 ms a call."""
    if (n_threads := count_threads(n_jobs)) == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))
