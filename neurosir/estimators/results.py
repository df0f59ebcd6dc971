"""What a fitted estimator offers."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..cohort import Images
from ..cohort.cells import level_key
from ..cohort.messages import some
from ..errors import InputError
from ..posterior import Posterior, association, datatree, effects, partitions, predictive, regions
from ..posterior.draws import checked_probability
from ..priors import Prior
from ..sampling.convergence import MAX_RHAT, MIN_ESS
from .inputs import as_outcome, as_seed, check_columns, outcome_of, unpack


class SIRResults(BaseEstimator):
    """Maps, summaries and predictions, all derived from `posterior_` on demand."""

    posterior_: Posterior
    prior_: Prior
    seed_: int
    interrupted_: bool

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "posterior_")

    @property
    def _fitted(self) -> Posterior:
        check_is_fitted(self)
        return self.posterior_

    @property
    def _signed(self) -> Posterior:
        """The posterior, for results that depend on the order of the levels."""
        return self._fitted

    def _new_people(self, X: Any, covariates: Any) -> tuple[Images, Any]:
        """Images on the fitted space, and their covariates."""
        images, covariates = unpack(X, self._fitted.space, covariates, type(self).__name__)
        check_columns(images.columns, self._fitted.columns)
        return images, covariates

    def _expected(self, X: Any, covariates: Any) -> np.ndarray:
        return self._fitted.expected(*self._new_people(X, covariates))

    @property
    def _levels(self) -> np.ndarray:
        """A classifier's labels in the order of their codes; empty for a regressor."""
        return getattr(self, "levels_", np.empty(0))

    def _known_people(self, X: Any, y: Any, covariates: Any) -> tuple[Images, Any, np.ndarray]:
        """Images, covariates, and the outcome as the family takes it. A Cohort brings its own outcome."""
        images, covariates = self._new_people(X, covariates)
        y = outcome_of(X, y)
        if y is None:
            raise InputError("The outcome y of these people is needed as well as their images.")
        return images, covariates, self._coded(as_outcome(y, images, covariates, X))

    def _level_codes(self, outcome: pd.Series) -> np.ndarray:
        """Each label's place among the fitted levels, in any spelling; −1 if it has none."""
        exact = {level: code for code, level in enumerate(self._levels)}
        loose = {level_key(level): code for level, code in exact.items()}
        return np.array([exact.get(label, loose.get(level_key(label), -1)) for label in outcome])

    def _coded(self, outcome: pd.Series) -> np.ndarray:
        """An outcome as the fitted family takes it. Its index names the people in messages."""
        if len(self._levels):
            values = self._level_codes(outcome)
            wrong, wanted = values < 0, f"one of {some(self._levels, 10)}"
        else:
            values = pd.to_numeric(outcome.astype(object), errors="coerce").to_numpy(float)
            wrong, wanted = ~np.isfinite(values), "a number"
        if wrong.any():
            found = some(f"{value!r} for {who}" for who, value in outcome[wrong].items())
            raise InputError(f"The outcome must be {wanted}, but is {found}.")
        self._fitted.family.check(values, list(outcome.index))
        return values

    def _generator(self, random_state: Any) -> np.random.Generator:
        """Random numbers for a summary. By default they follow from the seed of the fit."""
        return np.random.default_rng(self.seed_ if random_state is None else as_seed(random_state))

    @property
    def n_features_in_(self) -> int:
        return self._fitted.space.size

    @property
    def feature_names_in_(self) -> np.ndarray:
        """(p,) the names of the columns, if the images came as a DataFrame."""
        if self._fitted.columns is None:
            raise AttributeError("feature_names_in_ is set only by a fit to a DataFrame of images.")
        return np.array(self._fitted.columns, object)

    @property
    def effect_(self) -> np.ndarray:
        return self._signed.effect

    @property
    def coef_(self) -> np.ndarray:
        return self.effect_ * self._fitted.space.areas

    @property
    def intercept_(self) -> float:
        return self._signed.intercept

    @property
    def pip_(self) -> np.ndarray:
        return self._signed.pip

    @property
    def covariate_effects_(self) -> pd.DataFrame:
        return self._signed.covariate_table()

    @property
    def converged_(self) -> bool:
        return self._fitted.convergence.converged

    @property
    def partition_(self) -> np.ndarray:
        """(p,) regions that minimise the expected VI, from 1 by falling size; 0 is null or left out."""
        return self._signed.superpixels.project(self._fitted.unit_partition)

    @property
    def metadata_(self) -> dict[str, Any]:
        """What was given to `save`, on a loaded model; otherwise the `outcome`'s name, if it had one."""
        return self._fitted.record.get("metadata", {})

    @property
    def provenance_(self) -> dict[str, Any]:
        """The `versions` of the packages that made the fit, and its `prior` as they described it."""
        from .storage import provenance

        check_is_fitted(self)
        return provenance(self)

    def coef_interval(self, probability: float = 0.95, kind: str = "equal") -> np.ndarray:
        """(p, 2) credible limits of `coef_`: "equal"-tailed, or of highest density ("hdi")."""
        return self._signed.effect_interval(probability, kind) * self._fitted.space.areas[:, None]

    def inclusion_map(self, threshold: float = 0.95) -> np.ndarray:
        """(p,) 1 or −1 where an effect of that sign has at least this probability, and 0 elsewhere."""
        if not 0.5 < threshold <= 1:
            raise InputError(f"threshold must be above 0.5 and at most 1, but got {threshold!r}.")
        effect = self._signed.pooled["effect"]
        positive, negative = (np.mean(side, axis=0) >= threshold for side in (effect > 0, effect < 0))
        return self._fitted.superpixels.project(positive.astype(np.int32) - negative)

    def similarity_matrix(self) -> np.ndarray:
        """(U, U) probability that two superpixels share a region, or are both null; U is at most 5,000.

        `posterior_.superpixels.labels` gives each element's row.
        """
        return partitions.similarity_matrix(self._fitted.label_draws)

    def credible_ball(self, probability: float = 0.95) -> partitions.CredibleBall:
        """The smallest ball around `partition_` with this probability, and the (p,) draws that bound it."""
        found, probability = self._fitted, checked_probability(probability)
        ball = partitions.credible_ball(
            found.unit_partition, found.label_draws, found.unit_sizes, probability
        )
        farthest, coarsest, finest = found.superpixels.project([ball.farthest, ball.coarsest, ball.finest])
        return replace(ball, farthest=farthest, coarsest=coarsest, finest=finest)

    def regions(self, false_sign_rate: float = 0.05) -> pd.DataFrame:
        """The smallest regions whose summed effect has a sure sign, one a row; see docs/results.md.

        The posterior expects at most `false_sign_rate` of the rows to have a sum of 0 or of the other sign.
        """
        return regions.region_table(self._signed, self.region_map(false_sign_rate))

    def region_map(self, false_sign_rate: float = 0.05) -> np.ndarray:
        """(p,) each element's number in the `region` column of `regions`, and 0 outside them."""
        return regions.region_map(self._signed, false_sign_rate)

    def effects_by(
        self, by: str, probability: float = 0.95, n_patches: int = effects.PATCHES
    ) -> pd.DataFrame:
        """Σ area × effect over each "patch", atlas "label" or whole "structure", by side and measure."""
        return effects.effects_by(self._signed, by, probability, n_patches)

    def patch_map(self, n_patches: int = effects.PATCHES) -> np.ndarray:
        """(p,) the patches of `effects_by`, numbered from 1 in each part; 0 where there is no data."""
        return effects.patch_map(self._fitted, n_patches)

    def association_map(self, X: Any, y: Any = None, covariates: Any = None) -> np.ndarray:
        """(p,) t statistic of the outcome in each element's own regression on outcome and covariates."""
        images, covariates, outcome = self._known_people(X, y, covariates)
        return association.association_map(
            images, outcome, self._signed.encoder.transform(covariates, len(images))
        )

    def predict_interval(self, X: Any, covariates: Any = None, probability: float = 0.95) -> np.ndarray:
        """(n, 2) equal-tailed limits for each person's score or count, noise included."""
        blocks = self._fitted.blocks(*self._new_people(X, covariates))
        return predictive.predictive_interval(self._fitted, blocks, probability)

    def sample_predictions(
        self, X: Any, covariates: Any = None, n_draws: int | None = None, random_state: Any = None
    ) -> np.ndarray:
        """(n_draws, n) outcomes from the posterior predictive; by default one row for each posterior draw."""
        blocks = self._fitted.blocks(*self._new_people(X, covariates))
        drawn = predictive.sample_outcomes(self._fitted, blocks, n_draws, self._generator(random_state))
        return self._levels[drawn] if len(self._levels) else drawn

    def predictive_check(
        self, X: Any, y: Any = None, covariates: Any = None, random_state: Any = None
    ) -> pd.DataFrame:
        """Statistics of the outcome beside those of its replicates, with P(replicate > observed)."""
        return self._replicate(*self._known_people(X, y, covariates), random_state)[0]

    def _replicate(
        self,
        images: Images,
        covariates: Any,
        outcome: np.ndarray,
        random_state: Any = None,
        deviations: np.ndarray | None = None,
    ) -> tuple[pd.DataFrame, np.ndarray]:
        blocks, rng = self._fitted.blocks(images, covariates, deviations), self._generator(random_state)
        return predictive.predictive_check(self._fitted, blocks, outcome, self._levels.tolist(), rng)

    def to_datatree(
        self, X: Any = None, y: Any = None, covariates: Any = None, random_state: Any = None
    ) -> Any:
        """The draws as an `xarray.DataTree` for ArviZ.

        Given people, it also has `observed_data`, `log_likelihood` and `posterior_predictive`. Classes
        are coded there by their place in `levels_`.
        """
        posterior = self._signed
        groups = datatree.draw_groups(posterior)
        if X is None and (y is not None or covariates is not None):
            raise InputError("to_datatree needs the images X as well as the outcome and covariates.")
        if X is not None:
            images, covariates, outcome = self._known_people(X, y, covariates)
            blocks, people = posterior.blocks(images, covariates), images.ids or range(len(images))
            groups |= datatree.person_groups(
                posterior, blocks, outcome, people, self._generator(random_state)
            )
        return datatree.as_datatree(groups)

    def save(
        self, path: str | Path, overwrite: bool = False, metadata: Mapping[str, Any] | None = None
    ) -> Path:
        """Write the model to one netCDF file, which `neurosir.load` and ArviZ open.

        The file holds no image, ID or outcome of the training people.

        Parameters
        ----------
        path : path
        overwrite : bool
            Whether an existing file may be replaced.
        metadata : dict, optional
            Anything that JSON can hold. It comes back as `metadata_`, which is also the default.
        """
        from .storage import save

        return save(self, path, overwrite, metadata)

    def convergence_message(self) -> str:
        """Whether the chains converged, in a sentence or two."""
        found, sweeps = self._fitted.convergence, self._fitted.n_sweeps
        figures = (
            f"R-hat {found.rhat:.3f} (at most {MAX_RHAT} is wanted), ESS {found.ess:.0f} (at least {MIN_ESS})"
        )
        if found.converged:
            return f"The chains converged after {sweeps} sweeps: {figures}."
        cause = "were interrupted" if self.interrupted_ else "stopped at their cap"
        advice = "Let the fit finish" if self.interrupted_ else "Raise max_sweeps (--max-sweeps)"
        return (
            f"The chains had not converged when they {cause} after {sweeps} sweeps: {figures}. They disagree "
            f"about part of the map, so PIPs and intervals there are rough. {advice}."
        )
