"""The default prior: a spanning forest's regions, or foci, zones or parcels, plus a diffuse part."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError
from ..kernels import forest as kernels
from ..kernels.jit import record, scratch
from ..kernels.regression import Regression
from ..kernels.working import Working
from ..spaces import Graph
from .base import Sampler, Start
from .design import Design
from .diffuse import Diffuse, DiffuseSampler, factorise_screened
from .foci import FociSampler, typical_radius
from .parcels import ParcelSampler
from .partition import LIGHT_TAILED, PartitionPrior, ScalePrior
from .speck import Speck, find_speck
from .zones import ZoneSampler, make_bumps

OUTLINES = ("ragged", "round", "curved", "atlas")
NO_FOREST = {"root_rate": 0.0, "live_share": 0.0, "n_trees": 0}
"""The forest's own entries in a draw, as they stand in those of the other members."""
INTERIOR_RATE = 0.1
SUBTREE_LIMIT = 30
UNITS_PER_SWEEP, USUAL_PEOPLE = 1200, 400
"""A small graph or study gets several passes in a sweep, since the other updates then cost the most."""
USUAL_SIZE, MOST_EXTENSION = 300_000, 10
"""With fewer people × units than this the cap on sweeps rises in proportion, up to that factor."""
GRID_STEP = np.log(1.35)


@dataclass(frozen=True, kw_only=True)
class Forest(PartitionPrior):
    """Regions are the trees of a random rooted spanning forest; each is null or has a t₃ coefficient.

    By default the posterior is averaged with those of more members, whose effects have other outlines.

    Parameters
    ----------
    regions : (low, high)
        The root rate is log-uniform over the values at which this many regions are expected, beyond
        the one that each connected piece of the space must have.
    smoothness : tuple of float
        The ladder of lengths for the diffuse part, as shares of the width of a sixteenth of the
        space. 0 makes it independent from unit to unit.
    outlines : one or more of "ragged", "round", "curved" and, last, "atlas"
        The members whose posteriors are averaged, each weighted by how well it predicts. They have the
        forest's regions; foci, which are ellipsoids; zones, which have smooth borders of any shape; and
        whole labels of the space's atlas. Without an atlas that member is left out.
    """

    name: ClassVar[str] = "forest"
    atlas_units: ClassVar[int] = 10_000
    scale_prior: ClassVar[ScalePrior] = LIGHT_TAILED
    regions: tuple[float, float] = (1.0, 25.0)
    smoothness: tuple[float, ...] = (0.0, 0.1, 0.25)
    outlines: tuple[str, ...] = OUTLINES

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_several(
            "regions",
            lambda pair: len(pair) == 2 and 0 < pair[0] <= pair[1],
            "(low, high) with 0 < low ≤ high",
        )
        self.check_several("smoothness", lambda shares: 0 <= min(shares) <= max(shares) <= 10, "from 0 to 10")
        outlines = tuple(np.ravel(np.array(self.outlines, object)))
        known = all(each in OUTLINES and outlines.count(each) == 1 for each in outlines)
        if not (outlines and known) or "atlas" in outlines[:-1]:
            self._refuse("outlines", "one or more of 'ragged', 'round', 'curved' and, last, 'atlas'")
        object.__setattr__(self, "outlines", outlines)

    def sweep_cap(self, design: Design) -> int:
        return round(self.max_sweeps * np.clip(USUAL_SIZE / design.units.size, 1, MOST_EXTENSION))

    def prepare(self, design: Design) -> Start:
        return self._starts(design, self.outlines[:1])[0]

    def members(self, design: Design) -> list[Start]:
        if type(self).prepare is not Forest.prepare:  # a subclass with a sampler of its own
            return super().members(design)
        return self._starts(design, self.outlines)

    def _starts(self, design: Design, outlines: tuple[str, ...]) -> list[Start]:
        if design.parcels is None and not (outlines := tuple(each for each in outlines if each != "atlas")):
            raise InputError("outlines='atlas' needs a space with an atlas. Give it atlas=.")
        blanks = NO_FOREST if "ragged" in self.outlines else {}
        recipes: dict[str, tuple[Callable[..., Sampler], Callable[[], Any]]] = {
            "ragged": (ForestSampler, cache(lambda: (plant(design.graph, self.regions), find_speck(design)))),
            "round": (partial(FociSampler, blanks=blanks), cache(partial(typical_radius, design))),
            "curved": (partial(ZoneSampler, blanks=blanks), cache(partial(make_bumps, design))),
            "atlas": (partial(ParcelSampler, blanks=blanks), lambda: design.parcels),
        }
        chosen = [recipes[outline] for outline in outlines]
        diffuse = Diffuse(design, self.smoothness, [tables for _, tables in chosen])
        return [partial(sampler, self, design, diffuse, tables()) for sampler, tables in chosen]


def log_determinant(graph: Graph, root_rate: float) -> float:
    """log det(Laplacian + q diag(area)): the log of the summed weights of all rooted forests."""
    return float(np.log(factorise_screened(graph, root_rate).U.diagonal()).sum())


def root_rate_grid(graph: Graph, regions: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Root rates at which the expected number of extra regions spans `regions`, and their log determinants.

    The expected number of regions is the slope of the log determinant in log q.
    """
    pieces = int(graph.pieces.max()) + 1
    if pieces == graph.size:
        return np.ones(1), np.zeros(1)
    high = min(regions[1], (graph.size - pieces) / 2)
    low = min(regions[0], high)
    anchor = graph.weights.mean() * np.sqrt(low * high) / graph.areas.sum()
    known: dict[int, float] = {}

    def extra(k: int) -> float:
        for index in (k - 1, k, k + 1):
            if index not in known:
                known[index] = log_determinant(graph, anchor * np.exp(index * GRID_STEP))
        return (known[k + 1] - known[k - 1]) / (2 * GRID_STEP) - pieces

    first = 0
    while extra(first) > low:
        first -= 1
    while extra(first) < low:
        first += 1
    last = first
    while extra(last + 1) <= high:
        last += 1
    indices = range(first, last + 1)
    return anchor * np.exp(np.array(indices) * GRID_STEP), np.array([known[k] for k in indices])


def plant(graph: Graph, regions: tuple[float, float]) -> kernels.Forest:
    """The forest kernels' tables for a graph; each chain adds its own scratch."""
    running = np.concatenate([[0], np.cumsum(graph.weights)])
    before, unset = running[graph.indptr], np.empty(0)
    root_rates, log_determinants = root_rate_grid(graph, regions)
    return kernels.Forest(
        indptr=graph.indptr.astype(np.uint32),
        neighbours=graph.indices.astype(np.uint32),
        weights=graph.weights,
        cumulative=running[1:] - np.repeat(before[:-1], np.diff(graph.indptr)),
        degrees=np.diff(before),
        areas=np.array(graph.areas),
        root_rates=root_rates,
        log_determinants=log_determinants,
        parents=unset,
        visits=unset,
        subtree=unset,
        targets=unset,
        scores=unset,
        now=None,
    )


class ForestSampler(DiffuseSampler):
    """Starts with all units null but any `speck`. While it settles, a high root rate lets regions form."""

    def __init__(
        self,
        prior: Forest,
        design: Design,
        diffuse: Diffuse,
        groundwork: tuple[kernels.Forest, Speck | None],
        rng: np.random.Generator,
    ) -> None:
        tables, speck = groundwork
        size, rates = design.graph.size, tables.root_rates
        regions = np.where(np.arange(size) == speck.unit, 0, -1) if speck else np.full(size, -1)
        super().__init__(prior, design, regions, diffuse)
        self.speck = speck
        if speck:
            self.regression.variances[self.n_fixed] = speck.variance
        now = record(kernels.FOREST, root_rate=1.5 * rates[-1], live_share=0.5)
        now.interior_rate, now.subtree_limit = INTERIOR_RATE, SUBTREE_LIMIT
        passes = UNITS_PER_SWEEP / size * max(1, USUAL_PEOPLE / len(design.fixed)) ** 0.5
        self.passes = int(np.clip(round(passes), 1, 8))
        options = int(np.diff(tables.indptr).max()) + 2
        self.forest = tables._replace(
            parents=np.zeros(size, np.int32),
            visits=np.zeros(size, np.int64),
            subtree=np.zeros(size + 1, np.int32),
            targets=scratch(options, np.int32),
            scores=scratch(max(options, len(rates))),
            now=now,
        )

    def sweep(self, working: Working, rng: np.random.Generator, heat: float, settling: bool) -> None:
        super().sweep(working, rng, 1.0 if settling and self.speck else heat, settling)  # or it would melt

    def move(self, regression: Regression, rng: np.random.Generator, settling: bool) -> None:
        kernels.sweep_forest(self.forest, regression, self.passes, not settling, rng)

    def draw(self) -> dict[str, Any]:
        now = self.forest.now
        return super().draw() | {name: now[name] for name in NO_FOREST}

    def memory(self) -> dict[str, Any]:
        return super().memory() | {"forest": self.forest.now}
