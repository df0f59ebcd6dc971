"""The draws under the names and dimensions that ArviZ sees, in memory and in a model file."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .draws import Block, Posterior

DIMENSIONS = {
    "effect": "superpixel",
    "labels": "superpixel",
    "covariates": "covariate",
    "cutpoints": "cutpoint",
}
BOOKKEEPING = ("labels", "member", "sweep")
"""Draws that are no parameters: their mean or R-hat would say nothing."""
MAX_POINTWISE = 10**8
"""Draws × people, for the pointwise log likelihood and replicates."""

type Variables = dict[str, tuple[tuple[str, ...], np.ndarray]]


def draw_groups(posterior: Posterior) -> dict[str, Variables]:
    """The groups `posterior` and `sample_stats`, each variable with its dimensions.

    Only scalars and the arrays of `DIMENSIONS` pass, so no per-person array of a sampler can get out.
    """
    n_chains, n_draws = posterior.draws["baseline"].shape
    coords = {
        "chain": np.arange(n_chains),
        "draw": np.arange(n_draws),
        "superpixel": np.arange(posterior.superpixels.size),
        "covariate": np.array(posterior.encoder.names, dtype=object),
        "cutpoint": 1 + np.arange(posterior.draws.get("cutpoints", np.empty(0)).shape[-1]),
    }
    groups: dict[str, Variables] = {"posterior": {}, "sample_stats": {}}
    for name, values in posterior.draws.items():
        if values.size and (values.ndim == 2 or name in DIMENSIONS):
            dims = ("chain", "draw", DIMENSIONS.get(name, ""))[: values.ndim]
            group = groups["sample_stats" if name in BOOKKEEPING else "posterior"]
            group |= {dim: ((dim,), coords[dim]) for dim in dims} | {name: (dims, values)}
    return groups


def person_groups(
    posterior: Posterior,
    blocks: Iterable[Block],
    y: np.ndarray,
    people: Sequence[Any],
    rng: np.random.Generator,
) -> dict[str, Variables]:
    """The groups `observed_data`, `log_likelihood` and `posterior_predictive` of the outcome `y` (n,)."""
    n_chains, n_draws = posterior.draws["baseline"].shape
    if n_chains * n_draws * len(y) > MAX_POINTWISE:
        raise InputError(
            f"With {n_chains * n_draws:,} draws, to_datatree takes at most "
            f"{MAX_POINTWISE // (n_chains * n_draws):,} people at a time, but got {len(y):,}."
        )
    log_likelihood, replicates = (np.empty((n_chains * n_draws, len(y)), kind) for kind in (float, y.dtype))
    start = 0
    for block in blocks:
        rows = slice(start, start := start + block.predictor.shape[1])
        log_likelihood[:, rows] = posterior.family.log_likelihood(y[rows], *block)
        replicates[:, rows] = posterior.family.sample(*block, rng)
    coords = {"chain": np.arange(n_chains), "draw": np.arange(n_draws), "person": np.asarray(people)}
    axes: Variables = {dim: ((dim,), values) for dim, values in coords.items()}
    return {
        "observed_data": {"person": axes["person"], "y": (("person",), y)},
        "log_likelihood": axes | {"y": (tuple(axes), log_likelihood.reshape(n_chains, n_draws, -1))},
        "posterior_predictive": axes | {"y": (tuple(axes), replicates.reshape(n_chains, n_draws, -1))},
    }


def as_datatree(groups: dict[str, Variables]) -> Any:
    """An `xarray.DataTree` with its own copy of the arrays."""
    import xarray as xr

    attrs = {"inference_library": "neurosir"}
    datasets = {name: xr.Dataset(variables, attrs=attrs) for name, variables in groups.items() if variables}
    return xr.DataTree.from_dict(datasets).copy(deep=True)
