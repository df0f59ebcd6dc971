"""``neurosir demo``: a simulated study, written as files and fitted like any other."""

import shlex
from pathlib import Path

import numpy as np
import typer

from .. import formats
from ..simulate.diagnosis import DiagnosisCohort, diagnosis_cohort
from ..spaces import Surface
from .console import speaker
from .folder import check_folder
from .options import Running

IMAGES = "thickness/{participant_id}_hemi-{hemi}_thickness.shape.gii"
MESH, FLAT, ATLAS = (
    f"hemi-{{hemi}}_{name}.gii" for name in ("folded.surf", "unfolded.surf", "subfields.label")
)
SIGNAL = 2.0
"""Strong enough to show the patches, and weak enough that the diagnoses overlap, as real ones do."""
TABLE = "participants.tsv"
NOTICE = "Everything in this folder was simulated by `neurosir demo`. It describes no real person.\n"


def run_demo(app: typer.Typer, n_people: int, seed: int, running: Running) -> None:
    """Write the study under `running.out`, then hand `app` the fit command that a user would type."""
    say, data, results = speaker(running.quiet), running.out / "simulated-study", running.out / "results"
    for folder in (results, data):
        check_folder(folder, running.overwrite)
    study = diagnosis_cohort(n_people, seed, signal=SIGNAL)
    truth = study.coef / study.space.areas
    with formats.atomic_directory(data, overwrite=running.overwrite) as folder:
        _write_study(study, truth, folder)
    groups: list[list[object]] = [
        ["fit", data / TABLE],
        ["--images", data / IMAGES],
        ["--mesh", data / MESH],
        ["--flat", data / FLAT],
        ["--atlas", data / ATLAS],
        ["--outcome", "diagnosis", "--levels", ",".join(study.levels), "--covariates", "age,sex,apoe4"],
        ["--units", "mm", "--title", "A simulated study of hippocampal thickness"],
        ["--seed", seed, "--out", results, *_running_options(running)],
    ]
    lines = [[str(word) for word in group] for group in groups]
    say(f"Simulated {n_people} people in {data}. Now running:\n")
    say("neurosir " + " \\\n    ".join(map(shlex.join, lines)) + "\n")
    words = [word for line in lines for word in line]
    if status := app(words, prog_name="neurosir", standalone_mode=False, obj=truth):
        raise typer.Exit(status)
    say("The study is simulated, so its figure starts with the true effect.")


def _running_options(running: Running) -> list[object]:
    jobs = ["--jobs", running.jobs] if running.jobs else []
    return [*jobs, *["--overwrite"] * running.overwrite, *["--quiet"] * running.quiet]


def _write_study(study: DiagnosisCohort, truth: np.ndarray, folder: Path) -> None:
    (folder / "README.txt").write_text(NOTICE, "utf-8")
    formats.write_table(study.table, folder / TABLE)
    for part in study.space.parts:
        side, hemi = part.space, part.hemi
        assert isinstance(side, Surface) and side.atlas is not None and side.flat is not None
        flat = np.column_stack([side.flat, np.zeros(side.size)])
        formats.write_mesh(folder / MESH.format(hemi=hemi), side.coords, side.faces, hemi)
        formats.write_mesh(folder / FLAT.format(hemi=hemi), flat, side.faces, hemi)
        formats.write_labels(folder / ATLAS.format(hemi=hemi), side.atlas.labels, side.atlas.names, hemi=hemi)
        formats.write_map(folder / f"{part.name}_true-effect", truth[part.slice], kind="gifti", hemi=hemi)
        for who, values in zip(study.table["participant_id"], study.X[:, part.slice], strict=True):
            stem = IMAGES.format(participant_id=who, hemi=hemi).removesuffix(".shape.gii")
            formats.write_map(folder / stem, values, kind="gifti", hemi=hemi)
