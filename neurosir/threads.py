"""Short jobs on threads. joblib says how many, but its own pool polls, which costs 10 ms a call."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from joblib.parallel import get_active_backend

from .errors import InputError


def count_threads(n_jobs: int | None) -> int:
    """As many as joblib would start for tasks that share memory."""
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of cores, or -1 for all of them, but got 0.")
    backend, configured = get_active_backend(require="sharedmem")
    return int(backend.effective_n_jobs(n_jobs or configured or 1))


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    if (n_threads := count_threads(n_jobs)) == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))
