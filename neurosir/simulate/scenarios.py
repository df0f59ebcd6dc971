"""The four simulated scenarios of Teo (2023), section 5.2."""

import numpy as np

from neurosir.simulate.studies import Seed, Study, check_choice, check_people
from neurosir.spaces import Grid

# Square 1, triangle 2, rectangle 3, cross 4.
SHAPES = """
    0000000000
    0111000200
    0111002200
    0111022200
    0000000000
    0000000400
    0333000400
    0333044444
    0000000400
    0000000400
"""
PEOPLE = {1: 300, 2: 300, 3: 250, 4: 1250}


def scenario(number: int, *, n: int | None = None, n_test: int = 1000, random_state: Seed = None) -> Study:
    """Simulate one of the scenarios of Teo (2023), section 5.2.

    Scenarios 2 to 4 are look-alikes: the originals rest on a figure and on ADNI images that are not
    available here. The noise levels of all four are this package's choice.

    Parameters
    ----------
    number : 1, 2, 3 or 4
        1. 10 × 10, n = 300: 3.5 round a central square of zeros; noise sd 2.
        2. 10 × 10, n = 300: a square (1), triangle (−2), rectangle (2) and cross (−1); noise sd 0.8.
        3. 50 × 50, n = 250: one large negative region beside a null one; R² = 0.978.
        4. As 3, with n = 1,250 and a probit outcome; latent R² = 0.993.
    n : int, optional
        Another size for the training set.
    n_test : int
    random_state : int or Generator, optional
    """
    check_choice("The scenario", number, PEOPLE)
    n = PEOPLE[number] if n is None else n
    check_people("n", n, 1)
    check_people("n_test", n_test, 0)
    rng = np.random.default_rng(random_state)
    partition = _partition(number)
    space, partition = Grid(partition.shape), partition.ravel()
    root = _covariance_root(space, matern=number > 2)
    if number <= 2:
        mean, noise = rng.uniform(3, 4, space.size), 2.0 if number == 1 else 0.8
        coef = np.array([0, 3.5] if number == 1 else [0.0, 1, -2, 2, -1])[partition]
    else:
        mean, noise, r2 = np.zeros(space.size), 1.0, 0.978 if number == 3 else 0.993
        coef = -partition * np.sqrt(r2 / (1 - r2)) / np.linalg.norm(partition @ root)
    samples = []
    for count in (n, n_test):
        images = mean + rng.standard_normal((count, space.size)) @ root.T
        latent = images @ coef + noise * rng.standard_normal(count)
        samples.append((images, (latent >= 0).astype(int) if number == 4 else latent))
    kind = "binary" if number == 4 else "continuous"
    return Study(space, *samples[0], *samples[1], coef, partition, noise, kind)


def _partition(number: int) -> np.ndarray:
    if number == 1:
        return np.pad(np.zeros((5, 5), dtype=np.int32), (3, 2), constant_values=1)
    if number == 2:
        return np.array([list(row) for row in SHAPES.split()]).astype(np.int32)
    down, across = np.indices((50, 50)) / 49
    return (across < 0.38 + 0.1 * np.cos(5 * down + 0.6) + 0.08 * down).astype(np.int32)


def _covariance_root(space: Grid, *, matern: bool) -> np.ndarray:
    """Cholesky factor of a Matérn 5/2 covariance with range √p / 10, or of exp(−d² / 10)."""
    from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

    kernel = Matern(np.sqrt(space.size) / 10, nu=2.5) if matern else RBF(np.sqrt(5))
    return np.linalg.cholesky((kernel + WhiteKernel(1e-10))(space.graph.positions))
