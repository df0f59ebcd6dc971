"""What commands print."""

import os
import re
import sys
from collections.abc import Callable

import typer

type Say = Callable[[str], None]
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: str) -> str:
    """Text from a table, without the characters that a terminal would obey."""
    return _CONTROLS.sub("?", text)


def _print(text: str, err: bool) -> None:
    """A lost terminal, pipe or disk must not cost the results. Ctrl-C also ends a `tee`."""
    try:
        typer.echo(_inert(text), err=err)
    except OSError:  # the stream is flushed again at exit, so it needs somewhere to go
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def speaker(quiet: bool) -> Say:
    """The function that prints a line on standard output, unless `quiet`."""
    return lambda text: None if quiet else _print(text, err=False)


def warn(text: str, word: str = "Warning") -> None:
    """Print on standard error, quiet or not."""
    _print(f"{word}: {text}", err=True)
