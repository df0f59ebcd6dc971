from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from neurosir import formats
from neurosir.cli.app import app
from neurosir.estimators.base import SIREstimator
from tests.cohort.files import PATTERN, sheet

QUICK = ["--max-sweeps", "20", "--chains", "2", "--jobs", "1"]


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


class Study:
    """Forty simulated people with two sides of 30 vertices, as files in the working directory."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.values = rng.normal(2, 0.2, (40, 60)).astype(np.float32)
        ill = np.arange(40) % 2 == 1
        self.values[ill, :10] -= 0.15
        self.table = pd.DataFrame(
            {
                "participant_id": [f"sub-{i:02d}" for i in range(40)],
                "dx": np.where(ill, "AD", "CN"),
                "stage": np.resize(["CN", "MCI", "AD"], 40),
                "coded": 1 + ill,
                "score": 5 * self.values[:, :10].sum(axis=1) + rng.normal(0, 0.5, 40),
                "age": rng.integers(60, 90, 40).astype(object),
                "sex": np.resize(list("FFM"), 40),
            }
        )
        self.save()
        for hemi, block in zip("LR", np.hsplit(self.values, 2), strict=True):
            formats.write_mesh(f"hemi-{hemi}.surf.gii", *sheet(5, 6), hemi, structure=f"Thalamus{hemi}")
            for who, values in zip(self.table["participant_id"], block, strict=True):
                stem = PATTERN.format(participant_id=who, hemi=hemi).removesuffix(".shape.gii")
                formats.write_map(stem, values, kind="gifti")

    def save(self):
        self.table.to_csv("people.csv", index=False)

    def words(self, *more, command="fit"):
        """Later options replace earlier ones."""
        files = ["people.csv", "--images", PATTERN, "--mesh", "hemi-{hemi}.surf.gii"]
        return [command, *files, "--outcome", "dx", "--out", "out", *QUICK, *more]

    def fit(self, *more, command="fit"):
        return run(*self.words(*more, command=command))

    def stack(self, name, values):
        """The options for one file of everyone's maps."""
        np.save(name, values)
        Path("ids.txt").write_text("\n".join(self.table["participant_id"]))
        return ["--images", f"{name}.npy"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study()


@pytest.fixture
def undrawn(monkeypatch):
    """Skip the figures and the page, which take most of a small run's time."""
    monkeypatch.setattr("neurosir.cli.report_files.write_report_files", lambda folder, subject: None)


@pytest.fixture
def unsampled(monkeypatch):
    monkeypatch.setattr(SIREstimator, "_fit", lambda *args, **kwargs: pytest.fail("Sampling began."))
