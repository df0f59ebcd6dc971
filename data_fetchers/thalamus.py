"""Thalamic thickness in the SUDMEX CONN study of cocaine use disorder."""

import hashlib
import tempfile
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from neurosir import formats
from neurosir.formats.base import PathLike, Unusable
from neurosir.spaces import Joined, Surface

from . import vertexwiser
from .dataset import Dataset, build_cohort, named_levels
from .download import Remote, fetch

THICKNESS = vertexwiser.example(
    "SUDMEX_CONN_thalamus_thickness.rds", "e31f768ccace14d78da1cc993a7419952fa9ff1b5c146cc478e3c400b411a4e4"
)
MESHES = vertexwiser.example("sudmex_conn_surf_data_subcortexmesh.zip")
TABLE = Remote("OpenNeuroDatasets/ds003346/93b6eac304b75c10b181674b34359e53e9ae2e22", "participants.tsv")
MEMBERS = {"L": "sub-001/left-thalamus_thickness.vtk", "R": "sub-001/right-thalamus_thickness.vtk"}
# The archive's checksum is unknown, so its meshes are recognised by their triangles.
TRIANGLES = {
    "L": "a595caa42ab984439c06fe7e1ca5a4e36ce831ee3d300c0a11124e6c568b5b9d",
    "R": "fd643f7c53818b70c9c1a3b93b9ca3002ffb02e7ef2f1f40fd5f46a3624e2386",
}
CODES = {"group": {1: "HC", 2: "CUD"}, "sex": {1: "men", 2: "women"}}
CITATIONS = (
    "Garza-Villarreal EA, Chakravarty MM, Hansen B, et al. (2017). The effect of crack cocaine addiction and "
    "age on the microstructure and morphology of the human striatum and thalamus using shape analysis and "
    "fast diffusion kurtosis imaging. Translational Psychiatry 7(5), e1122. doi:10.1038/tp.2017.92",
    vertexwiser.CITATION,
)
TERMS = "Maps and meshes: GPL-3 (VertexWiseR). Scans and table: CC0 (OpenNeuro ds003346)."


def fingerprint(faces: np.ndarray) -> str:
    """SHA-256 of (F, 3) triangles, whatever their order and winding."""
    return hashlib.sha256(np.unique(np.sort(faces, axis=1), axis=0).astype("<i4").tobytes()).hexdigest()


def _read_side(archive: zipfile.ZipFile, hemi: str) -> Surface:
    member = next((name for name in archive.namelist() if name.endswith(MEMBERS[hemi])), None)
    if member is None:
        raise Unusable(f"does not hold {MEMBERS[hemi]}.")
    with tempfile.TemporaryDirectory() as folder:
        coords, faces = formats.read_mesh(archive.extract(member, folder))
    if fingerprint(faces) != TRIANGLES[hemi]:
        raise Unusable(f"has another mesh in {member} than the one that the maps lie on.")
    # The files count left, down and back across a 256 mm cube; figures expect right, front and up.
    return Surface(128 - coords[:, [0, 2, 1]], faces, hemi=hemi)


def _read_space(path: Path) -> Joined:
    with zipfile.ZipFile(path) as archive:
        return Joined({hemi: _read_side(archive, hemi) for hemi in MEMBERS})


def _read_people(path: Path, ids: list[str] | None) -> pd.DataFrame:
    table = formats.read_table(path).set_index("participant_id", drop=False).rename_axis(None)
    if ids is None or not table.index.is_unique or not set(ids) <= set(table.index):
        raise Unusable("does not have exactly one row for each person with a map.")
    table = table.loc[ids]
    return table.assign(**{column: named_levels(table[column], names) for column, names in CODES.items()})


def fetch_thalamus(
    outcome: str = "sex", covariates: Sequence[str] = ("age",), *, data_dir: PathLike | None = None
) -> Dataset:
    """Thickness (mm) on both thalami of 138 people: 3936 left and 3832 right vertices.

    Parameters
    ----------
    outcome : str
        A column of the study's table, such as "sex" (men, women) or "group" (HC, CUD).
    covariates : sequence of str
        People who lack one of these or the outcome are left out, and listed in ``cohort.exclusions``.
    data_dir : path, optional
        Where to keep the files.
    """
    space = fetch(MESHES, _read_space, data_dir)
    values, ids = fetch(THICKNESS, partial(vertexwiser.read_matrix, columns=space.size), data_dir)
    table = fetch(TABLE, partial(_read_people, ids=ids), data_dir)
    return Dataset(space, CITATIONS, TERMS, build_cohort(values, table, space, outcome, covariates))
