"""T-LoHo (Lee, Luo and Sang 2021): cuts of a random minimum spanning forest, with horseshoe coefficients."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import gammaln

from ..errors import InputError
from ..kernels.jit import record
from ..kernels.regression import Regression, load_people
from ..kernels.spanning import ROOT, TREE, Tree
from ..kernels.tloho import draw_tloho_parameters, sweep_tloho
from ..kernels.working import Working
from ..spaces import Graph
from ..spaces.graph import merge_pairs
from .base import Prior, Start
from .design import Design
from .partition import PartitionPrior, PartitionSampler

MOST_PIECES = 500
"""Each piece of the space needs a column of its own, and a sweep's cost is cubic in their number."""
SCHEDULE = {
    "rounds": 1,
    "passes": 8,
    "interior_rate": 0.02,
    "subtree_limit": 4.0,
    "cut_rate": 0.05,
    "cut_limit": 100.0,
}
"""How a sweep shares its time among the moves (see `kernels.spanning`). It does not change the posterior."""


@dataclass(frozen=True, kw_only=True)
class TLoHo(Prior):
    """Regions are cut from a random minimum spanning forest; their coefficients have a horseshoe prior.

    Parameters
    ----------
    penalty : float
        c, from 0 to below 1: the prior of K regions is proportional to (1 − c)^K.
    global_scale : float
        τ₀, the scale of the half-Cauchy prior on τ, for images whose average column has a norm of 1.
    """

    name: ClassVar[str] = "tloho"
    warmup: ClassVar[int] = 100
    max_sweeps: ClassVar[int] = 1500
    penalty: float = 0.5
    global_scale: float = 1.0

    def __post_init__(self) -> None:
        self.check("penalty", lambda value: 0 <= value < 1, "from 0 to below 1")
        self.check("global_scale", lambda value: 1e-6 <= value <= 1e6, "from 1e-6 to 1e6")

    def prepare(self, design: Design) -> Start:
        if (pieces := int(design.graph.pieces.max()) + 1) > MOST_PIECES:
            raise InputError(
                f"The tloho prior gives each connected piece of the space its own coefficient, and takes at "
                f"most {MOST_PIECES}, but there are {pieces}. Drop the specks from the mask, or use the "
                "forest prior."
            )
        return partial(TLoHoSampler, self, design, self.span(design.graph, design.patch_labels))

    def span(self, graph: Graph, regions: np.ndarray) -> Tree:
        """Weights, and their minimum spanning forest, of which the connected `regions` (U,) are subtrees."""
        size, pieces = graph.size, int(graph.pieces.max()) + 1
        ends, edges = merge_pairs(np.column_stack([graph.sources, graph.indices]), size)
        crossing = regions[ends[:, 0]] != regions[ends[:, 1]]
        weights = (crossing + 1 - np.random.default_rng(0).random(len(ends))) / 2
        # One more node, joined to each piece, lets one search orient them all.
        roots = np.unique(graph.pieces, return_index=True)[1]
        pairs = np.concatenate([ends, np.column_stack([roots, np.full(pieces, size)])]).astype(np.int32)
        joined = sparse.csr_array((np.append(weights, np.ones(pieces)), pairs.T), shape=(size + 1, size + 1))
        parents = csgraph.breadth_first_order(csgraph.minimum_spanning_tree(joined), size, directed=False)[1]
        parents = np.where(parents == size, ROOT, parents)[:size]
        upward = parents[graph.sources] == graph.indices
        links: np.ndarray = np.zeros(size, int)
        links[graph.sources[upward]] = edges[upward]
        cuts, log_counts = np.arange(size - pieces + 1), np.full(size + 2, -np.inf)
        log_counts[pieces:-1] = cuts * np.log1p(-self.penalty) + gammaln(cuts + 1) + gammaln(cuts[::-1] + 1)
        indptr, neighbours, edges, ends, parents, links = (
            np.array(values, np.int32)
            for values in (graph.indptr, graph.indices, edges, ends, parents, links)
        )
        scratch = np.zeros(size), np.zeros(size, np.int64), np.zeros(2 * size + 2, np.int32)
        return Tree(indptr, neighbours, edges, ends, log_counts, weights, parents, links, *scratch, None)


def own_tree(tree: Tree) -> Tree:
    """A copy for one chain to change, which shares the graph's tables."""
    names = ("weights", "parents", "links", "ceilings", "marks", "block")
    return tree._replace(**{name: getattr(tree, name).copy() for name in names}, now=record(TREE, **SCHEDULE))


def tree_memory(tree: Tree) -> dict[str, Any]:
    """What a tree carries over from one sweep to the next."""
    return {"edge_weights": tree.weights, "parents": tree.parents, "links": tree.links, "tree": tree.now}


class TLoHoSampler(PartitionSampler):
    """Starts from the design's patches. Its `shrinkage` is τ², on the scale of the design."""

    def __init__(self, prior: TLoHo, design: Design, tree: Tree, rng: np.random.Generator) -> None:
        # The base class reads only the default of a setting for t coefficients, which are replaced here.
        super().__init__(cast(PartitionPrior, PartitionPrior), design, design.patch_labels)
        self.tree = own_tree(tree)
        # A column of the design has a mean square of 1/U; the published model's has 1/n.
        self.prior_variance = prior.global_scale**2 * design.graph.size / len(design.units)
        self.now["shrinkage"] = self.prior_variance

    def furnish(self, variances: np.ndarray) -> None:
        super().furnish(variances)
        self.extents = np.zeros(len(variances))

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        sweep_tloho(self.tree, regression, self.design.areas, self.extents, rng)

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.begin(working, heat)
        weights = self.equal_weights if working.weights is None else working.weights
        load_people(self.regression, working.response, weights)
        self.move(self.regression, rng, settling)
        draw_tloho_parameters(self.regression, self.parameters, self.extents, self.prior_variance, rng)
        self.sigma, self.log_likelihood = self.now["sigma"], self.now["log_likelihood"]

    def memory(self) -> dict[str, Any]:
        return super().memory() | tree_memory(self.tree)
