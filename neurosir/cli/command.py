"""Commands that take groups of options, and end cleanly on bad input."""

import inspect
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any

import typer

from ..errors import InputError
from .console import warn

BAD_INPUT, INTERRUPTED, TERMINATED = 1, 130, 143


@contextmanager
def finishing(interrupted: bool) -> Iterator[threading.Event]:
    """Let a block that saves results outlast a run's first Ctrl-C. Yields whether there has been one.

    SIGTERM, which a scheduler sends at a job's time limit, unwinds the block, so that it cleans up.
    """
    pressed = threading.Event()

    def note(*_: Any) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()
        warn("Writing the results so far. Press Ctrl-C again to stop without them.", "Interrupted")

    def terminate(*_: Any) -> None:
        sys.exit(TERMINATED)

    if interrupted:
        note()
    handlers = {signal.SIGINT: note, signal.SIGTERM: terminate}
    earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield pressed
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter as options, and put the dataclass together again."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    spread = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @wraps(function)
    def run(**values: Any) -> None:
        paths = {name: x for name, x in values.items() if isinstance(x, Path)}
        values |= {name: Path(os.path.expanduser(x)) for name, x in paths.items()}  # noqa: PTH111
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        try:
            with warnings.catch_warnings():
                once = cache(warn)
                warnings.showwarning = lambda message, *where, **more: once(str(message))
                function(**values)
        except (InputError, OSError, MemoryError) as error:
            warn(str(error) or "There is not enough memory.", "Error")
            raise typer.Exit(BAD_INPUT) from None
        except KeyboardInterrupt:
            warn("Nothing more was written.", "Interrupted")
            raise typer.Exit(INTERRUPTED) from None

    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return run
