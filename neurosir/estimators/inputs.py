"""Checking what a user passes to an estimator."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from ..cohort import Cohort, Images, as_images
from ..cohort.alignment import check_alignment
from ..cohort.messages import some
from ..errors import InputError
from ..formats.tables import cell_text
from ..priors import Prior
from ..spaces import Graph, Network, Space

MAX_PEOPLE = 100_000
MAX_VALUES = 10**8
"""People × superpixels. A fit needs about 70 bytes for each."""
MAX_RANK = 6000
"""The smaller of people and superpixels; the work to set up a fit grows with its cube."""


def as_seed(random_state: Any) -> int:
    """One integer that determines the whole fit."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(np.random.default_rng(random_state).bytes(4))
    raise InputError(
        f"random_state must be None, a whole number from 0 up or a generator, but got {random_state!r}."
    )


def _covariates_of(X: Any, covariates: Any) -> Any:
    if not isinstance(X, Cohort) or X.covariates is None:
        check_alignment(covariates=covariates, images=X)
        return covariates
    if covariates is not None:
        raise InputError("The Cohort has covariates of its own; do not pass covariates= as well.")
    return X.covariates


def training_inputs(
    X: Any, space: Any, covariates: Any, site: str | None
) -> tuple[Images, Space, Any, str | None]:
    """The images, their space, the covariates and the site, from a Cohort or from the arguments."""
    if space is not None and not isinstance(space, Space):
        raise InputError(f"space must be a Surface, Volume, Grid, Joined or Network, but got {space!r}.")
    images = as_images(X, space)
    if not images.shape[1]:
        raise InputError(
            f"The images have 0 feature(s) (shape={images.shape}) while a minimum of 1 is required."
        )
    if images.space is None:
        warnings.warn(
            "No space was given, so the columns of X are taken to have no neighbours.", stacklevel=4
        )
        images = as_images(images, Network(Graph.from_edges(images.shape[1], [])))
    return (
        images,
        images.space,
        _covariates_of(X, covariates),
        site or (X.site if isinstance(X, Cohort) else None),
    )


def unpack(X: Any, space: Space, covariates: Any, owner: str) -> tuple[Images, Any]:
    """New people's images on a fitted space, and their covariates."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "fiub" and X.shape[1] != space.size:
        raise InputError(
            f"X has {X.shape[1]} features, but {owner} is expecting {space.size} features as input."
        )
    return as_images(X, space), _covariates_of(X, covariates)


def check_columns(given: list[str] | None, fitted: list[str] | None) -> None:
    """Refuse a DataFrame of images that has a column of the fit's in another place."""
    known = set(fitted or ())
    for place, (name, wanted) in enumerate(zip(given or (), fitted or (), strict=False)):
        if name != wanted and name in known:
            raise InputError(
                f"Column {place} of X is {name!r}, where the model was fitted with {wanted!r}. "
                "Put them in the order of the fit, as X[model.feature_names_in_] does."
            )


def outcome_of(X: Any, y: Any) -> Any:
    """`y`, or else a Cohort's own outcome."""
    return X.outcome if y is None and isinstance(X, Cohort) else y


def as_outcome(y: Any, images: Images, covariates: Any, X: Any = None) -> pd.Series:
    """The outcome, one value for each image and none missing, indexed by how messages name each person."""
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    outcome = y.squeeze("columns") if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y
    check_alignment(outcome=outcome, images=images if X is None else X, covariates=covariates)
    if isinstance(outcome, pd.Series | pd.Categorical):
        outcome = pd.Series(outcome)
    else:
        # As objects, since NumPy would turn the NaN in a list of labels into the label "nan".
        values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
            raise InputError(f"The outcome must be one column of values, but has the shape {values.shape}.")
        outcome = pd.Series(column_or_1d(values, warn=True)).infer_objects()
    if len(outcome) != len(images):
        raise InputError(f"There are {len(images)} images, but the outcome has {len(outcome)} values.")
    if len(outcome) < 3:
        raise InputError(f"A fit needs at least 3 people, but got {len(outcome)} sample(s).")
    outcome = outcome.set_axis(images.names)
    if (missing := outcome.astype(object).map(cell_text).isin(["", "inf", "-inf"])).any():
        raise InputError(f"The outcome is missing (NaN) or infinite for {some(outcome.index[missing])}.")
    return outcome


def unit_limit(prior: Prior, n_people: int) -> int:
    """The most superpixels that a fit of so many people can have."""
    return min(
        prior.unit_limit, MAX_VALUES // n_people, MAX_RANK if n_people > MAX_RANK else prior.unit_limit
    )


def check_size(prior: Prior, n_people: int, n_units: int) -> None:
    """Refuse a job that is past the limits, before any image is read."""
    if n_people > MAX_PEOPLE:
        raise InputError(f"The study has {n_people:,} people, and the limit is {MAX_PEOPLE:,}.")
    if n_units > (most := unit_limit(prior, n_people)):
        raise InputError(
            f"With {n_people:,} people the {prior.name} prior takes at most {most:,} superpixels, but this "
            f"fit would have {n_units:,}. Set n_superpixels (--superpixels) to {most:,} or fewer."
        )
