"""The commands. Each imports its work when it runs, so that --help needs no scientific library."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .. import __version__
from . import options as o
from .command import command


class _Commands(TyperGroup):
    """Typer would show ``<bool>`` after each --help, as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        for each in (self, *self.commands.values()):
            if option := each.get_help_option(ctx):
                option.metavar = " "
        return super().get_params(ctx)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"neurosir {__version__}")
        raise typer.Exit


@app.callback()
def neurosir(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar=" ", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Bayesian scalar-on-image regression on brain surfaces and volumes."""


@app.command()
@command
def demo(
    out: Annotated[
        Path, o.run("DIR", "The folder for the study and its results.", parser=o.folder_name)
    ] = Path("neurosir-demo"),
    people: Annotated[int, o.model("N", "How many people to simulate.", min=30, max=5000)] = 500,
    seed: o.Seed = o.DEFAULT_SEED,
    overwrite: o.Overwrite = False,
    jobs: o.Jobs = None,
    quiet: o.Quiet = False,
) -> None:
    """Simulate a hippocampal study as files, fit it, and draw the truth beside the result."""
    from .demo import run_demo

    run_demo(app, people, seed, o.Running(out=out, overwrite=overwrite, jobs=jobs, quiet=quiet))


@app.command()
@command
def fit(
    context: typer.Context,
    table: o.Table,
    people: o.People,
    geometry: o.Geometry,
    columns: o.Columns,
    model: o.Model,
    look: o.Look,
    running: o.Running,
) -> None:
    """Fit a study, and write its maps, tables, figures and report."""
    from .fitting import run_job

    run_job(o.Job(table, people, geometry, columns, model, look, running), truth=context.obj)


@app.command()
@command
def validate(
    table: o.Table,
    people: o.People,
    geometry: o.Geometry,
    columns: o.Columns,
    folds: o.Folds,
    model: o.Model,
    look: o.Look,
    running: o.Running,
) -> None:
    """Do all that fit does, and cross-validate the model against simpler ones."""
    from .fitting import run_job

    run_job(o.Job(table, people, geometry, columns, model, look, running, folds))


@app.command()
@command
def predict(
    results: o.Results,
    table: o.Table,
    people: o.People,
    out: Annotated[
        Path, o.run("FILE", "The table of predictions: CSV if it ends in .csv, else TSV.", parser=o.file_name)
    ],
    overwrite: o.Overwrite = False,
    quiet: o.Quiet = False,
) -> None:
    """Predict the outcome of new people with a fitted model."""
    from .predicting import run_predict

    run_predict(results, table, people, o.Running(out=out, overwrite=overwrite, quiet=quiet))


@app.command()
@command
def report(results: o.Results, look: o.Look, quiet: o.Quiet = False) -> None:
    """Draw a result folder's figures and report again, without the images or the table."""
    from .rebuilding import run_report

    run_report(results, look, quiet)
