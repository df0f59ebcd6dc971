"""Properties that several test files assert."""

import numpy as np
from scipy.sparse.csgraph import connected_components


def all_connected(graph, labels):
    """Whether the nodes of each label form one piece."""
    inside = graph.matrix(labels[graph.sources] == labels[graph.indices]).copy()
    inside.eliminate_zeros()
    pieces = connected_components(inside)[1]
    return len(np.unique(pieces[labels >= 0])) == labels.max() + 1


def energies(graph):
    """The Dirichlet energy of each coordinate per unit area: 1 for each direction in the continuum."""
    laplacian = graph.laplacian()
    return np.array([axis @ laplacian @ axis for axis in graph.positions.T]) / graph.areas.sum()
