"""The options, each declared once, in the groups that commands take."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_SEED = 0


def _option(panel: str, metavar: str | None, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar or " ", help=text, rich_help_panel=panel, **settings)


def folder_name(text: str) -> Path:
    """An unset shell variable leaves an empty name, which `Path` would take for the current folder."""
    if not text:
        raise typer.BadParameter("The name is empty.")
    return Path(text)


def file_name(text: str) -> Path:
    """`Path` would drop the slash that marks a folder."""
    if text.endswith("/"):
        raise typer.BadParameter(f"{text} names a folder, but a file is to be written.")
    return folder_name(text)


files, space, columns = (partial(_option, panel) for panel in ("People and images", "Space", "Columns"))
model, figure, run = (partial(_option, panel) for panel in ("Model", "Figures and report", "Running"))
splits = partial(_option, "Validation")

Text = str | None
Texts = list[str] | None
Table = Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx, with a row for each person.")]
Results = Annotated[Path, typer.Argument(metavar="DIR", help="A folder written by fit or validate.")]
Quiet = Annotated[bool, run(None, "Print only warnings and errors.", "--quiet", "-q")]
Overwrite = Annotated[bool, run(None, "Replace an earlier result.", "--overwrite")]
Seed = Annotated[int, model("N", "One seed gives one result, whatever --jobs is.", min=0)]
Jobs = Annotated[int | None, run("N", "Cores to use. By default all that the process was given.", min=1)]


@dataclass(frozen=True)
class People:
    """Which rows to use, and where their images are."""

    images: Annotated[
        Texts,
        files(
            "PATTERN",
            "Each row's file, as in 'surf/{subject}_hemi-{hemi}.gii'; a column of paths; "
            "or a stack. Repeat it for several measures.",
        ),
    ] = None
    hippunfold: Annotated[Path | None, files("DIR", "HippUnfold output, in place of images and mesh.")] = None
    id_column: Annotated[Text, files("COLUMN", "Who a row is. By default a usual name.", "--id")] = None
    select: Annotated[Texts, files("COLUMN=VALUE", "Use only these rows. May be repeated.")] = None
    drop_missing: Annotated[bool, files(None, "Leave out and list what is missing.", "--drop-missing")] = (
        False
    )
    repeated: Annotated[bool, files(None, "Allow several rows for one person.", "--repeated")] = False
    stack_ids: Annotated[Path | None, files("FILE", "Whose each map of a stack is.")] = None
    feature: Annotated[Text, files("NAME", "The array to take from files that hold several.")] = None
    measures: Annotated[Texts, files("A,B", "HippUnfold's measures, or names for the patterns.")] = None
    density: Annotated[Text, files("NAME", "HippUnfold's density, such as 0p5mm or 8k.")] = None
    label: Annotated[Text, files("NAME", "HippUnfold's sheet: hipp (the default) or dentate.")] = None
    session: Annotated[Text, files("NAME", "HippUnfold's session, or a column in braces.")] = None


@dataclass(frozen=True)
class Geometry:
    """What the images lie on."""

    mesh: Annotated[
        Text, space("FILE", "A surface. Write its side as {hemi}, {fs_hemi} or {left|right}.")
    ] = None
    mask: Annotated[Text, space("FILE", "A volume's mask.")] = None
    grid: Annotated[Text, space("SHAPE", "A grid, such as 100x150.")] = None
    wrap: Annotated[Text, space("AXES", "The grid's axes that wrap round, counted from 0.")] = None
    flat: Annotated[Text, space("FILE", "The unfolded mesh, for figures.")] = None
    atlas: Annotated[Text, space("FILE", "Labels, such as subfields.")] = None
    cortex: Annotated[Text, space("FILE", "A label of the vertices to keep, such as lh.cortex.label.")] = None
    hemis: Annotated[Texts, space("L,R", "The sides to use, or the side of a lone mesh (or none).")] = None


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The roles of the table's columns."""

    outcome: Annotated[str, columns("COLUMN", "What to predict.")]
    levels: Annotated[Texts, columns("CN,AD", "The outcome's levels in order. Other rows are left out.")] = (
        None
    )
    covariates: Annotated[Texts, columns("A,B", "Columns to adjust for.")] = None
    categorical: Annotated[Texts, columns("A,B", "Covariates to read as categories.")] = None
    site: Annotated[Texts, columns("COLUMN", "The map is learned within its categories.")] = None


@dataclass(frozen=True)
class Model:
    """The model and its chains."""

    prior: Annotated[
        str,
        model(
            "NAME", "forest, potts-dp, potts-py, potts-mfm, epa, tloho, ising, ising-gmrf, ising-dp or stgp."
        ),
    ] = "forest"
    family: Annotated[
        Text,
        model("NAME", "gaussian, negative-binomial, probit or logit. By default it follows the outcome."),
    ] = None
    superpixels: Annotated[str, model("N", "auto, a count, or none for full resolution.")] = "auto"
    chains: Annotated[int, model("N", "How many chains.", min=1)] = 4
    max_sweeps: Annotated[int | None, model("N", "Where chains stop if not converged.", min=10)] = None
    tempering: Annotated[int, model("N", "Replicas of each chain, for parallel tempering.", min=1)] = 1
    seed: Seed = DEFAULT_SEED
    sensitivity: Annotated[Texts, model("PRIORS", "Also fit these priors, and show how the map changes.")] = (
        None
    )


@dataclass(frozen=True)
class Look:
    """How figures and the report look."""

    title: Annotated[Text, figure("TEXT", "The report's title.")] = None
    units: Annotated[Text, figure("UNIT", "The images' unit, such as mm; with commas, one a measure.")] = None
    axes: Annotated[Text, figure("RAS", "Where the mesh's x, y and z point, such as RAS or LIP.")] = None
    background: Annotated[Path | None, figure("FILE", "An anatomical image to show under a volume.")] = None
    list_ids: Annotated[bool, figure(None, "Name those left out in the report.", "--list-ids")] = False


@dataclass(frozen=True, kw_only=True)
class Running:
    """Where the results go and where the work is done."""

    out: Annotated[Path, run("DIR", "The folder for the results.", parser=folder_name)]
    overwrite: Overwrite = False
    jobs: Jobs = None
    scheduler: Annotated[Text, run("ADDRESS", "A Dask scheduler to spread the work over.")] = None
    quiet: Quiet = False


@dataclass(frozen=True)
class Folds:
    """How people are split for validation."""

    folds: Annotated[int, splits("K", "Folds of each split.", min=2)] = 5
    repeats: Annotated[int | None, splits("N", "How many times to split.", min=1)] = None
    group_by: Annotated[Text, splits("COLUMN", "Keep rows with one value, such as a site, in one fold.")] = (
        None
    )


@dataclass(frozen=True)
class Job:
    """All that one run of fit or validate was asked. `folds` is None for fit."""

    table: Path
    people: People
    geometry: Geometry
    columns: Columns
    model: Model
    look: Look
    running: Running
    folds: Folds | None = None
