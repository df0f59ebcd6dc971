"""T-LoHo beside the default prior on a simulated study, and as a denoiser: `python benchmarks/tloho.py`."""

import time
import warnings

import numpy as np
from competitors import score, show
from segmentation import simulated
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

import neurosir as ns


def denoising(side: int, noise: float) -> dict[str, float]:
    truth, image = simulated(side, noise, seed=0)
    start = time.process_time()
    found = ns.denoise(image, ns.Grid((side, side)), random_state=0, n_jobs=1, verbose=0)
    seconds, (low, high) = time.process_time() - start, found.interval().T
    return {
        "error / noise variance": np.mean((found.mean - truth) ** 2) / noise**2,
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "regions": found.draws["n_regions"].mean(),
        "converged": found.converged,
        "CPU s": seconds,
    }


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)  # the tables say so
    priors, study = (
        ("forest", "tloho"),
        ns.simulate.study(ns.Grid((30, 30)), 400, n_test=1000, random_state=0),
    )
    with threadpool_limits(1):
        for prior in priors:  # compile before anything is timed
            score(study, prior=prior, max_sweeps=10)
        denoising(4, 0.5)
        show("30 x 30, 400 people", {prior: score(study, prior=prior) for prior in priors})
        show("denoising", {f"{side} x {side}": denoising(side, 0.5) for side in (30, 60)})


if __name__ == "__main__":
    main()
