"""What commands print."""

import re
from collections.abc import Callable

import typer

type Say = Callable[[str], None]
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: str) -> str:
    """Text from a table, without the characters that a terminal would obey."""
    return _CONTROLS.sub("?", text)


def speaker(quiet: bool) -> Say:
    """The function that prints a line on standard output, unless `quiet`."""
    return lambda text: None if quiet else typer.echo(_inert(text))


def warn(text: str, word: str = "Warning") -> None:
    """Print on standard error, quiet or not."""
    typer.echo(f"{word}: {_inert(text)}", err=True)
