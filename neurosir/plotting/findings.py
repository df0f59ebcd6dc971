"""Make sure that no finding goes unseen, however small or deeply buried it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from neurosir.plotting.panels import Picture
from neurosir.spaces import Space


@dataclass(frozen=True, eq=False)
class Pointers:
    """The elements to mark in one picture: one for each cluster that is too small to notice, or hidden."""

    small: np.ndarray
    buried: np.ndarray


def _clusters(space: Space, elements: np.ndarray) -> np.ndarray:
    graph = space.graph
    links = (np.ones(len(graph.indices), bool), graph.indices, graph.indptr)
    among = sparse.csr_array(links, (graph.size, graph.size))[elements][:, elements]
    return sparse.csgraph.connected_components(among, directed=False)[1]


def point_out(
    space: Space, flagged: np.ndarray, pictures: Sequence[Picture], least: float
) -> tuple[list[Pointers], int]:
    """Find the clusters of `flagged` (p,) elements that fill fewer than `least` pixels in every picture.

    Returns
    -------
    pointers : list of Pointers
        One for each picture. A hidden cluster goes to the picture behind which it lies least deep.
    missed : int
        How many clusters lie outside all the pictures, as between slices.
    """
    elements = np.flatnonzero(flagged)
    if not len(elements):
        return [Pointers(elements, elements)] * len(pictures), 0
    cluster = _clusters(space, elements)
    pixels = [np.bincount(p.index.ravel() + 1, minlength=space.size + 1)[elements + 1] for p in pictures]
    faint = np.max([np.bincount(cluster, counts) for counts in pixels], axis=0) < least
    covers = np.array([picture.cover[elements] for picture in pictures])
    # For each picture and faint cluster, the element nearest to being in sight.
    starts = np.searchsorted(np.sort(cluster), np.flatnonzero(faint))
    best = np.array([np.lexsort((cover, cluster))[starts] for cover in covers])
    depth = np.take_along_axis(covers, best, axis=1)
    shallowest = depth.min(axis=0)
    hidden = (shallowest > 0) & np.isfinite(shallowest)
    pointers = [
        Pointers(elements[best[i, depth[i] == 0]], elements[best[i, hidden & (depth.argmin(axis=0) == i)]])
        for i in range(len(pictures))
    ]
    return pointers, int(np.isinf(shallowest).sum())
