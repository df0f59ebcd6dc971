"""How time and memory grow, on simulated studies.

python benchmarks/scale.py [growth] [cores] [brain]

growth: ten times the people, and ten times the elements.
cores: two cores against one; it needs an idle machine.
brain: 1,000 people on the 2 mm grey-matter mask, from files to report, beside nilearn's FREM.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from files import run, study_command, write_study
from threadpoolctl import threadpool_limits

import neurosir as ns

FREM = """
import pandas as pd
from nilearn.decoding import FREMClassifier
table = pd.read_csv("participants.tsv", sep="\\t")
FREMClassifier(mask="mask.nii.gz").fit(list(table.participant_id + ".nii.gz"), table.diagnosis)
"""
PATIENCE = 3
"""FREM is stopped at this many times our CPU time."""


def seconds(
    shape: tuple[int, int], n: int, clock: Callable[[], float] = time.process_time, jobs: int = 1
) -> float:
    study = ns.simulate.study(ns.Grid(shape), n, n_test=0, random_state=0)
    start = clock()
    model = ns.SIRRegressor(study.space, n_jobs=jobs, random_state=0, verbose=0).fit(study.X, study.y)
    spent = clock() - start
    print(f"  {n} × {study.space.size}, {jobs} at once: {spent:.1f} s, converged: {model.converged_}")
    return spent


def growth() -> None:
    usual = seconds((100, 150), 400)
    print(f"ten times the people: {seconds((100, 150), 4000) / usual:.1f} times the time")
    print(f"ten times the elements: {seconds((300, 500), 400) / usual:.1f} times the time")


def cores() -> None:
    for shape, n in [((30, 30), 400), ((100, 150), 800)]:
        one, two = (min(seconds(shape, n, time.perf_counter, jobs) for _ in range(2)) for jobs in (1, 2))
        print(f"two cores are {one / two:.2f} times as fast as one")


def brain() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = write_study(folder, ns.datasets.load_grey_matter_mask(2).space, 1000)
        ours = run(study_command("fit", files, "--jobs", "1", "--out", "results"), folder)
        print("neurosir:", ours, "converged:", ns.load(folder / "results/model.nc").converged_, flush=True)
        peer = run([sys.executable, "-W", "ignore", "-c", FREM], folder, round(PATIENCE * ours.cpu))
        print("FREM:", peer, f"\ntime / FREM's: {'' if peer.finished else 'under '}{ours.cpu / peer.cpu:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, cores, brain)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with threadpool_limits(1):
        print("compiling")
        seconds((5, 5), 50)
        for chosen in parser.parse_args().parts:
            parts[chosen]()
