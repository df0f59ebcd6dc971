"""Gaussian mixtures under the regression's partition priors (Teo 2023, section 3.6)."""

from dataclasses import fields, replace
from functools import partial
from typing import Any, cast

import numpy as np

from ..kernels.mixture import refresh_mixture, sweep_cuts
from ..kernels.regression import Regression
from ..kernels.spanning import Tree
from ..kernels.working import Working
from ..priors import Forest, Prior, TLoHo
from ..priors.base import Arrays, Start
from ..priors.design import Design
from ..priors.partition import PartitionSampler
from ..priors.tloho import own_tree, tree_memory
from ..spaces import Graph, patches
from .classes import MixtureSampler, Wishart, kmeans

STARTING_CLASSES = 10
STARTING_REGIONS = 30
TOTAL_COUPLING = 3.0
"""An unset Potts coupling gives a unit this much log prior for agreeing with all of its neighbours."""
UNSET = {"concentration": 1.0, "discount": 0.25, "components": 5.0, "evenness": 1.0}
"""The other settings that a regression would choose by prediction."""


def filled(prior: Prior, graph: Graph) -> Prior:
    """The prior with a value for each setting that was left as None."""
    values = UNSET | {"coupling": TOTAL_COUPLING / max(len(graph.indices) / graph.size, 1)}
    unset = [field.name for field in fields(prior) if getattr(prior, field.name) is None]
    return replace(prior, **{name: values[name] for name in unset if name in values})


def prepare_partitions(prior: Prior, wishart: Wishart, features: np.ndarray, graph: Graph) -> Start:
    """A function that starts a chain on whitened `features` (U, d)."""
    if isinstance(prior, TLoHo):
        regions = patches(graph, STARTING_REGIONS, features / 3)
        return partial(CutSampler, wishart, features, prior.span(graph, regions), regions)
    # The priors build their tables from a design. Only its graph matters; the rest may guide proposals.
    rows = np.vstack([features[:, 0], np.full(graph.size, 3.0)]) * graph.areas / graph.areas.mean()
    design = Design(rows, np.ones((2, 1)), np.ones(1), np.zeros(1, bool), np.array([1.0, 0.0]), graph)
    start = (
        replace(prior, smoothness=(0.0,), outlines=("ragged",)) if isinstance(prior, Forest) else prior
    ).prepare(design)
    count = int(start(np.random.default_rng(0)).memory()["labels"].max())
    classes = None if isinstance(prior, Forest) else kmeans(features, min(STARTING_CLASSES, count))
    return partial(PriorSampler, wishart, features, start, classes)


class PriorSampler(MixtureSampler):
    """Hands a mixture to the partition move of a prior's own sampler, in place of its regression."""

    def __init__(
        self,
        wishart: Wishart,
        features: np.ndarray,
        start: Start,
        classes: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        self.mover = cast(PartitionSampler, start(rng))
        if classes is not None:
            self.mover.labels[:] = classes + self.mover.n_fixed
        self.tally = wishart.tally(features, self.mover.labels, len(features) + self.mover.n_fixed + 2)
        self.tally.now["n_fixed"] = self.mover.n_fixed

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.tally.now["n_columns"] = max(self.tally.labels.max() + 1, self.mover.n_fixed)
        refresh_mixture(self.tally)
        self.mover.move(cast(Regression, self.tally), rng, settling)

    def memory(self) -> dict[str, Any]:
        return self.mover.memory()

    def restore(self, saved: Arrays) -> None:
        self.mover.restore(saved)


class CutSampler(MixtureSampler):
    """The partition prior of T-LoHo."""

    def __init__(
        self,
        wishart: Wishart,
        features: np.ndarray,
        tree: Tree,
        regions: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.tree, self.tally = (
            own_tree(tree),
            wishart.tally(features, regions.astype(np.int32), len(regions) + 2),
        )

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        self.tally.now["n_columns"] = self.tally.labels.max() + 1
        refresh_mixture(self.tally)
        sweep_cuts(self.tree, self.tally, rng)

    def memory(self) -> dict[str, Any]:
        return {"labels": self.tally.labels} | tree_memory(self.tree)
