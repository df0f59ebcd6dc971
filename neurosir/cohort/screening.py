"""Copies, odd people and scrambled vertices, found while the files are first read."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neurosir import spaces
from neurosir.cohort.messages import people, some
from neurosir.errors import InputError

_SAMPLED = 256
_MIN_PEOPLE = 10
_ROBUST_SDS = 5.0
_MIN_RATIO = 2.5


class Screen:
    """A digest of every map and a sample of its elements: O(p) time and O(1) memory for each person."""

    def __init__(self, space: Any, count: int) -> None:
        self.parts = space.parts
        self._picked = []
        for part in self.parts:
            usable = np.flatnonzero(space.included[part.slice])
            drawn = np.random.default_rng(0).choice(usable, min(_SAMPLED, usable.size), replace=False)
            self._picked.append(np.sort(drawn))
        self._samples = [np.empty((count, len(picked))) for picked in self._picked]
        self._digests: list[list[bytes]] = [[] for _ in self.parts]
        self._halves = np.zeros((2, space.size))

    def add(self, start: int, block: np.ndarray) -> None:
        """Record a (rows, p) block whose first row is at ``start``."""
        for part, picked, sample, digests in zip(
            self.parts, self._picked, self._samples, self._digests, strict=True
        ):
            maps = block[:, part.slice]
            sample[start : start + len(block)] = maps[:, picked]
            digests += [hashlib.sha1(values, usedforsecurity=False).digest() for values in maps]
        with np.errstate(invalid="ignore", over="ignore"):
            for half in (0, 1):
                self._halves[(start + half) % 2] += block[half::2].sum(axis=0)

    def findings(self, rows: Sequence[int], ids: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
        """Who deserves a look (``who``, ``why``), and notes that name nobody. ``ids`` goes with ``rows``."""
        copies, odd = self._copies(rows, ids), []
        notes = []
        for part, sample in zip(self.parts, self._samples, strict=True):
            what = f"the {part.name} map" if part.name else "the map"
            odd += [(ids[row], f"{what} {why}") for row, why in _unlike(sample[list(rows)]).items()]
            if isinstance(part.space, spaces.Surface) and len(self._digests[0]) >= 4:
                notes += _check_vertex_order(self._halves[:, part.slice], part.space.faces, part.name)
        for found, text in [
            (copies, "Maps are exact copies of other maps"),
            (odd, "Maps look unlike the cohort's"),
        ]:
            if found:
                notes.append(
                    f"{text} for {people(len({who for who, _ in found}))}. Nobody was left out for that."
                )
        return pd.DataFrame(copies + odd, columns=["who", "why"]), notes

    def _copies(self, rows: Sequence[int], ids: Sequence[str]) -> list[tuple[str, str]]:
        holders: dict[bytes, list[tuple[str, str]]] = {}
        for part, digests in zip(self.parts, self._digests, strict=True):
            for row, who in zip(rows, ids, strict=True):
                holders.setdefault(digests[row], []).append((who, part.name))
        found = []
        for group in holders.values():
            for i, (who, name) in enumerate(group if len(group) > 1 else []):
                others = some(
                    f"{other} {part}".strip() for j, (other, part) in enumerate(group[:4]) if j != i
                )
                found.append(
                    (who, f"the {name + ' ' if name else ''}map is an exact copy of that of {others}")
                )
        return found


def _unlike(sample: np.ndarray) -> dict[int, str]:
    """The rows of an (n, k) sample that lie far from the median map, or do not follow its pattern."""
    sample = sample[:, np.isfinite(sample).all(axis=0)]
    if len(sample) < _MIN_PEOPLE or sample.shape[1] < 20:
        return {}
    median = np.median(sample, axis=0)
    spread = np.median(np.abs(sample - median), axis=0)
    varying = spread > 0
    if varying.sum() < 20:
        return {}
    # The floor keeps elements that hardly vary, as at a mask's edge, from deciding alone.
    spread = np.maximum(spread[varying], np.median(spread[varying]) / 2)
    distance = np.sqrt(np.mean(((sample - median)[:, varying] / spread) ** 2, axis=1))
    ratio = np.maximum(distance / np.median(distance), 1e-12)
    found = {}
    likeness = _correlation(sample, median)
    if (usual := np.median(likeness)) > 0.5:
        for row in np.flatnonzero((likeness < usual / 2) & (_robust_z(likeness) < -_ROBUST_SDS)):
            found[int(row)] = (
                f"correlates {likeness[row]:.2f} with the median map, where {usual:.2f} is usual"
            )
    for row in np.flatnonzero((ratio > _MIN_RATIO) & (_robust_z(np.log(ratio)) > _ROBUST_SDS)):
        found[int(row)] = f"is {ratio[row]:.1f} times as far from the median map as is usual"
    for row in np.flatnonzero(np.ptp(sample, axis=1) == 0):
        found[int(row)] = f"is {sample[row, 0]:g} wherever it was sampled"
    return found


def _robust_z(values: np.ndarray) -> np.ndarray:
    deviation = values - np.median(values)
    return deviation / max(1.4826 * np.median(np.abs(deviation)), 1e-12)


def _correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's r along the last axis; 0 for a constant."""
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean()
    return a @ b / np.maximum(np.linalg.norm(a, axis=-1) * np.linalg.norm(b), 1e-300)


def _check_vertex_order(halves: np.ndarray, faces: np.ndarray, name: str) -> list[str]:
    """Check that the cohort's mean map is smooth along the mesh's edges.

    The sums over two halves of the people are compared, so that noise does not count as roughness. A
    map that is smooth in the files' order but not on the mesh proves a mismatch. One that is smooth
    in neither may just be rough.
    """
    finite = np.isfinite(halves).all(axis=0)

    def agreement(first: np.ndarray, second: np.ndarray) -> float:
        both = finite[first] & finite[second]
        return (
            float(_correlation(halves[0, first[both]], halves[1, second[both]]))
            if both.sum() >= 200
            else np.nan
        )

    order = np.arange(halves.shape[1])
    same = agreement(order, order)
    on_mesh = agreement(faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    if not (same > 0.5 and on_mesh < 0.25 * same):
        return []
    what = f"{name} map".strip()
    text = f"The mean {what} is not smooth on the mesh (neighbours correlate {on_mesh:.2f})"
    if (in_order := agreement(order[1:], order[:-1])) > 0.5 * same:
        raise InputError(
            f"{text}, but it is in the order of the files ({in_order:.2f}). "
            "The mesh's vertex order differs from the data's: use the template that the maps were made on."
        )
    return [f"{text}. Check that the mesh has the vertex order of the data."]
