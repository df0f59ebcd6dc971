"""Ctrl-C between kernels, and never in one.

numba runs some Python as it passes a generator in or an array out. An exception there crashes the process.
"""

import signal
import threading
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType


@dataclass
class Errand:
    """Work on other threads, which Ctrl-C does not reach. Other processes get a copy, which never changes."""

    abandoned: bool = False

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """In this block, a thread's `interruptible` loops end once the errand is abandoned."""
        with _errand.set(self):
            yield


_errand: ContextVar[Errand | None] = ContextVar("errand", default=None)


def _compiling(frame: FrameType | None) -> bool:
    modules = (each.f_globals.get("__name__") for each, _ in traceback.walk_stack(frame))
    return "numba.core.dispatcher" in modules


def interruptible[Item](items: Iterable[Item]) -> Iterator[Item]:
    """The items, for a loop that calls kernels. Ctrl-C waits for a turn's end, but not for the compiler."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        errand = _errand.get()
        for item in items:
            if errand and errand.abandoned:
                raise CancelledError
            yield item
        return
    held: list[int] = []

    def hold(number: int, frame: FrameType | None) -> None:
        if _compiling(frame):
            handler(number, frame)
        else:
            held.append(number)

    try:
        signal.signal(signal.SIGINT, hold)
        for item in items:
            yield item
            if held:
                handler(held.pop(), None)
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(held.pop(), None)
