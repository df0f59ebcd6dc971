"""Sampling one prior on one design."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import parallel_config

from ..errors import InputError
from ..families import Family
from ..priors import Prior
from ..priors.design import Design
from .chain import Model
from .checkpoint import Checkpoint, fingerprint
from .progress import progress_bar
from .run import Run, run_chains

STRIDE_WORK = 2e8
"""Chains report back after about this many people × units × sweeps, a fraction of a second."""


@dataclass(frozen=True)
class Options:
    """How to run the chains; see the estimators for each."""

    seed: int
    n_chains: int = 4
    max_sweeps: int | None = None
    tempering: int = 1
    n_jobs: int | None = None
    verbose: int = 0
    checkpoint: Path | None = None
    keep_checkpoint: bool = False
    """Store the finished run too, for a caller that has more to do before it can save the result."""


def sample(prior: Prior, family: Family, design: Design, options: Options) -> Run:
    """Run chains until they converge or reach their cap."""
    if options.tempering > 1 and family.latent:
        raise InputError(
            f"Parallel tempering needs the gaussian family, and cannot combine with {family.name}."
        )
    max_sweeps = options.max_sweeps or prior.sweep_cap(design)
    warmup = min(prior.warmup, max_sweeps // 2)
    stride = int(np.clip(STRIDE_WORK / design.units.size / options.tempering, 25, 500))
    settings = (prior, family, options.seed, options.n_chains, options.tempering, max_sweeps)
    checkpoint = options.checkpoint and Checkpoint(
        options.checkpoint, fingerprint(design, *settings), options.seed
    )
    with progress_bar(f"{prior.name} prior", options.verbose > 0) as show:

        def report(run: Run) -> None:
            show(run)
            if checkpoint:
                checkpoint.update(run)

        with parallel_config("threading", n_jobs=options.n_jobs):  # for a prior's own set-up
            start, *others = prior.members(design)
        model = Model(start, family, design.outcome, warmup, options.tempering, tuple(others), max_sweeps)
        run = Run.begin(model, np.random.SeedSequence(options.seed), options.n_chains)
        run = checkpoint.resume(run) if checkpoint else run
        if run.sweeps:
            show(run)
        run = run_chains(model, run, stride=stride, n_jobs=options.n_jobs, report=report)
    if checkpoint:
        checkpoint.close(run, keep=options.keep_checkpoint)
    return run
