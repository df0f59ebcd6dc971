"""`segment`: from maps on a space to a `Segmentation`."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel
from threadpoolctl import threadpool_limits

from ..cohort.contrasts import read_contrasts
from ..errors import InputError
from ..estimators.base import check_count
from ..estimators.inputs import as_seed
from ..priors import Prior, as_prior
from ..priors.base import Arrays, Start
from ..sampling.convergence import Convergence
from ..sampling.run import Run
from ..sampling.single import group_elements, run_sampler, warn_unless_converged
from ..spaces import Graph, Space
from ..threads import one_core_job
from .classes import MOST_CONTRASTS, Wishart, moments, whiten
from .consensus import label_units, pool, stratified_samples
from .overfitted import Overfitted
from .partitions import filled, prepare_partitions
from .result import Segmentation, class_probabilities

SEGMENTING = ("overfitted", "potts-dp", "potts-py", "potts-mfm", "epa", "forest", "tloho")
AUTO_SUPERPIXELS = 1000
"""Under "auto", the partition priors group a larger image into this many superpixels."""
MAX_SWEEPS = 2000
COSTLY_SWEEPS = {"overfitted": 800, "epa": 800}
"""The cap for priors whose sweeps take longer."""
WHOLE_LIMIT = 2
"""An image of up to this many samples' worth of units is fitted whole."""

type Sample = Callable[..., Run]


def segment(
    features: Any,
    space: Space,
    *,
    prior: str | Prior | Overfitted = "overfitted",
    n_superpixels: int | str | None = "auto",
    class_prior: Wishart | None = None,
    sample_size: int = 6000,
    n_chains: int = 4,
    max_sweeps: int | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 1,
) -> Segmentation:
    """Divide an image into Gaussian classes, and learn how many there are.

    Parameters
    ----------
    features : one map, or d contrasts of the same image
        A (p,) or (d, p) array, arrays in the shape of the grid, images or paths. On two sides, a map may be
        a pattern with ``{hemi}``, a tuple or a dict. Elements that are NaN in any contrast are left out.
    space : Space
    prior : str, Overfitted or a partition prior from `neurosir.priors`
        Under "overfitted", "potts-dp", "potts-py", "potts-mfm" and "epa" a class can recur anywhere.
        Under "tloho" it is a connected parcel, and under "forest" all but one are.
    n_superpixels : "auto", int or None
        "auto" is full resolution for the overfitted mixture, and at most 1,000 for the others.
    class_prior : Wishart, optional
    sample_size : int
        Above twice this many units, the overfitted mixture is fitted to `n_chains` stratified samples
        of this size, and their consensus labels the image.
    n_chains, max_sweeps, n_jobs, random_state, verbose
        As for `SIRRegressor`.
    """
    prior, wishart = _as_segmenting_prior(prior), Wishart() if class_prior is None else class_prior
    if not isinstance(wishart, Wishart):
        raise InputError(f"class_prior must be a neurosir.segmentation.Wishart, but got {wishart!r}.")
    check_count("n_superpixels", n_superpixels, 2, "auto", None)
    check_count("sample_size", sample_size, 200)
    check_count("n_chains", n_chains, 1)
    check_count("max_sweeps", max_sweeps, 10, None)
    seed = np.random.SeedSequence(as_seed(random_state))
    maps, included = read_contrasts(features, space)
    if len(maps) > MOST_CONTRASTS:
        raise InputError(f"segment takes at most {MOST_CONTRASTS} contrasts, one a row, but got {len(maps)}.")
    auto = None if isinstance(prior, Overfitted) else AUTO_SUPERPIXELS
    layout = group_elements(
        space, maps, included, auto if isinstance(n_superpixels, str) else n_superpixels, prior
    )
    graph, values = layout.graph, (layout.reduce(maps) / layout.reduce(np.ones((1, space.size)))).T
    title = f"segmenting, {prior.name} prior" if verbose else None
    sample = partial(
        run_sampler,
        warmup=prior.warmup,
        max_sweeps=max_sweeps or COSTLY_SWEEPS.get(prior.name, MAX_SWEEPS),
        n_jobs=n_jobs,
        title=title,
    )
    with threadpool_limits(1):
        white = whiten(values)
        if not isinstance(prior, Overfitted):
            prior = filled(prior, graph)
            found = _fit(prepare_partitions(prior, wishart, white, graph), sample, seed, n_chains)
        elif graph.size <= WHOLE_LIMIT * sample_size:
            found = _fit(prior.prepare(wishart, white, graph), sample, seed, n_chains)
        else:
            found = _fit_samples(prior, wishart, white, graph, sample, seed, sample_size, n_chains, n_jobs)
    probabilities, draws, convergence = found
    warn_unless_converged(convergence)
    means, covariances = moments(values, probabilities)
    order = np.argsort(means[:, 0], kind="stable")
    return Segmentation(
        layout, prior, probabilities[order], means[order], covariances[order], draws, convergence
    )


def _as_segmenting_prior(prior: str | Prior | Overfitted) -> Prior | Overfitted:
    name = prior.name if isinstance(prior, Prior | Overfitted) else str(prior).lower()
    if name not in SEGMENTING:
        raise InputError(
            f"segment needs a prior on partitions, by name or as an object: one of {', '.join(SEGMENTING)}, "
            f"but got {prior!r}."
        )
    if isinstance(prior, Overfitted):
        return prior
    return Overfitted() if name == Overfitted.name else as_prior(prior)


def _fit(
    start: Start, sample: Sample, seed: np.random.SeedSequence, n_chains: int
) -> tuple[np.ndarray, Arrays, Convergence]:
    """The classes' probabilities (K, U), the draws that are kept, and the chains' convergence."""
    run = sample(start, np.zeros(1), seed, n_chains=n_chains)
    names = [name for name in ("labels", "n_classes", "root_rate", "swapped") if name in run.draws]
    draws: Arrays = {name: np.concatenate(run.draws[name]) for name in names}
    return class_probabilities(draws.pop("labels"), draws["n_classes"]), draws, run.convergence or run.check()


def _run_to_the_end(sample: Sample, *arguments: Any, **settings: Any) -> Run:
    """Ctrl-C stops a whole consensus, and not only the sample that it falls on."""
    if (run := sample(*arguments, **settings)).interrupted:
        raise KeyboardInterrupt
    return run


def _fit_samples(
    prior: Overfitted,
    wishart: Wishart,
    features: np.ndarray,
    graph: Graph,
    sample: Sample,
    seed: np.random.SeedSequence,
    size: int,
    count: int,
    n_jobs: int | None,
) -> tuple[np.ndarray, Arrays, Convergence]:
    """As `_fit`, by the consensus of one chain on each of `count` stratified samples."""
    rng = np.random.default_rng(seed)
    masks = stratified_samples(features, graph, size, count, rng)
    starts = [prior.prepare(wishart, features[mask], graph.subgraph(mask)) for mask in masks]
    whole = partial(_run_to_the_end, sample, n_jobs=1)
    # Bars cannot share the terminal, so only the first sample shows one.
    samplers = [partial(whole, **({"title": None} if k else {})) for k in range(count)]
    fits = Parallel(n_jobs, prefer="threads")(
        map(partial(one_core_job, _fit), starts, samplers, seed.spawn(count), [1] * count, strict=True)
    )
    memberships, kept, checks = zip(*fits, strict=True)
    draws = {name: np.concatenate([each[name] for each in kept]) for name in kept[0]}
    classes = pool([features[mask] for mask in masks], memberships, wishart)
    probabilities = label_units(features, graph, classes, prior.sparsity, np.median(draws["root_rate"]), rng)
    return probabilities, draws, Convergence(*map(np.concatenate, zip(*map(astuple, checks), strict=True)))
