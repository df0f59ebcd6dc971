"""Partitions drawn from a prior alone, to see what its settings mean on a space (Teo 2023, section 3.5)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from .errors import InputError
from .estimators.base import check_count
from .estimators.inputs import as_seed, check_size
from .families import Gaussian
from .posterior.partitions import similarity_matrix
from .priors import Prior, as_prior
from .priors.design import Design
from .priors.partition import PartitionPrior
from .sampling.chain import Model, advance, seed_state
from .spaces import Graph, Space, Superpixels, Survey, superpixels

ROWS = 4
"""People in the empty study."""
UNRELATED = {"coef", "fixed", "labels", "sigma", "sweep", "shrinkage", "n_regions"}
MAX_LABELS = 10**8
"""Draws × superpixels."""


@dataclass(frozen=True, eq=False)
class PriorDraws:
    """T partitions of U superpixels. Under a prior with null regions, those count as one cluster.

    Attributes
    ----------
    prior : Prior
        With the settings that were used.
    superpixels : Superpixels
    labels : (T, U) int
        Clusters from 0, with −1 for null.
    parameters : dict of (T,) arrays
        The prior's learned parameters, such as the forest's `root_rate` and `n_trees`.
    """

    prior: Prior
    superpixels: Superpixels
    labels: np.ndarray
    parameters: dict[str, np.ndarray]

    def __repr__(self) -> str:
        return f"PriorDraws({len(self.labels)} partitions, {self.prior.name} prior, {self.superpixels})"

    def partition(self, draw: int = -1) -> np.ndarray:
        """(p,) one draw as a map, with clusters from 1, and 0 for null or left out."""
        return self.superpixels.project(self.labels[draw].astype(np.int32) + 1)

    @cached_property
    def sizes(self) -> list[np.ndarray]:
        """The areas of each draw's clusters, largest first, as `plotting.plot_prior_clusters` takes them."""
        areas = (np.bincount(draw + 1, self.superpixels.graph.areas) for draw in self.labels)
        return [np.sort(each[each > 0])[::-1] for each in areas]

    @cached_property
    def n_clusters(self) -> np.ndarray:
        """(T,)."""
        return np.array([len(areas) for areas in self.sizes])

    @cached_property
    def connectivity(self) -> np.ndarray:
        """(T,) the share of the pairs of neighbours that are in one cluster; NaN if there are none."""
        graph = self.superpixels.graph
        sources, count = graph.sources, len(graph.indices) or np.nan
        return (
            np.array([np.count_nonzero(draw[sources] == draw[graph.indices]) for draw in self.labels]) / count
        )

    @cached_property
    def n_fragments(self) -> np.ndarray:
        """(T,) the number of connected fragments; it equals `n_clusters` where each is in one piece."""
        graph = self.superpixels.graph
        inside = (graph.matrix(draw[graph.sources] == draw[graph.indices]) > 0 for draw in self.labels)
        return np.array([csgraph.connected_components(each, directed=False)[0] for each in inside])

    def similarity_matrix(self) -> np.ndarray:
        """(U, U) probability that two superpixels are in one cluster."""
        return similarity_matrix(self.labels)

    def summary(self) -> pd.DataFrame:
        """The mean, standard deviation and central 95% of each statistic."""
        largest = [areas[0] / areas.sum() for areas in self.sizes]
        counts = {"n_clusters": self.n_clusters, "n_fragments": self.n_fragments}
        table = pd.DataFrame(
            counts | {"largest_share": largest, "connectivity": self.connectivity} | self.parameters
        )
        limits = {"low": table.quantile(0.025), "high": table.quantile(0.975)}
        return pd.DataFrame({"mean": table.mean(), "sd": table.std()} | limits)


def _empty_design(graph: Graph, parcels: np.ndarray | None) -> Design:
    """Images that are zero for everyone, so that the likelihood is the same for every partition."""
    outcome = np.resize([-1.0, 1.0], ROWS)
    return Design(
        np.zeros((ROWS, graph.size)),
        np.ones((ROWS, 1)),
        np.ones(1),
        np.zeros(1, bool),
        outcome,
        graph,
        parcels,
    )


def explore_prior(
    prior: str | Prior,
    space: Space,
    *,
    n_superpixels: int | None = None,
    n_draws: int = 1000,
    thin: int = 1,
    random_state: Any = None,
) -> PriorDraws:
    """Draw partitions from a prior, by running its sampler on a study with no information.

    Parameters
    ----------
    prior : str or an object from `neurosir.priors`
        Settings left open take the first values that a search would try.
    space : Space
    n_superpixels : int, optional
        Compact superpixels of equal area; full resolution by default.
    n_draws : int
    thin : int
        Sweeps from one draw to the next. Draws are correlated, most of all near a phase transition.
    random_state : int, generator or None
    """
    prior, seed = as_prior(prior), as_seed(random_state)
    if not isinstance(space, Space):
        raise InputError(f"space must be a Surface, Volume, Grid, Joined or Network, but got {space!r}.")
    check_count("n_draws", n_draws, 1)
    check_count("thin", thin, 1)
    check_count("n_superpixels", n_superpixels, 1, None)
    size = min(n_superpixels or space.size, int(space.included.sum()))
    check_size(prior, ROWS, size)
    if n_draws * size > MAX_LABELS:
        raise InputError(f"{size:,} superpixels allow at most {MAX_LABELS // size:,} draws, not {n_draws:,}.")
    blank = np.zeros(space.size)
    layout = superpixels(space, Survey(ROWS, blank, blank, space.included, None), n_superpixels)
    design = _empty_design(layout.graph, layout.parcels(space))
    prior = prior.candidates(design)[0]
    # The coefficients' scale has no bearing on the partition, and its default prior would let it overflow.
    tame = replace(prior, shrinkage_prior=(10.0, 10.0)) if isinstance(prior, PartitionPrior) else prior
    # No settling phase: it looks for structure in the data, and would only merge the starting clusters.
    model, dropped = Model(tame.prepare(design), Gaussian(), design.outcome, 0), prior.warmup // thin + 1
    _, draws = advance(
        model, seed_state(np.random.SeedSequence(seed)), range((dropped + n_draws) * thin), thin
    )
    draws = {name: values[dropped:] for name, values in draws.items()}
    parameters = {
        name: values for name, values in draws.items() if name not in UNRELATED and values.ndim == 1
    }
    return PriorDraws(prior, layout, draws["labels"], parameters)
