"""A simulated diagnosis study on both hippocampi."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from neurosir.errors import InputError
from neurosir.simulate.anatomy import LENGTH, WIDTH, hippocampus
from neurosir.simulate.fields import field_basis
from neurosir.simulate.studies import Seed, check_people
from neurosir.spaces import Joined, Surface

if TYPE_CHECKING:
    import pandas as pd

# Per side: centre and radii on the flat map (mm), and the effect relative to the strongest.
PATCHES = {
    "L": [((30.0, 10.0), (5.5, 4.5), -1.0), ((11.0, 16.0), (6.5, 4.5), 1.0)],
    "R": [((20.0, 4.5), (7.5, 4.0), -1.0)],
}
# On the probit scale: per year, for men, and per allele.
COVARIATE_EFFECTS = {"age": 0.06, "sex[M]": -0.3, "apoe4": 0.9}
SIGNAL = 3.5
MEAN_AGE, AGE_SPREAD, APOE4_FREQUENCY = 73.0, 7.0, 0.25
# In mm: the sd of anatomy and of measurement, the change per year, and men's excess.
ANATOMY, MEASUREMENT, AGEING, MALE_EXCESS = 0.11, 0.04, -0.004, 0.03


@dataclass(frozen=True, eq=False, repr=False)
class DiagnosisCohort:
    """Simulated people, their hippocampal thickness, and the truth behind their diagnoses.

    Attributes
    ----------
    space : Joined
        The left and right `hippocampus`.
    table : DataFrame
        participant_id, diagnosis, age (years), sex (F or M) and apoe4 (0, 1 or 2 alleles).
    X : (n, p) float32 array
        Thickness in mm.
    coef : (p,) array
        The image adds ``X @ coef`` to the probit predictor. ``coef / space.areas`` is flat on each patch.
    partition : (p,) integers
        The three patches; 0 elsewhere.
    levels : tuple of str
    covariate_effects : dict
        True probit coefficients, given the image.
    """

    space: Joined
    table: pd.DataFrame
    X: np.ndarray
    coef: np.ndarray
    partition: np.ndarray
    levels: tuple[str, ...]
    covariate_effects: dict[str, float]

    def __repr__(self) -> str:
        return f"DiagnosisCohort({len(self.X)} simulated people, {'/'.join(self.levels)}, {self.space})"


def diagnosis_cohort(
    n: int = 300, random_state: Seed = 0, *, levels: Sequence[str] = ("CN", "AD"), signal: float = SIGNAL
) -> DiagnosisCohort:
    """Simulate thickness on both hippocampi, and a diagnosis that depends on three patches of it.

    Thickness falls with age and is a little greater in men. The diagnosis follows a probit model of age,
    sex, APOE ε4 and the image, in which a thin left CA1 head, a thin right subiculum and a thick patch of
    the left tail point to the later level. The signal is far stronger than in real studies.

    Parameters
    ----------
    n : int
    random_state : int, Generator or None
    levels : sequence of str
        About equally common diagnoses in order, such as ``("CN", "MCI", "AD")``.
    signal : float
        The standard deviation of the image's part of the probit predictor, beside noise of 1.
    """
    import pandas as pd

    check_people("n", n, 1)
    if isinstance(levels, str) or len(set(levels)) < max(len(levels), 2):
        raise InputError(f"levels must be two or more different names, got {levels!r}.")
    if not 0 <= signal < np.inf:
        raise InputError(f"signal must be a number from 0 up, got {signal!r}.")
    rng = np.random.default_rng(random_state)
    sides = {hemi: hippocampus(hemi) for hemi in "LR"}
    space = Joined(sides)
    age = rng.normal(MEAN_AGE, AGE_SPREAD, n).clip(55, 92).round(1)
    male, apoe4 = rng.random(n) < 0.5, rng.binomial(2, APOE4_FREQUENCY, n)
    covariates = np.column_stack([age - MEAN_AGE, male - 0.5, apoe4 - 2 * APOE4_FREQUENCY])

    basis = ANATOMY * field_basis(space, 0.06)
    deviations = rng.standard_normal((n, basis.shape[1])) @ basis.T + rng.normal(
        0, MEASUREMENT, (n, space.size)
    )
    deviations += (covariates @ [AGEING, MALE_EXCESS, 0])[:, None]
    typical = np.concatenate([_typical_thickness(side) for side in sides.values()])

    heights, partition = _true_map(sides)
    coef = heights * space.areas
    coef *= signal / np.hypot(np.linalg.norm(coef @ basis), MEASUREMENT * np.linalg.norm(coef))
    slopes = np.array(list(COVARIATE_EFFECTS.values()))
    latent = deviations @ coef + covariates @ slopes + rng.standard_normal(n)
    spreads = [AGE_SPREAD, 0.5, np.sqrt(2 * APOE4_FREQUENCY * (1 - APOE4_FREQUENCY))]
    total_slopes = slopes + coef.sum() * np.array([AGEING, MALE_EXCESS, 0])
    cuts = np.linalg.norm([signal, 1, *(total_slopes * spreads)]) * ndtri(
        np.arange(1, len(levels)) / len(levels)
    )

    table = pd.DataFrame(
        {
            "participant_id": [f"sub-{number:0{max(len(str(n)), 3)}d}" for number in range(1, n + 1)],
            "diagnosis": np.array(levels)[np.digitize(latent, cuts)],
            "age": age,
            "sex": np.where(male, "M", "F"),
            "apoe4": apoe4,
        }
    )
    thickness = (typical + deviations).astype(np.float32)
    return DiagnosisCohort(space, table, thickness, coef, partition, tuple(levels), dict(COVARIATE_EFFECTS))


def _typical_thickness(side: Surface) -> np.ndarray:
    """(V,) mm: thickest from the subiculum to CA1, thinnest in CA2, and a little thicker in the head."""
    along, across = (np.asarray(side.flat) / [LENGTH, WIDTH]).T
    return np.interp(across, [0, 0.3, 0.55, 0.7, 0.85, 1], [1.3, 1.5, 1.4, 1.0, 1.15, 1.35]) + 0.15 * along


def _true_map(sides: dict[str, Surface]) -> tuple[np.ndarray, np.ndarray]:
    """The relative effect at each vertex of both sides, and the number of its patch."""
    partitions, heights = [], [0.0]
    for hemi, side in sides.items():
        partitions.append(np.zeros(side.size, dtype=np.int32))
        for centre, radii, height in PATCHES[hemi]:
            partitions[-1][np.linalg.norm((np.asarray(side.flat) - centre) / radii, axis=1) < 1] = len(
                heights
            )
            heights.append(height)
    partition = np.concatenate(partitions)
    return np.array(heights)[partition], partition
