"""Segment the MNI152 T1 template, with and without noise, and a simulated image of three classes.

Run `python benchmarks/segmentation.py [--figure FILE]`. The template ships with nilearn.
"""

import argparse
import time
import warnings

import nibabel as nib
import numpy as np
from nilearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import neurosir as ns
from neurosir.segmentation import (
    Overfitted,
    Wishart,
    probabilistic_adjusted_rand_index,
    probabilistic_rand_index,
)

GREY, WHITE = 1, 2
PRIORS = ["potts-dp", "potts-py", "potts-mfm", "epa", "forest", "tloho"]
METHODS = {
    "GaussianMixture(3)": None,
    "three, shared": {"prior": Overfitted(classes=3), "class_prior": Wishart(shared=True)},
    "default": {},
}


def template() -> tuple[ns.Volume, np.ndarray, np.ndarray]:
    """The 2 mm brain, its T1 values, and each voxel's likeliest tissue: 0 for fluid, then grey and white."""
    mask = datasets.load_mni152_brain_mask(resolution=2)
    space = ns.Volume(nib.Nifti1Image(np.asarray(mask.dataobj, np.uint8), mask.affine))
    loaders = (
        datasets.load_mni152_template,
        datasets.load_mni152_gm_template,
        datasets.load_mni152_wm_template,
    )
    t1, grey, white = (load(resolution=2).get_fdata()[space.mask] for load in loaders)
    return space, t1, np.argmax([1 - grey - white, grey, white], axis=0)


def dice(truth: np.ndarray, labels: np.ndarray) -> list[float]:
    return [
        2 * np.sum((truth == k) & (labels == k)) / (np.sum(truth == k) + np.sum(labels == k))
        for k in (GREY, WHITE)
    ]


def as_tissues(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Name each class after the tissue that most of its voxels have."""
    return np.array([np.bincount(truth[labels == k], minlength=3).argmax() for k in range(labels.max() + 1)])[
        labels
    ]


def segment_template(noises: list[float]) -> tuple[ns.Volume, dict[str, np.ndarray]]:
    """Print the scores at each noise level, a share of the mean of white matter; return the maps."""
    space, t1, truth = template()
    maps = {"tissue": truth}
    print(f"MNI152, {space.size:,} voxels")
    print("noise  method             classes  grey  white    PRI  converged  CPU s")
    for noise in noises:
        image = t1 + noise * t1[truth == WHITE].mean() * np.random.default_rng(0).standard_normal(len(t1))
        maps[f"T1, noise {noise:.0%}"] = image
        for method, options in METHODS.items():
            start = time.process_time()
            if options is None:
                plain = GaussianMixture(3, random_state=0).fit(image[:, None])
                labels, converged = plain.predict(image[:, None]), plain.converged_
            else:
                found = ns.segment(image, space, random_state=0, n_jobs=1, verbose=0, **options)
                labels, converged = found.labels, found.converged
            seconds, tissues = time.process_time() - start, as_tissues(truth, labels)
            grey, white = dice(truth, tissues)
            maps[f"{method}, noise {noise:.0%}"] = tissues
            print(
                f"{noise:5.0%}  {method:19}{labels.max() + 1:7}{grey:6.3f}{white:7.3f}"
                f"{probabilistic_rand_index(truth, labels):7.3f}{converged!s:>11}{seconds:7.1f}",
                flush=True,
            )
    return space, maps


def simulated(side: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Three classes with means 0, 1 and 2, of which the last is in two places."""
    rows, columns = np.indices((side, side)) / side
    disc = np.hypot(rows - 0.35, columns - 0.35) < 0.22
    rest = (columns > 0.65 + 0.1 * np.sin(9 * rows)) | (np.hypot(rows - 0.8, columns - 0.25) < 0.11)
    truth = np.where(disc, 1, 2 * rest).ravel()
    return truth, truth + noise * np.random.default_rng(seed).standard_normal(truth.size)


def segment_simulated(cases: list[tuple[str, int, float, int]]) -> None:
    print("Simulated, three classes")
    print("prior       side  noise  seed  classes   P(3)   PARI  plain  converged  CPU s")
    for prior, side, noise, seed in cases:
        (truth, image), options = (
            simulated(side, noise, seed),
            {"random_state": seed, "n_jobs": 1, "verbose": 0},
        )
        ns.segment(image[: 2 * side], ns.Grid((2, side)), prior=prior, max_sweeps=10, **options)  # compiles
        start = time.process_time()
        found = ns.segment(image, ns.Grid((side, side)), prior=prior, **options)
        seconds, plain = (
            time.process_time() - start,
            GaussianMixture(3, random_state=0).fit_predict(image[:, None]),
        )
        scores = [probabilistic_adjusted_rand_index(truth, labels) for labels in (found.labels, plain)]
        print(
            f"{prior:12}{side:4}{noise:7}{seed:6}{found.n_classes:9}{found.class_counts.get(3, 0):7.2f}"
            f"{scores[0]:7.3f}{scores[1]:7.3f}{found.converged!s:>11}{seconds:7.1f}",
            flush=True,
        )


def draw(space: ns.Volume, maps: dict[str, np.ndarray], path: str) -> None:
    """One axial slice of each map."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.4 * -(-len(maps) // 4)), layout="constrained")
    for place, (title, values) in enumerate([*list(maps.items())[1:], ("tissue", maps["tissue"])], 1):
        axes = figure.add_subplot(-(-len(maps) // 4), 4, place, title=title, xticks=[], yticks=[])
        axes.imshow(space.unmask(values.astype(float))[:, :, 42].T, origin="lower", cmap="gray")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", help="where to save a slice of each segmentation of the template")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the tables say so
    with threadpool_limits(1):
        overfitted = [("overfitted", 40, 0.7, seed) for seed in range(3)] + [("overfitted", 200, 0.7, 0)]
        segment_simulated(overfitted + [(prior, 30, 0.25, 0) for prior in PRIORS])
        space, maps = segment_template([0.0, 0.1])
    if arguments.figure:
        draw(space, maps, arguments.figure)


if __name__ == "__main__":
    main()
