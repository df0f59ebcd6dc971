"""Simulated studies as files, and the cost of a command that reads them."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import neurosir as ns
from neurosir import formats

COMMAND = [str(Path(sys.executable).with_name("neurosir"))]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cost(NamedTuple):
    cpu: float
    wall: float
    gigabytes: float
    finished: bool


def run(arguments: list[str], folder: Path, cpu_limit: int = resource.RLIM_INFINITY) -> Cost:
    """Run a command to its end, or until it has had `cpu_limit` seconds."""
    start = time.perf_counter()
    process = subprocess.Popen(
        arguments,
        cwd=folder,
        env=os.environ | ONE_THREAD,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit)),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status and cpu_limit == resource.RLIM_INFINITY:
        raise SystemExit(f"{' '.join(arguments)} failed.")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1e6, not status
    )


def write_study(folder: Path, space: ns.Volume | ns.Joined, n: int) -> list[str]:
    """Write a simulated CN/AD study, one person at a time, and return the options that read it."""
    rows = []
    people = ns.simulate.Population(space, outcome="binary", r2=0.6, random_state=0).people(n)
    for number, (image, outcome) in enumerate(people):
        rows.append((f"sub-{number}", ["CN", "AD"][int(outcome)]))
        if isinstance(space, ns.Volume):
            space.to_image(image).to_filename(folder / f"sub-{number}.nii.gz")
        else:
            for part in space.parts:
                formats.write_map(folder / f"sub-{number}_{part.name}", image[part.slice], kind="gifti")
    table = pd.DataFrame(rows, columns=["participant_id", "diagnosis"])
    formats.write_table(table, folder / "participants.tsv")
    if isinstance(space, ns.Volume):
        space.to_image(space.included.astype(float)).to_filename(folder / "mask.nii.gz")
        return ["--images", "{participant_id}.nii.gz", "--mask", "mask.nii.gz"]
    for part in space.parts:
        formats.write_mesh(folder / f"{part.name}.surf.gii", part.space.coords, part.space.faces, part.hemi)
    return ["--images", "{participant_id}_hemi-{hemi}.shape.gii", "--mesh", "hemi-{hemi}.surf.gii"]


def study_command(name: str, files: list[str], *options: str) -> list[str]:
    outcome = ["--outcome", "diagnosis", "--levels", "CN,AD"]
    return [*COMMAND, name, "participants.tsv", *files, *outcome, "--quiet", "--overwrite", *options]
