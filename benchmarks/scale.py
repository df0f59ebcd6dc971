"""How time and memory grow, on simulated studies.

python benchmarks/scale.py [growth] [cores] [surfaces] [brain]

growth: ten times the people, and ten times the elements.
cores: two cores against one; it needs an idle machine.
surfaces: from files to report, for two hippocampi at full resolution, and two meshes as large as fsaverage.
brain: the same for 1,000 people on the 2 mm grey-matter mask, beside nilearn's FREM, which needs about 20 GB.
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
from files import Cost, run, study_command, write_study
from threadpoolctl import threadpool_limits

import neurosir as ns

FREM = """
import pandas as pd
from nilearn.decoding import FREMClassifier
table = pd.read_csv("participants.tsv", sep="\\t")
FREMClassifier(mask="mask.nii.gz").fit(list(table.participant_id + ".nii.gz"), table.diagnosis)
"""
STUDIES, PAIRS = 5, 9
PATIENCE = 3
"""FREM is stopped at this many times our CPU time."""


def seconds(
    shape: tuple[int, int],
    n: int,
    outcome: str = "continuous",
    clock: Callable[[], float] = time.process_time,
    jobs: int = 1,
    seed: int = 0,
) -> float:
    study = ns.simulate.study(ns.Grid(shape), n, n_test=0, outcome=outcome, random_state=seed)
    estimator = ns.SIRRegressor if outcome == "continuous" else ns.SIRClassifier
    start = clock()
    model = estimator(study.space, n_jobs=jobs, random_state=0, verbose=0).fit(study.X, study.y)
    spent = clock() - start
    print(
        f"  {n} × {study.space.size}, {outcome}, {jobs} at once: {spent:.1f} s, converged: {model.converged_}"
    )
    return spent


def growth() -> None:
    """Medians, since now and then one slow chain makes a fit ten times as long."""
    usual, people, elements = (
        np.median([seconds(shape, n, seed=seed) for seed in range(STUDIES)])
        for shape, n in [((100, 150), 400), ((100, 150), 4000), ((300, 500), 400)]
    )
    print(f"ten times the people: {people / usual:.1f} times the time")
    print(f"ten times the elements: {elements / usual:.1f} times the time")


def cores() -> None:
    for (shape, n), outcome in product([((30, 30), 400), ((100, 150), 800)], ["continuous", "binary"]):
        wall = partial(seconds, shape, n, outcome, time.perf_counter)
        low, middle, high = np.quantile([wall(1) / wall(2) for _ in range(PAIRS)], [0, 0.5, 1])
        print(f"two cores are {middle:.2f} times as fast as one (from {low:.2f} to {high:.2f})")


def from_files(folder: Path, space: ns.Volume | ns.Joined, n: int, *options: str) -> Cost:
    files = write_study(folder, space, n)
    cost = run(study_command("fit", files, "--jobs", "1", "--out", "results", *options), folder)
    converged = ns.load(folder / "results/model.nc").converged_
    print(f"  {n} × {space.size} {' '.join(options)}: {cost}, converged: {converged}", flush=True)
    return cost


def surfaces() -> None:
    for shape, superpixels in [((120, 61), "none"), ((512, 320), "auto")]:
        space = ns.Joined({hemi: ns.simulate.hippocampus(hemi, shape=shape) for hemi in "LR"})
        with tempfile.TemporaryDirectory() as name:
            from_files(Path(name), space, 300, "--superpixels", superpixels)


def brain() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = from_files(folder, ns.datasets.load_grey_matter_mask(2).space, 1000)
        peer = run([sys.executable, "-W", "ignore", "-c", FREM], folder, round(PATIENCE * ours.cpu))
        print("FREM:", peer, f"\ntime / FREM's: {'' if peer.finished else 'under '}{ours.cpu / peer.cpu:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, cores, surfaces, brain)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with threadpool_limits(1):
        print("compiling")
        seconds((5, 5), 50)
        for chosen in parser.parse_args().parts:
            parts[chosen]()
