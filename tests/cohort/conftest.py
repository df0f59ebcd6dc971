from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neurosir.cohort import Cohort
from neurosir.spaces import Joined, Surface
from tests.cohort.files import PATTERN, sheet, write_gifti


class Study:
    """Twelve simulated people with two sides of 30 vertices, as files in the working directory."""

    def __init__(self):
        rng = np.random.default_rng(0)
        self.ids = ["sub-10", "sub-100", *(f"sub-{i}" for i in range(9, -1, -1))]
        self.space = Joined({hemi: Surface(*sheet(5, 6), hemi=hemi) for hemi in "LR"})
        self.values = rng.normal(2, 0.2, (12, 60)).astype(np.float32)
        self.table = pd.DataFrame(
            {
                "participant_id": self.ids,
                "dx": ["CN", "AD"] * 6,
                "age": [str(age) for age in rng.integers(600, 900, 12) / 10],
                "sex": list("FFM") * 4,
            },
            dtype=object,
        )
        for row in range(12):
            self.write(row)

    def path(self, row, hemi="L"):
        return Path(PATTERN.format(participant_id=self.ids[row], hemi=hemi))

    def write(self, row):
        write_gifti(self.path(row, "L"), self.values[row, :30])
        write_gifti(self.path(row, "R"), self.values[row, 30:])

    def read(self, images=PATTERN, space=None, separator=",", **options):
        self.table.to_csv("people.csv", index=False, sep=separator)
        options = {"outcome": "dx", "covariates": ["age", "sex"], **options}
        return Cohort.from_table("people.csv", images, space or self.space, **options)


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Study()
