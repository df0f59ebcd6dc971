"""Regions whose summed effect has a sure sign, built from the smallest balls that have one.

Balls are tried from single superpixels up to whole pieces. Sure balls of one sign that touch form one region.
"""

from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from ..errors import InputError
from ..spaces import Graph, Part
from ..spaces.graph import group_sums
from .balls import balls
from .draws import Posterior, interval
from .effects import PLACE, identity, place, summed_effects

COLUMNS = [
    *["region", "part", "side", "measure", "sign", "area", "area_unit", "share"],
    *["mean", "low", "high", "probability", *PLACE, "atlas"],
]


STRICTNESS = 5
"""Thousands of balls are tried, so the false-sign rate of each is the table's divided by this."""
GROWTH_SHARE = 0.5
"""A ball joins a region only if the mean effect of what it adds is this share of the region's peak."""
AT_ONCE = 1024

_found: WeakKeyDictionary[Posterior, dict[float, np.ndarray]] = WeakKeyDictionary()
"""The table, the map and each figure of a report all ask for the same regions."""


def _sure_signs(members: sparse.csr_array, by_unit: np.ndarray, rate: float) -> np.ndarray:
    """(k,) 1 or −1 for each row of areas whose summed effect has that sign in all but `rate` of the draws."""
    signs = np.zeros(members.shape[0], int)
    needed = (1 - rate) * by_unit.shape[1] - 1e-9
    for start in range(0, len(signs), AT_ONCE):
        sums = members[start : start + AT_ONCE].astype(np.float32) @ by_unit
        positive, negative = (side.sum(axis=1) >= needed for side in (sums > 0, sums < 0))
        signs[start : start + AT_ONCE] = positive.astype(int) - negative
    return signs


def _connected(graph: Graph, signs: np.ndarray) -> np.ndarray:
    """(U,) the connected sets of one sign, numbered from 1; 0 where the sign is 0."""
    links = graph.matrix((signs[graph.sources] == signs[graph.indices]).astype(float)).copy()
    links.eliminate_zeros()
    pieces = csgraph.connected_components(links, directed=False)[1]
    return np.unique(np.append(np.where(signs != 0, pieces, -1), -1), return_inverse=True)[1][:-1]


def _claim(
    graph: Graph,
    members: sparse.csr_array,
    by_unit: np.ndarray,
    mean: np.ndarray,
    signs: np.ndarray,
    rate: float,
) -> np.ndarray:
    """(U,) the signs that balls of one size give to the units that have none yet.

    A ball is judged by its unclaimed units alone, or any ball around a strong region would pass.
    """
    free = members @ sparse.diags_array((signs == 0).astype(float))
    found, labels = _sure_signs(free, by_unit, rate), _connected(graph, signs)
    peaks = np.zeros(labels.max() + 1)
    np.maximum.at(peaks, labels, np.abs(mean))
    density = np.abs(free @ mean) / free.sum(axis=1).clip(1e-300)
    claims = np.zeros(graph.size, int)
    for sign in (1, -1):
        strength = np.where(signs == sign, peaks[labels], 0)
        np.maximum.at(strength, graph.sources, strength[graph.indices])
        touched = ((members > 0) @ sparse.diags_array(strength)).max(axis=1).toarray()
        taken = (found == sign) & (members @ (signs == -sign) == 0) & (density >= GROWTH_SHARE * touched)
        claims += sign * (taken @ free > 0)
    return claims


def _find(graph: Graph, effect: np.ndarray, rate: float) -> np.ndarray:
    """(U,) the regions of one part, from 1 by falling size of their summed effect, from draws (T, U)."""
    by_unit, mean = np.ascontiguousarray(effect.T), effect.mean(axis=0, dtype=float)
    signs = np.zeros(graph.size, int)
    for members in balls(graph):
        signs += _claim(graph, members, by_unit, mean, signs, rate / STRICTNESS)
    labels = _connected(graph, signs)
    members = group_sums(labels - 1, graph.areas, labels.max()).tocsr()
    sure = _sure_signs(members, by_unit, rate) * (members @ signs) > 0
    order = np.argsort(-np.abs(members @ mean), kind="stable")
    numbers = np.zeros(len(order) + 1, np.int32)
    numbers[1 + order[sure[order]]] = 1 + np.arange(sure.sum())
    return numbers[labels]


def _unit_regions(posterior: Posterior, rate: float) -> np.ndarray:
    layout = posterior.superpixels
    labels = np.zeros(layout.size, np.int32)
    for part in posterior.fitted_parts:
        own = np.isin(np.arange(layout.size), layout.labels[part.slice])
        found = _find(layout.graph.subgraph(own), posterior.pooled["effect"][:, own], rate)
        labels[own] = np.where(found > 0, found + labels.max(), 0)
    return labels


def region_map(posterior: Posterior, false_sign_rate: float = 0.05) -> np.ndarray:
    """(p,) int32 regions, numbered from 1 part by part; 0 outside them."""
    if not (isinstance(false_sign_rate, Real) and 0 < false_sign_rate < 0.5):
        raise InputError(f"false_sign_rate must be between 0 and 0.5, but got {false_sign_rate!r}.")
    known, rate = _found.setdefault(posterior, {}), float(false_sign_rate)
    if rate not in known:
        known[rate] = _unit_regions(posterior, rate)
    return posterior.superpixels.project(known[rate])


def _atlas_shares(part: Part, members: np.ndarray) -> str:
    """Such as "CA1 62%, Sub 38%": the labels that cover at least 1% of the members' area, largest first."""
    atlas = part.space.atlas
    if atlas is None:
        return ""
    names = [atlas.names.get(label, "unlabelled") for label in atlas.labels[members].tolist()]
    areas = pd.Series(part.space.areas[members]).groupby(names).sum()
    shares = (areas / areas.sum()).sort_values(ascending=False, kind="stable")
    return ", ".join(f"{name} {share:.0%}" for name, share in shares[shares >= 0.01].items())


def region_table(posterior: Posterior, labels: np.ndarray) -> pd.DataFrame:
    """One row for each region of a `region_map`, with the `COLUMNS`."""
    space = posterior.space
    draws, areas = summed_effects(posterior, labels - 1, int(labels.max()))
    rows: list[dict[str, Any]] = []
    for part in space.parts:
        own = labels[part.slice]
        total = part.space.areas[posterior.superpixels.labels[part.slice] >= 0].sum()
        for region in np.unique(own[own > 0]).tolist():
            members, sums, area = np.flatnonzero(own == region), draws[:, region - 1], areas[region - 1]
            sign, (low, high) = 1 if np.median(sums) > 0 else -1, interval(sums, 0.95)
            rows.append(
                {"region": region, "sign": sign, "atlas": _atlas_shares(part, members)}
                | {"area": area, "area_unit": space.area_unit, "share": area / total}
                | {"mean": sums.mean(), "low": low, "high": high, "probability": np.mean(sign * sums > 0)}
                | identity(part)
                | place(part, members)
            )
    return pd.DataFrame(rows, columns=COLUMNS)
