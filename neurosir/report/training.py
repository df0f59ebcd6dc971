"""The people that a model was fitted to, after one more pass over their images."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..cohort import Cohort, Images
from ..errors import InputError
from ..estimators.curvature import add_bends
from ..estimators.influence import Influence
from ..estimators.inputs import outcome_of
from ..posterior.association import Association
from ..priors.design import coarse_patches

type Seen = tuple[np.ndarray, Association]
"""What the pass gives: each person's deviations (n, U) from the mean sums, and the association."""


@dataclass(frozen=True, eq=False)
class Training:
    """A model's study. `observed` (n,) is the outcome as the family takes it."""

    model: Any
    cohort: Cohort | None
    images: Images
    covariates: Any
    outcome_name: Any
    observed: np.ndarray
    deviations: np.ndarray
    association: Association

    @classmethod
    def read(
        cls, model: Any, X: Any, y: Any = None, covariates: Any = None, seen: Seen | None = None
    ) -> Training:
        """The study of `model`. Its images are read unless the fit has `seen` them for this purpose."""
        posterior, y = model._signed, outcome_of(X, y)
        images, covariates, observed = model._known_people(X, y, covariates)
        if len(images) != posterior.n_people:
            raise InputError(
                f"The model was fitted to {posterior.n_people} people, but the study has "
                f"{len(images)}. A report describes the people that the model was fitted to."
            )
        if seen is None:
            association = Association(images, observed, posterior.encoder.transform(covariates, len(images)))
            sums = []
            for batch in images.batches(posterior.superpixels.labels >= 0):
                association.add(batch)
                sums.append(posterior.superpixels.reduce(batch))
            seen = np.concatenate(sums) - posterior.unit_means, association
        cohort = X if isinstance(X, Cohort) else None
        return cls(model, cohort, images, covariates, getattr(y, "name", None), observed, *seen)

    @cached_property
    def far_out(self) -> pd.DataFrame:
        """As the fit found them; see `Influence.far_out`."""
        posterior, layout = self.model.posterior_, self.model.posterior_.superpixels
        sums, patches = self.deviations + posterior.unit_means, coarse_patches(layout.graph)
        family, names = posterior.family, self.images.names
        return Influence.of(sums, posterior.space, layout, patches, family, self.observed, names).far_out()

    @property
    def bent(self) -> list[str]:
        """The covariates that a fit would give a curve, but which a stored model has as straight lines."""
        encoder, family = self.model.posterior_.encoder, self.model.posterior_.family
        if encoder.curved:
            return []
        coded = encoder.transform(self.covariates, len(self.images))
        return add_bends(encoder, coded, family, self.observed, self.images.ids).curved

    @property
    def outliers(self) -> pd.DataFrame:
        """`who` and `why` of those whom the cohort's screen found unusual, and then of the far-out."""
        screened = None if self.cohort is None else self.cohort.outliers
        return pd.concat([screened, self.far_out[["who", "why"]]], ignore_index=True)
