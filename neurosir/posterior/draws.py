"""The posterior draws in the user's units, and the maps and predictions that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..cohort import CovariateEncoder, Images
from ..errors import InputError
from ..families import Family
from ..priors.base import Arrays
from ..sampling.convergence import Convergence
from ..sampling.noise import relative_variances
from ..sampling.run import Run
from ..sampling.sites import fixed_given_images, new_site_effects, new_site_slopes
from ..sampling.study import Reduction, Study
from ..spaces import Part, Space, Superpixels
from .extrapolation import Spread, point_out_covariates, point_out_images
from .partitions import minimum_vi

PEOPLE_AT_ONCE = 512


def inclusion(draws: np.ndarray) -> np.ndarray:
    """The PIP of each column of draws: the larger of P(> 0) and P(< 0), and never below 0.5."""
    return np.maximum(np.maximum((draws > 0).mean(axis=0), (draws < 0).mean(axis=0)), 0.5)


def checked_probability(probability: float) -> float:
    """The probability of an interval or ball, if it is one."""
    if not (isinstance(probability, Real) and 0 < probability < 1):
        raise InputError(f"The probability must be between 0 and 1, such as 0.95, but got {probability!r}.")
    return float(probability)


def interval(draws: np.ndarray, probability: float, kind: str = "equal") -> np.ndarray:
    """(k, 2) limits of each column of draws: "equal"-tailed, or the shortest ("hdi")."""
    probability = checked_probability(probability)
    if kind == "equal":
        return np.quantile(draws, [(1 - probability) / 2, (1 + probability) / 2], axis=0).T
    if kind != "hdi":
        raise InputError(f"The kind of an interval must be 'equal' or 'hdi', but got {kind!r}.")
    ordered, span = np.sort(draws, axis=0), int(probability * len(draws))
    first = np.argmin(ordered[span:] - ordered[: len(draws) - span], axis=0)
    return np.take_along_axis(ordered, np.array([first, first + span]), axis=0).T


def _pool(draws: Arrays) -> Arrays:
    return {name: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]) for name, x in draws.items()}


class Block(NamedTuple):
    """T draws of all that the outcomes of n people depend on, as a family takes them."""

    predictor: np.ndarray  # (T, n)
    parameters: Arrays

    def take(self, draws: np.ndarray) -> Block:
        """Only the draws with these indices."""
        return Block(self.predictor[draws], {name: x[draws] for name, x in self.parameters.items()})


@dataclass(frozen=True, eq=False)
class Posterior:
    """All that a fit leaves behind. It holds nothing about any one person.

    Attributes
    ----------
    unit_means : (U,)
        The training mean of Σ area × x over each superpixel.
    draws : dict of (chains, draws, …) arrays
        `effect` (U,), per unit of area and of the measure; `covariates` (q,), per unit of each;
        `baseline`, the linear predictor of the average person; `labels` (U,), regions with −1 for null;
        the family's parameters (`sigma`, `cutpoints`, `shape`); and the prior's, on its standardised scale.
    n_sweeps : int
        The length of each chain, warm-up included.
    record : dict
        The metadata and provenance of the file that it was loaded from, if any.
    columns : list of str or None
        The names of the elements, if the images came as a DataFrame.
    within_sites : bool
        Whether the map was learned only from differences within sites.
    site_slopes : (U,) or None
        An unseen site's effect is expected to be Σ slope × (sum − mean).
    uneven_share : float
        The share of a score's noise that was taken to grow with the image's distance from the mean.
    predictive_share : float
        That share in predictions.
    """

    space: Space
    superpixels: Superpixels
    unit_means: np.ndarray
    encoder: CovariateEncoder
    family: Family
    draws: Arrays
    convergence: Convergence
    n_sweeps: int
    n_people: int
    record: dict[str, Any] = field(default_factory=dict)
    spread: Spread = field(default_factory=Spread)
    within_sites: bool = False
    site_slopes: np.ndarray | None = None
    columns: list[str] | None = None
    uneven_share: float = 0.0
    predictive_share: float = 0.0

    @classmethod
    def from_run(
        cls, run: Run, study: Study, reduction: Reduction, encoder: CovariateEncoder, seed: int
    ) -> Posterior:
        location, scale = study.family.location_scale(study.y)
        draws, design, site_slopes = dict(run.draws), reduction.design, None
        effect = draws["coef"] * (scale / reduction.scales).astype(np.float32)
        spread, share = Spread.of(reduction, effect.mean(axis=(0, 1), dtype=float)), 0.0
        if noise := reduction.noise:
            share, ratio = noise.predictive(design, _pool(draws), spread.distances(reduction.deviations) ** 2)
            draws["sigma"] = draws["sigma"] * ratio
        if design.shrunken.any():
            rng, pooled = np.random.default_rng([seed, 2]), _pool(draws)
            fixed = fixed_given_images(design, reduction.slopes, study.family, pooled, rng)
            draws["fixed"] = fixed.reshape(draws["fixed"].shape)
            means = pooled["coef"].mean(axis=0), fixed.mean(axis=0)
            site_slopes = new_site_slopes(design, reduction.slopes, *means) * scale / reduction.scales
        fixed = draws.pop("fixed") @ reduction.axes.T * scale
        del draws["coef"]
        draws["effect"] = effect
        draws["baseline"], draws["covariates"] = fixed[..., 0] + location, fixed[..., 1:] / encoder.scales
        if "sigma" in draws:
            draws["sigma"] = draws["sigma"] * scale
        layout, found = reduction.superpixels, run.convergence or run.check()
        return cls(
            study.space,
            layout,
            reduction.means,
            encoder,
            study.family,
            draws,
            found,
            run.sweeps,
            len(study.y),
            spread=spread,
            within_sites=bool(design.shrunken.any() and reduction.slopes[design.shrunken].any(axis=1).all()),
            site_slopes=site_slopes,
            columns=study.images.columns,
            uneven_share=noise.share if noise else 0.0,
            predictive_share=share,
        )

    @cached_property
    def pooled(self) -> Arrays:
        """The draws with all chains on one first axis, of length T."""
        return _pool(self.draws)

    @property
    def fitted_parts(self) -> list[Part]:
        """The sides and measures that have units, which in a fold may not be all."""
        return [part for part in self.space.parts if self.superpixels.labels[part.slice].max() >= 0]

    @cached_property
    def unit_effect(self) -> np.ndarray:
        """(U,) posterior mean."""
        return self.pooled["effect"].mean(axis=0, dtype=float)

    @cached_property
    def effect(self) -> np.ndarray:
        """(p,) posterior mean per unit of area; 0 at elements that were left out."""
        return self.superpixels.project(self.unit_effect)

    @cached_property
    def pip(self) -> np.ndarray:
        """(p,); 0.5 at elements that were left out."""
        return self.superpixels.project(inclusion(self.pooled["effect"]), fill=0.5)

    def effect_interval(self, probability: float = 0.95, kind: str = "equal") -> np.ndarray:
        """(p, 2) credible limits of the effect."""
        return self.superpixels.project(interval(self.pooled["effect"], probability, kind).T.astype(float)).T

    @cached_property
    def unit_sizes(self) -> np.ndarray:
        """(U,) the number of elements in each superpixel."""
        return np.bincount(self.superpixels.labels + 1)[1:]

    @property
    def label_draws(self) -> np.ndarray:
        """(T, U) regions, with −1 for null. A prior that draws no regions has one for each sign."""
        if "labels" in self.pooled:
            return self.pooled["labels"]
        effect = self.pooled["effect"]
        return np.where(effect == 0, np.int8(-1), effect > 0)

    @cached_property
    def unit_partition(self) -> np.ndarray:
        """(U,) the regions that minimise the expected variation of information; 0 is null."""
        return minimum_vi(self.label_draws, self.unit_sizes)

    @property
    def intercept(self) -> float:
        """The linear predictor where the image and all numbers are 0, at the reference categories."""
        covariates = self.pooled["covariates"].mean(axis=0) @ self.encoder.centers
        return float(self.pooled["baseline"].mean() - self.unit_effect @ self.unit_means - covariates)

    def covariate_table(self, probability: float = 0.95) -> pd.DataFrame:
        """Each covariate's effect on the linear predictor, per unit or against its reference level."""
        draws, found = self.pooled["covariates"], self.convergence
        low, high = interval(draws, probability).T
        references = [self.encoder.references.get(term.column) for term in self.encoder.terms]
        columns = {"mean": draws.mean(axis=0), "sd": draws.std(axis=0), "low": low, "high": high}
        checks = {"pip": inclusion(draws), "rhat": found.covariate_rhat[1:], "ess": found.covariate_ess[1:]}
        return pd.DataFrame({"name": self.encoder.names, "reference": references} | columns | checks)

    def _deviations(self, images: Images) -> Iterator[np.ndarray]:
        """Each person's (U,) sums over the units, less the training means."""
        for batch in images.batches(self.superpixels.labels >= 0):
            yield from (sums - self.unit_means for sums in self.superpixels.reduce(batch))

    @cached_property
    def _new_site(self) -> np.ndarray:
        """(T,) a new site's effect, which is 0 on average."""
        effects = self.pooled["covariates"][:, self.encoder.shrunken]
        return new_site_effects(effects, self.pooled.get("sigma", np.ones(len(effects))))

    def _parameters(self, deviations: np.ndarray) -> Arrays:
        """The draws of the family's parameters for people with these (n, U) deviations."""
        parameters = {name: x for name, x in self.pooled.items() if name not in ("effect", "labels")}
        if self.predictive_share:
            variances = relative_variances(self.predictive_share, self.spread.distances(deviations) ** 2)
            parameters["sigma"] = np.outer(parameters["sigma"], np.sqrt(variances))
        return parameters

    def blocks(
        self, images: Images, covariates: object, deviations: np.ndarray | None = None, typical: bool = False
    ) -> Iterator[Block]:
        """The draws for one block of people after another.

        The images are not read if their `deviations` (n, U) are known from the fit. If `typical`, an unseen
        site's effect is its expected one in every draw.
        """
        coded = self.encoder.transform(covariates, len(images))
        point_out_covariates(self.encoder, coded, images.names)
        coded, oddities = coded * self.encoder.scales, []
        baseline, effect = self.pooled["baseline"][:, None], self.pooled["effect"].astype(float)
        start, people = 0, self._deviations(images) if deviations is None else iter(deviations)
        while len(units := np.array(list(islice(people, PEOPLE_AT_ONCE)))):
            rows = slice(start, start := start + len(units))
            if deviations is None:  # the fit has checked its own people
                oddities.append(self.spread.oddities(units, self.unit_means))
            predictor = baseline + effect @ units.T + self.pooled["covariates"] @ coded[rows].T
            if self.encoder.shrunken.any():
                unseen = self.encoder.at_unseen_site(coded[rows])
                expected = 0 if self.site_slopes is None else units[unseen] @ self.site_slopes
                predictor[:, unseen] += expected + (0 if typical else self._new_site[:, None])
            yield Block(predictor, self._parameters(units))
        if oddities:
            point_out_images(np.concatenate(oddities), images.names, self.family.log_link)

    def expected(self, images: Images, covariates: object) -> np.ndarray:
        """The posterior mean outcome (n,), or the probability of each level (n, levels)."""
        blocks = self.blocks(images, covariates, typical=self.family.log_link)
        return np.concatenate([self.family.mean(*block) for block in blocks])
