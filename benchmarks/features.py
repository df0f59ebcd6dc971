"""CPU time of each feature, through Python and the command line, on simulated two-sided hippocampal studies.

python benchmarks/features.py [small] [usual] [large]

The last rows are the peers of the same run: a bare nibabel loop over the files, and importing pandas.
"""

import argparse
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nibabel as nib
import pandas as pd
from files import COMMAND, run, study_command, write_study
from threadpoolctl import threadpool_limits

import neurosir as ns

SIZES = {"small": (60, (30, 14)), "usual": (300, (120, 61)), "large": (3000, (120, 61))}
"""People, and the vertices of a side as rows and columns."""


def in_python(folder: Path, space: ns.Joined, pattern: str) -> dict[str, float]:
    times: dict[str, float] = {}

    def timed(name: str, function: Callable[..., Any], *arguments: Any, **settings: Any) -> Any:
        start = time.process_time()
        result = function(*arguments, **settings)
        times[name] = time.process_time() - start
        return result

    table, images = folder / "participants.tsv", str(folder / pattern)
    cohort = timed("read", ns.Cohort.from_table, table, images, space, outcome="diagnosis", levels="CN,AD")
    y = cohort.outcome
    model = timed("fit", ns.SIRClassifier(random_state=0, verbose=0).fit, cohort, y)
    timed("predict", model.predict_proba, cohort)
    timed("report", ns.write_report, model, folder / "report.html", cohort, y)
    timed("intervals", model.coef_interval)
    timed("regions", model.regions, 0.1)
    timed("partition", lambda: model.partition_)
    timed("save", model.save, folder / "model.nc")
    timed("load", ns.load, folder / "model.nc")
    timed("figure", lambda: ns.plotting.plot_fit(model).savefig(folder / "maps.png"))
    timed("validate", ns.validate, model, cohort, y, repeats=1)
    timed("bare nibabel", lambda: [nib.load(path).agg_data() for path in folder.glob("sub-*.gii")])
    return times


def on_the_command_line(folder: Path, files: list[str]) -> dict[str, float]:
    commands = {
        "neurosir fit": study_command("fit", files, "--jobs", "1", "--out", "results"),
        "neurosir predict": [
            *COMMAND,
            "predict",
            "results",
            "participants.tsv",
            *files[:2],
            "--out",
            "new.tsv",
        ],
        "neurosir report": [*COMMAND, "report", "results"],
        "neurosir --help": [*COMMAND, "--help"],
        "import pandas": [sys.executable, "-c", "import pandas"],
    }
    return {name: run(arguments, folder).cpu for name, arguments in commands.items()}


def measure(n: int, shape: tuple[int, int]) -> pd.Series:
    space = ns.Joined({hemi: ns.simulate.hippocampus(hemi, shape=shape) for hemi in "LR"})
    with tempfile.TemporaryDirectory() as name:
        files = write_study(Path(name), space, n)
        times = pd.Series(in_python(Path(name), space, files[1]) | on_the_command_line(Path(name), files))
    peers = ["bare nibabel", "import pandas"]
    return pd.concat([times.drop(peers), times[peers]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES))
    sizes = parser.parse_args().sizes
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        measure(40, (8, 6))  # imports and compiles
        print(pd.DataFrame({size: measure(*SIZES[size]) for size in sizes}).round(2))
