"""The weighted neighbourhood graph of a space, and its contraction to superpixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph

from neurosir.errors import InputError

FLOOR = 1e-3


def floored(sizes: np.ndarray) -> np.ndarray:
    """Raise areas or lengths to a thousandth of the median of the positive ones."""
    positive = sizes[sizes > 0]
    return np.maximum(sizes, FLOOR * np.median(positive) if positive.size else 1.0)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The Euclidean norm of each row."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def group_sums(labels: np.ndarray, weights: np.ndarray, size: int) -> sparse.csc_array:
    """The (size, len(labels)) matrix that takes weighted sums by label, and skips label -1."""
    kept = labels >= 0
    indptr = np.concatenate([[0], np.cumsum(kept)])
    return sparse.csc_array((weights[kept], labels[kept], indptr), shape=(size, len(labels)))


def membership(labels: np.ndarray) -> sparse.csc_array:
    """The matrix that takes plain sums by label, with a row for each from 0 to the largest."""
    return group_sums(labels, np.ones(len(labels)), labels.max() + 1)


def group_means(labels: np.ndarray, weights: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Weighted means (size, d) of the rows of values, by label."""
    sums = group_sums(labels, weights, size)
    return (sums @ values) / sums.sum(axis=1)[:, None]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A symmetric graph without self-loops, in compressed sparse rows and physical units.

    Attributes
    ----------
    indptr, indices : int32 arrays
        The neighbours of node ``j`` are ``indices[indptr[j]:indptr[j + 1]]``, in ascending order.
    borders, distances : (len(indices),) arrays
        Per directed edge, the size of the border that two cells share and the distance between their centres.
    areas : (size,) array
        Area or volume of each cell.
    positions : (size, d) array
        Centre of each cell. ``d`` is 0 for a graph without geometry.
    """

    indptr: np.ndarray
    indices: np.ndarray
    borders: np.ndarray
    distances: np.ndarray
    areas: np.ndarray
    positions: np.ndarray

    @classmethod
    def from_edges(
        cls,
        size: int,
        edges: ArrayLike,
        *,
        areas: ArrayLike | None = None,
        borders: ArrayLike | None = None,
        distances: ArrayLike | None = None,
        positions: ArrayLike | None = None,
    ) -> Graph:
        """Build a graph from (E, 2) pairs of nodes, counted from 0.

        Areas (size,) and borders (E,) default to 1; distances (E,) to those between the positions
        (size, d), or 1 without them. Self-loops are dropped. A pair that is listed more than once, in
        either direction, is one edge with the mean of its borders and distances.
        """
        pairs = _checked_edges(edges, size)
        centres = np.zeros((size, 0)) if positions is None else np.array(positions, dtype=float)
        if centres.ndim != 2 or len(centres) != size or not np.isfinite(centres).all():
            raise InputError(f"positions must be finite with shape ({size}, d), got shape {centres.shape}.")
        if distances is None and centres.size:
            distances = lengths(centres[pairs[:, 0]] - centres[pairs[:, 1]])
        real = pairs[:, 0] != pairs[:, 1]
        borders = _checked_sizes(borders, len(pairs), "borders")[real]
        distances = _checked_sizes(distances, len(pairs), "distances")[real]
        pairs, which = merge_pairs(pairs[real], size)
        repeats = np.bincount(which)
        borders = floored(np.bincount(which, borders) / repeats)
        distances = floored(np.bincount(which, distances) / repeats)
        # The matrix holds each pair's number, so one conversion orders both kinds of edge data.
        numbers = np.tile(np.arange(len(pairs)), 2)
        order = sparse.csr_array((numbers, (pairs.T.ravel(), pairs.T[::-1].ravel())), shape=(size, size))
        return cls(
            order.indptr.astype(np.int32),
            order.indices.astype(np.int32),
            borders[order.data],
            distances[order.data],
            floored(_checked_sizes(areas, size, "areas")),
            centres,
        )

    @classmethod
    def concatenate(cls, graphs: Sequence[Graph]) -> Graph:
        """Number the nodes of several graphs one after another, with no edge from one graph to the next."""
        if len(graphs) == 1:
            return graphs[0]
        starts = np.cumsum([0, *(graph.size for graph in graphs)])[:-1]
        degrees = np.concatenate([[0], *(np.diff(graph.indptr) for graph in graphs)])
        widths = [graph.positions.shape[1] for graph in graphs]
        width = max(widths) if all(widths) else 0
        return cls(
            np.cumsum(degrees).astype(np.int32),
            np.concatenate([g.indices + s for g, s in zip(graphs, starts, strict=True)]).astype(np.int32),
            np.concatenate([graph.borders for graph in graphs]),
            np.concatenate([graph.distances for graph in graphs]),
            np.concatenate([graph.areas for graph in graphs]),
            np.concatenate([np.pad(graph.positions, [(0, 0), (0, width)])[:, :width] for graph in graphs]),
        )

    def __repr__(self) -> str:
        return f"Graph({self.size} nodes, {len(self.indices) // 2} edges)"

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.areas)

    @property
    def weights(self) -> np.ndarray:
        """Border over distance, per directed edge."""
        return self.borders / self.distances

    @property
    def sources(self) -> np.ndarray:
        """The node that each directed edge starts from."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.indptr))

    @cached_property
    def pieces(self) -> np.ndarray:
        """(size,) int32 label of each node's connected component."""
        return csgraph.connected_components(self.matrix(self.borders), directed=False)[1]

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """The (size, size) sparse matrix with one value per directed edge."""
        return sparse.csr_array((values, self.indices, self.indptr), shape=(self.size, self.size))

    def laplacian(self) -> sparse.csc_array:
        """The weighted Laplacian L, for which f'Lf approximates the integral of |grad f|²."""
        adjacency = self.matrix(self.weights)
        return sparse.csc_array(sparse.diags_array(adjacency.sum(axis=1), dtype=float) - adjacency)

    def keeping(self, edges: np.ndarray) -> Graph:
        """The same nodes with only some edges, given as a boolean for each directed edge."""
        indptr = np.concatenate([[0], np.cumsum(edges)])[self.indptr].astype(np.int32)
        borders, distances = self.borders[edges], self.distances[edges]
        return Graph(indptr, self.indices[edges], borders, distances, self.areas, self.positions)

    def subgraph(self, kept: np.ndarray) -> Graph:
        """The nodes where the (size,) boolean ``kept`` is true, with the edges among them."""
        if kept.all():
            return self
        cut = self.keeping(kept[self.sources] & kept[self.indices])
        return Graph(
            cut.indptr[np.append(kept, True)],
            (np.cumsum(kept) - 1)[cut.indices].astype(np.int32),
            cut.borders,
            cut.distances,
            self.areas[kept],
            self.positions[kept],
        )

    def contract(self, labels: ArrayLike) -> Graph:
        """Merge the nodes that share a label.

        Parameters
        ----------
        labels : (size,) integers
            Every number from 0 to the largest must occur. -1 drops a node.

        Notes
        -----
        A merged border is measured across the line between the two centres. The plain sum of the fine
        borders would follow their zigzag, which is too long by a factor that depends on the mesh.
        """
        labels = np.asarray(labels)
        if labels.shape != (self.size,) or labels.dtype.kind not in "iu":
            raise InputError(f"labels must be {self.size} integers, got {labels.dtype} {labels.shape}.")
        kept = labels >= 0
        labels = labels[kept].astype(np.int64)
        if not labels.size or not np.bincount(labels).all():
            raise InputError("labels must use every number from 0 to their largest.")
        fine = self.subgraph(kept)
        return fine if np.array_equal(labels, np.arange(len(labels))) else _merge(fine, labels)


def merge_pairs(pairs: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct unordered pairs (lower node first), and the row among them of each given pair."""
    first, second = pairs.T.astype(np.int64)
    keys, which = np.unique(np.minimum(first, second) * size + np.maximum(first, second), return_inverse=True)
    return np.column_stack(np.divmod(keys, size)), which


def _merge(fine: Graph, labels: np.ndarray) -> Graph:
    """Contract a graph in which every node has a label."""
    size = labels.max() + 1
    crossing = labels[fine.sources] < labels[fine.indices]
    start, end = fine.sources[crossing], fine.indices[crossing]
    pairs, which = merge_pairs(np.column_stack([labels[start], labels[end]]), size)
    fine_borders = fine.borders[crossing]
    borders = np.bincount(which, fine_borders)
    areas = np.bincount(labels, fine.areas)
    centres = group_means(labels, fine.areas, fine.positions, size)
    if fine.positions.size:
        across = centres[pairs[:, 1]] - centres[pairs[:, 0]]
        steps = fine.positions[end] - fine.positions[start]
        norms = lengths(steps) * lengths(across)[which]
        dots = np.einsum("ij,ij->i", steps, across[which])
        cosines = np.divide(dots, norms, out=np.ones_like(dots), where=norms > 0)
        spread = lengths(fine.positions - centres[labels]) ** 2
        radii = np.sqrt(np.bincount(labels, fine.areas * spread) / areas)
        # Where one cell curls round another the centres say little, so both measures have a lower bound.
        borders = np.maximum(np.bincount(which, fine_borders * cosines), borders / 4)
        distances = np.maximum(lengths(across), radii[pairs].mean(axis=1))
    else:
        # With no geometry, a cell of m nodes is taken to be √m steps wide.
        step = np.bincount(which, fine.distances[crossing]) / np.bincount(which)
        distances = step * np.sqrt(np.bincount(labels))[pairs].mean(axis=1)
    return Graph.from_edges(size, pairs, areas=areas, borders=borders, distances=distances, positions=centres)


def _checked_edges(edges: ArrayLike, size: int) -> np.ndarray:
    pairs = np.asarray(edges)
    if size < 1:
        raise InputError(f"A graph needs at least one node, got size {size}.")
    if not pairs.size:
        return np.zeros((0, 2), dtype=np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InputError(f"edges must be integer pairs of shape (E, 2), got {pairs.dtype} {pairs.shape}.")
    if pairs.min() < 0 or pairs.max() >= size:
        raise InputError(f"edges name nodes {pairs.min()} to {pairs.max()}, outside 0 to {size - 1}.")
    return pairs


def _checked_sizes(values: ArrayLike | None, count: int, name: str) -> np.ndarray:
    sizes = np.ones(count) if values is None else np.asarray(values, dtype=float)
    if sizes.shape != (count,) or not np.isfinite(sizes).all() or (sizes < 0).any():
        raise InputError(f"{name} must be {count} finite numbers, none negative; got shape {sizes.shape}.")
    return sizes
