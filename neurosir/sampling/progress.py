"""The progress bar of a fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, cast

from .run import Run


@dataclass
class _Tolerant:
    """A stream that drops what it cannot write."""

    stream: Any

    def write(self, text: str) -> None:
        with suppress(OSError):
            self.stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self.stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def display(*columns: Any) -> Any:
    """A rich `Progress` on standard error. If its terminal, pipe or disk is lost, the work goes on."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    console.file = cast(IO[str], _Tolerant(console.file))
    return Progress(*columns, console=console, refresh_per_second=4)


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callable[[Run], None]]:
    """Yield a function that shows how far a run is from its next check. It draws on standard error."""
    if not shown:
        yield lambda run: None
        return
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn(title), BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    with display(*columns) as bar:
        task = bar.add_task("starting (the first fit after an install compiles)", total=None)

        def show(run: Run) -> None:
            found = run.convergence
            status = f", R-hat {found.rhat:.2f}, ESS {found.ess:.0f}" if found else ""
            bar.update(
                task, description=f"{run.sweeps} sweeps{status}", completed=run.sweeps, total=run.next_check
            )

        yield show
