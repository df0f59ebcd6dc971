"""What the four priors of Teo (2023) share: every unit is in a cluster, and no cluster is exactly null."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ..spaces import Graph, patches
from .partition import PartitionPrior

STARTING_CLUSTERS = 12
MOST_SUPERPIXELS = 500


@dataclass(frozen=True, kw_only=True)
class ClusteringPrior(PartitionPrior):
    """A prior whose open settings are searched together with the number of superpixels."""

    warmup: ClassVar[int] = 450
    max_sweeps: ClassVar[int] = 3000
    count_factors: ClassVar[tuple[float, ...]] = (8.0, 16.0)
    """The superpixel counts that are tried, per square root of the number of people.

    Fewer would often predict better, but a superpixel that straddles an effect's edge is flagged whole.
    """
    claim_cost: ClassVar[float] = 35.0
    """What a candidate pays in elpd for being sure of the sign over the whole space.

    A background that shares one coefficient soaks up the edges of true effects, and then all of it looks
    sure. That predicts about as well as leaving it undecided, so prediction alone cannot rule it out.
    """
    cluster_cost: ClassVar[float] = 0.0
    """What it pays for each doubling of the number of clusters."""

    def superpixel_counts(self, n_people: int, n_elements: int) -> list[int | None]:
        counts = sorted(
            {min(round(factor * n_people**0.5), MOST_SUPERPIXELS) for factor in self.count_factors}
        )
        return list(dict.fromkeys(count if count < 0.75 * n_elements else None for count in counts))

    def filled(self, options: list[dict[str, Any]]) -> list[Self]:
        """The distinct priors that come of taking the open settings from each option in turn."""
        fills = (
            {name: value for name, value in each.items() if getattr(self, name) is None} for each in options
        )
        return list(dict.fromkeys(replace(self, **fill) for fill in fills))


def starting_clusters(graph: Graph, most: int = STARTING_CLUSTERS) -> np.ndarray:
    """(U,) compact patches. Pieces of the graph beyond their number share clusters."""
    count = min(STARTING_CLUSTERS, most)
    return patches(graph, count) % count
