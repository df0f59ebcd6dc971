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
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from files import run, study_command, write_study
from threadpoolctl import threadpool_limits

import neurosir as ns

FREM = """
import pandas as pd
from nilearn.decoding import FREMClassifier
table = pd.read_csv("participants.tsv", sep="\\t")
FREMClassifier(mask="mask.nii.gz").fit(list(table.participant_id + ".nii.gz"), table.diagnosis)
"""
PAIRS = 9
PATIENCE = 3
"""FREM is stopped at this many times our CPU time."""


def seconds(
    shape: tuple[int, int],
    n: int,
    outcome: str = "continuous",
    clock: Callable[[], float] = time.process_time,
    jobs: int = 1,
) -> float:
    study = ns.simulate.study(ns.Grid(shape), n, n_test=0, outcome=outcome, random_state=0)
    estimator = ns.SIRRegressor if outcome == "continuous" else ns.SIRClassifier
    start = clock()
    model = estimator(study.space, n_jobs=jobs, random_state=0, verbose=0).fit(study.X, study.y)
    spent = clock() - start
    print(
        f"  {n} × {study.space.size}, {outcome}, {jobs} at once: {spent:.1f} s, converged: {model.converged_}"
    )
    return spent


def growth() -> None:
    usual = seconds((100, 150), 400)
    print(f"ten times the people: {seconds((100, 150), 4000) / usual:.1f} times the time")
    print(f"ten times the elements: {seconds((300, 500), 400) / usual:.1f} times the time")


def cores() -> None:
    for (shape, n), outcome in product([((30, 30), 400), ((100, 150), 800)], ["continuous", "binary"]):
        wall = partial(seconds, shape, n, outcome, time.perf_counter)
        low, middle, high = np.quantile([wall(1) / wall(2) for _ in range(PAIRS)], [0, 0.5, 1])
        print(f"two cores are {middle:.2f} times as fast as one (from {low:.2f} to {high:.2f})")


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
