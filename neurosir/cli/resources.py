"""The cores or the cluster that a run may use."""

import logging
import os
import pkgutil
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import joblib

from .. import __version__
from ..errors import InputError
from .console import Say, warn
from .options import Running

CONNECT_SECONDS = 10
WORKER_SECONDS = 600
WATCH_SECONDS = 5.0


def given_cores() -> int:
    """The cores that affinity, cgroups and SLURM all allow this process."""
    slurm = os.environ.get("SLURM_CPUS_PER_TASK", "")
    cores = joblib.cpu_count()
    return max(1, min(cores, int(slurm))) if slurm.isdecimal() else cores


@contextmanager
def workers(running: Running, say: Say) -> Iterator[int]:
    """Yield the `n_jobs` to use while the work goes to this machine's cores or to a Dask cluster."""
    if running.scheduler is not None:
        with _cluster(running.scheduler, say):
            yield running.jobs or -1
        return
    cores = given_cores()
    if running.jobs and running.jobs > cores:
        warn(f"--jobs is {running.jobs}, but this process was given {cores} core(s), and uses no more.")
    yield min(running.jobs or cores, cores)


@contextmanager
def _cluster(address: str, say: Say) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker

        from .backend import Remote
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'neurosir[dask]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its errors are raised as well
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting up to {WORKER_SECONDS} s for the first worker of {address}.")
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError:
                raise InputError(f"The Dask scheduler at {address} has no workers.") from None
        _check_installed(client)
        _preload(client)
        say(f"Running on the {len(client.nthreads())} worker(s) of {address}.")
        done = threading.Event()
        threading.Thread(target=_watch, args=(client, address, done), daemon=True).start()
        try:
            with joblib.parallel_config(backend=Remote(client=client)):
                yield
        except (CancelledError, KilledWorker) as error:
            raise InputError(f"The Dask cluster at {address} did not finish the fit: {error}") from None
        finally:
            done.set()


def _watch(client: Any, address: str, done: threading.Event) -> None:
    """Close the client, which cancels its tasks, once they have had no worker for too long."""
    waited = 0.0
    with suppress(Exception):  # a scheduler that is lost fails the tasks itself
        while not done.wait(WATCH_SECONDS):
            waited = waited + WATCH_SECONDS if client.futures and not client.nthreads() else 0
            if waited == WATCH_SECONDS:
                warn(f"No worker of {address} is left. Waiting up to {WORKER_SECONDS} s for another.")
            if waited > WORKER_SECONDS:
                client.close()


def _check_installed(client: Any) -> None:
    """Ask each process for its neurosir, since Dask waits for ever on a task that one cannot unpickle."""
    question = pkgutil.resolve_name, "neurosir:__version__"
    answers = {f"worker at {name}": x for name, x in client.run(*question, on_error="return").items()}
    try:
        answers["scheduler"] = client.run_on_scheduler(*question)
    except ImportError as error:
        answers["scheduler"] = error
    for process, answer in answers.items():
        if answer != __version__:
            found = f"has {answer}" if isinstance(answer, str) else f"cannot import it ({answer})"
            raise InputError(f"The cluster needs neurosir {__version__}, but the {process} {found}.")


def _preload(client: Any) -> None:
    """Import what tasks need. A process that does so while a task waits unread can lose its connection."""
    question = pkgutil.resolve_name, "neurosir.validation.run:__name__"
    client.run(*question)
    client.run_on_scheduler(*question)
