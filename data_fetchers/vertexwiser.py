"""The example data of the R package VertexWiseR, which holds two of the studies."""

from pathlib import Path

import numpy as np
import pandas as pd
import rdata

from neurosir.formats.base import Unusable

from .download import Remote

REPOSITORY = "CogBrainHealthLab/VertexWiseR/433e8c0e58a3b207ed870bd5a09e9c1c88e695d7"
CITATION = (
    "Billaud CHA, Yu J (2024). VertexWiseR: A package for simplified vertex-wise analyses of whole-brain and "
    "hippocampal surfaces in R. Imaging Neuroscience 2, 1-14. doi:10.1162/imag_a_00372"
)


def example(name: str, sha256: str | None = None) -> Remote:
    """One of the package's example files."""
    return Remote(REPOSITORY, f"inst/demo_data/{name}", sha256)


def read_matrix(path: Path, columns: int) -> tuple[np.ndarray, list[str] | None]:
    """(n, columns) values, left side first, and the rows' IDs if the file has them."""
    content, ids = rdata.read_rds(path), None
    if isinstance(content, dict):
        content, ids = content["surf_obj"], [str(who) for who in content["sub_list"]]
    values = np.ascontiguousarray(content, dtype=np.float32)
    if values.shape[1:] != (columns,) or (ids is not None and len(ids) != len(values)):
        raise Unusable(f"holds an array of shape {values.shape}, not a row of {columns} values per scan.")
    return values, ids


def read_frame(path: Path, needed: list[str]) -> pd.DataFrame:
    """An R data frame that has the ``needed`` columns."""
    frame = rdata.read_rds(path)
    if not isinstance(frame, pd.DataFrame) or not set(needed) <= set(frame.columns):
        raise Unusable(f"is not a table with the columns {', '.join(needed)}.")
    return frame.rename(columns=str)
