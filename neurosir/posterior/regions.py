"""The smallest regions whose summed effect has a sure sign."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..spaces import Graph, Part
from .balls import balls
from .draws import Posterior, interval
from .effects import PLACE, identity, place, summed_effects

COLUMNS = [
    *["region", "part", "side", "measure", "sign", "area", "area_unit", "share"],
    *["mean", "low", "high", "probability", *PLACE, "atlas"],
]


def _find(graph: Graph, effect: np.ndarray, rate: float) -> np.ndarray:
    by_unit = np.ascontiguousarray(effect.T)
    labels = np.zeros(graph.size, np.int32)
    for members in balls(graph):
        members = members[members @ (labels > 0) == 0]
        sums = members.astype(np.float32) @ by_unit
        sure = np.maximum((sums > 0).mean(axis=1), (sums < 0).mean(axis=1))
        for k in np.argsort(-sure)[: (sure >= 1 - rate / 5).sum()]:
            units = members.indices[members.indptr[k] : members.indptr[k + 1]]
            if not labels[units].any():
                labels[units] = labels.max() + 1
    return labels


def region_map(posterior: Posterior, false_sign_rate: float = 0.05) -> np.ndarray:
    """(p,) int32 regions, numbered from 1 part by part; 0 outside them."""
    if not 0 < false_sign_rate < 0.5:
        raise InputError(f"false_sign_rate must be between 0 and 0.5, but got {false_sign_rate!r}.")
    layout = posterior.superpixels
    labels = np.zeros(layout.size, np.int32)
    for part in posterior.space.parts:
        own = np.isin(np.arange(layout.size), layout.labels[part.slice])
        found = _find(layout.graph.subgraph(own), posterior.pooled["effect"][:, own], false_sign_rate)
        labels[own] = np.where(found > 0, found + labels.max(), 0)
    return layout.project(labels)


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
