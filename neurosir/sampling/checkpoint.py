"""Keeping a run's state on disk, so that a killed fit resumes to the same result."""

import hashlib
import time
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..formats import atomic_file
from ..priors.design import Design
from .run import Run

SECONDS_BETWEEN_WRITES = 15.0
COUNTERS = ("next_check", "sweeps", "thin", "since")
UNREADABLE = OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile


def fingerprint(design: Design, *settings: object) -> str:
    """A hash of all that determines a run; the settings count by their `repr`."""
    digest = hashlib.sha256(repr((__version__, *settings)).encode())
    graph = design.graph
    geometry = (graph.indices, graph.weights, graph.distances, graph.areas, graph.positions)
    parcels = () if design.parcels is None else (design.parcels,)
    for array in (design.images, design.fixed, design.outcome, *geometry, *parcels):
        digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


def stored_seed(path: Path) -> int | None:
    """The seed of a checkpoint's run, if there is one that can be read."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            return int(stored["seed"].item())
    except UNREADABLE:
        return None


@dataclass
class Checkpoint:
    """A file of plain arrays that holds one run, which is known by its fingerprint."""

    path: Path
    fingerprint: str
    seed: int
    written: float = field(default_factory=time.monotonic)

    def resume(self, fresh: Run) -> Run:
        """The stored run, or else the fresh one."""
        if self.path.exists() and (stored := self._read(len(fresh.states))):
            return stored
        self.write(fresh)  # shows early that writing works
        self.path.unlink()
        return fresh

    def _read(self, n_chains: int) -> Run | None:
        """The stored run. None if it is another fit's and has no draws, so that little is lost with it."""
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                if stored["fingerprint"].item() == self.fingerprint:
                    return self._parse(dict(stored), n_chains)
                if "sweeps" in stored and not any(name.startswith("draws:") for name in stored):
                    return None
            cause = "belongs to a fit with other data, settings or seed, or to another version"
        except UNREADABLE:
            cause = "is damaged, or is not a checkpoint"
        raise InputError(f"The checkpoint {self.path} {cause}. Delete it to start afresh.")

    @staticmethod
    def _parse(arrays: dict[str, np.ndarray], n_chains: int) -> Run:
        def group(prefix: str) -> dict[str, np.ndarray]:
            return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}

        counters: dict[str, Any] = {name: int(arrays[name]) for name in COUNTERS}
        return Run([group(f"chain{k}:") for k in range(n_chains)], draws=group("draws:"), **counters)

    def write(self, run: Run) -> None:
        arrays = {f"chain{k}:{name}": x for k, state in enumerate(run.states) for name, x in state.items()}
        arrays |= {f"draws:{name}": values for name, values in run.draws.items()}
        arrays |= {name: np.array(getattr(run, name)) for name in COUNTERS}
        with atomic_file(self.path, overwrite=True) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, fingerprint=self.fingerprint, seed=str(self.seed), **arrays)

    def _write_if_possible(self, run: Run) -> None:
        """A full disk must not end the run that the checkpoint is there to protect."""
        try:
            self.write(run)
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", None) or error
            warnings.warn(f"The checkpoint {self.path} could not be updated: {cause}", stacklevel=1)
        self.written = time.monotonic()

    def update(self, run: Run) -> None:
        """Write the run if the last write is some time ago."""
        if time.monotonic() - self.written >= SECONDS_BETWEEN_WRITES:
            self._write_if_possible(run)

    def close(self, run: Run, keep: bool = False) -> None:
        """Keep an interrupted run, so that it can go on; a finished one only if asked to."""
        if run.interrupted or keep:
            self._write_if_possible(run)
        else:
            self.path.unlink(missing_ok=True)
