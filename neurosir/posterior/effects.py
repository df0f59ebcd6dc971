"""Effects summed over groups of elements: patches, atlas labels and whole structures.

A group's summed effect is Σ area × effect over its elements. It is the change in the linear predictor
when the measure rises by 1 throughout the group.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..spaces import Grid, Part, patches
from ..spaces.graph import lengths
from .draws import Posterior, inclusion, interval

PATCHES = 20
PLACE = ["element", "x", "y", "z"]


def summed_effects(posterior: Posterior, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Draws (T, count) of each group's summed effect, and its modelled area (count,).

    `groups` (p,) numbers them from 0, with −1 for none. A superpixel that straddles groups is shared by area.
    """
    units = posterior.superpixels.labels
    kept = (groups >= 0) & (units >= 0)
    entries = (posterior.space.areas[kept], (groups[kept], units[kept]))
    areas = sparse.csr_array(entries, shape=(count, posterior.superpixels.size))
    effect = posterior.pooled["effect"]
    blocks = np.array_split(effect, -(-len(effect) // 256))
    return np.concatenate([(areas @ block.T).T for block in blocks]), areas.sum(axis=1)


def identity(part: Part) -> dict[str, Any]:
    """The columns that name a part."""
    return {"part": part.name, "side": part.hemi or "", "measure": part.measure or ""}


def place(part: Part, members: np.ndarray) -> dict[str, Any]:
    """The one among `members`, numbered within the part, that is nearest to their centre of mass."""
    space = part.space
    points, areas = space.graph.positions[members], space.areas[members]
    element = members[lengths(points - areas @ points / areas.sum()).argmin()]
    # The graph of a wrapped grid lies on a cylinder, so a grid's cell is given by its indices.
    at = np.unravel_index(element, space.shape) if isinstance(space, Grid) else space.graph.positions[element]
    return dict(zip(PLACE, [element, *map(float, at), *[np.nan] * 3], strict=False))


def patch_map(posterior: Posterior, count: int = PATCHES) -> np.ndarray:
    """(p,) about `count` patches of equal area in each part, numbered from 1; 0 where there is no data."""
    labels = np.zeros(posterior.space.size, np.int32)
    for part in posterior.fitted_parts:
        kept = posterior.superpixels.labels[part.slice] >= 0
        labels[part.slice][kept] = patches(part.space.graph.subgraph(kept), count) + 1
    return labels


def _groups(part: Part, by: str, patch_labels: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
    """A label for each element of the part, and the names of the labels that get a row."""
    if by == "patch":
        labels = patch_labels[part.slice]
        return labels, {label: str(label) for label in np.unique(labels[labels > 0]).tolist()}
    if by == "structure":
        return np.zeros(part.space.size, int), {0: "whole"}
    atlas = part.space.atlas
    return (np.zeros(part.space.size, int), {}) if atlas is None else (atlas.labels, atlas.names)


def effects_by(
    posterior: Posterior, by: str, probability: float = 0.95, count: int = PATCHES
) -> pd.DataFrame:
    """One row for each patch, atlas label or structure of each part, if it holds any data."""
    if by not in ("patch", "label", "structure"):
        raise InputError(f"Effects are summed by 'patch', 'label' or 'structure', but got {by!r}.")
    space = posterior.space
    if by == "label" and all(part.space.atlas is None for part in space.parts):
        raise InputError(f"{space!r} has no atlas, so there are no labels to sum over. Give it atlas=.")
    patch_labels = patch_map(posterior, count) if by == "patch" else np.empty(0)
    groups = np.full(space.size, -1)
    rows: list[dict[str, Any]] = []
    for part in space.parts:
        labels, names = _groups(part, by, patch_labels)
        modelled = posterior.superpixels.labels[part.slice] >= 0
        for label, name in sorted(names.items()):
            if len(members := np.flatnonzero((labels == label) & modelled)):
                groups[part.slice][members] = len(rows)
                rows.append(identity(part) | {"label": name} | place(part, members))
    draws, areas = summed_effects(posterior, groups, len(rows))
    low, high = interval(draws, probability).T
    table = pd.DataFrame(rows, columns=["part", "side", "measure", "label", *PLACE])
    found = {"mean": draws.mean(axis=0), "low": low, "high": high, "pip": inclusion(draws), "area": areas}
    table = table.assign(**found, area_unit=space.area_unit)
    return table[[*table.columns.drop(PLACE), *PLACE]]
