"""Smooth random fields and compact patches on any space."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from neurosir.spaces import Graph, Grid, Space, Volume
from neurosir.spaces.graph import group_means, lengths
from neurosir.spaces.seeds import bisect, jitter, landmark_positions

# How many bumps reach an element, by the dimension of the space.
OVERLAP = {1: 4, 2: 12, 3: 16}


def coordinates(graph: Graph) -> np.ndarray:
    """(size, d) positions, made up from path lengths if the graph has none."""
    if graph.positions.size:
        return graph.positions
    positions = landmark_positions(graph, graph.distances)
    return np.column_stack([positions, graph.pieces * (3 * positions.max() + 1)])


def field_basis(space: Space, smoothness: float) -> sparse.csr_array:
    """A sparse (p, m) matrix that turns m standard normals into a smooth field of variance 1.

    The field is a sum of overlapping bumps of two sizes, independent between parts. Its correlation falls
    to about a half over ``smoothness`` times the width of a part. Rows of elements left out are 0.
    """
    blocks = []
    for part in space.parts:
        own, dimension = part.space, _dimension(part.space)
        graph = own.graph.subgraph(own.included)
        counts = [round((per_width / smoothness) ** dimension) for per_width in (2.0, 0.6)]
        layers = sparse.hstack([_bumps(graph, count, OVERLAP[dimension]) for count in counts])
        blocks.append(sparse.eye_array(own.size, format="csc")[:, own.included] @ layers / np.sqrt(2))
    return sparse.csr_array(sparse.block_diag(blocks), dtype=np.float32)


def disc(graph: Graph, centre: int, area: float, free: np.ndarray) -> np.ndarray:
    """Distance from a node, over the radius of the disc round it with the given area; inf off that disc.

    Only ``free`` nodes count, and only those joined to the centre within the disc: not across a fold.
    """
    positions = coordinates(graph)
    distances = lengths(positions - positions[centre])
    order = np.flatnonzero(free & (graph.pieces == graph.pieces[centre]))
    order = order[np.argsort(distances[order], kind="stable")]
    inside = np.zeros(graph.size, dtype=bool)
    inside[order[np.cumsum(graph.areas[order]) <= area]] = inside[centre] = True
    pieces = graph.subgraph(inside).pieces
    inside[inside] = pieces == pieces[inside[:centre].sum()]
    return np.where(inside, distances / (distances[inside].max() or 1), np.inf)


def _dimension(space: Space) -> int:
    if isinstance(space, Grid | Volume):
        shape = space.shape if isinstance(space, Grid) else space.mask.shape
        return max(sum(side > 1 for side in shape), 1)
    return 2


def _bumps(graph: Graph, count: int, overlap: int) -> sparse.csr_array:
    """(size, count) evenly spread bumps, scaled so that each row has norm 1."""
    count = min(max(count, 1), graph.size)
    if count == 1:
        return sparse.csr_array(np.ones((graph.size, 1)))
    positions = coordinates(graph)
    positions = positions + jitter(*positions.shape) * (np.ptp(positions) / graph.size or 1)
    cells = bisect(np.zeros(graph.size, dtype=int), np.array([count]), graph.areas, positions)
    overlap = min(overlap, count - 1)
    distances, nearest = KDTree(group_means(cells, graph.areas, positions, count)).query(
        positions, overlap + 1
    )
    # A bump fades out just where the next one takes its place, which keeps the field continuous.
    heights = (1 - (distances[:, :-1] / distances[:, -1:]) ** 2) ** 2 + 1e-12
    heights /= lengths(heights)[:, None]
    rows = np.arange(graph.size + 1) * overlap
    return sparse.csr_array((heights.ravel(), nearest[:, :-1].ravel(), rows), shape=(graph.size, count))
