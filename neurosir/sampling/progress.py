"""The progress bar of a fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .run import Run


def display(*columns: Any) -> Any:
    """A rich `Progress` on standard error. If that is a pipe whose reader has gone, the work goes on."""
    from rich.console import Console
    from rich.progress import Progress

    class Tolerant(Console):
        def on_broken_pipe(self) -> None:
            self.quiet = True

    return Progress(*columns, console=Tolerant(stderr=True), refresh_per_second=4)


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
