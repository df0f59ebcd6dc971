"""The estimator that suits the outcome and the options."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..cohort.columns import all_listed
from ..errors import InputError
from ..estimators import SIRClassifier, SIRRegressor, classifier, regressor
from ..estimators.inputs import check_size
from ..estimators.levels import rank_classes
from ..formats.tables import cell_text
from ..priors import as_prior
from .options import Model

FEW_VALUES = 7


def check_model(options: Model) -> None:
    """Refuse a name or count that is wrong whatever the data."""
    families = [*regressor.FAMILIES, *classifier.FAMILIES]
    if options.family is not None and options.family.lower() not in families:
        raise InputError(f"--family must be one of {', '.join(families)}, not {options.family!r}.")
    if options.sensitivity is not None and not other_priors(options):
        raise InputError(f"--sensitivity must name priors other than {options.prior}.")
    for name in [options.prior, *other_priors(options)]:
        as_prior(name)
    _superpixels(options.superpixels)


def other_priors(options: Model) -> list[str]:
    """The priors of --sensitivity, without the one that is fitted anyway."""
    names = dict.fromkeys(name.lower() for name in all_listed(options.sensitivity))
    return [name for name in names if name != options.prior.lower()]


def _superpixels(text: str) -> int | str | None:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if text.lower() not in ("auto", "none"):
        raise InputError(f"--superpixels must be auto, none or a count, not {text!r}.")
    return "auto" if text.lower() == "auto" else None


def choose(cohort: Cohort, options: Model, **settings: Any) -> tuple[Any, pd.Series, str]:
    """The estimator, the outcome to fit it to, and a sentence that says what was chosen."""
    y, family = cohort.outcome, options.family and options.family.lower()
    assert y is not None
    numeric = cohort.levels is None and pd.api.types.is_numeric_dtype(y)
    settings |= {
        "prior": options.prior.lower(),
        "n_superpixels": _superpixels(options.superpixels),
        "n_chains": options.chains,
        "max_sweeps": options.max_sweeps,
        "tempering": options.tempering,
        "random_state": options.seed,
    }
    if not isinstance(count := settings["n_superpixels"], str):
        usable = int(cohort.images.included.sum())
        for name in other_priors(options):
            check_size(as_prior(name), len(cohort), min(count or usable, usable))
    if y.nunique() < 2:
        raise InputError(f"{y.name} is {cell_text(y.iloc[0])} for everyone.")
    if family in regressor.FAMILIES or (family is None and numeric and y.nunique() > 2):
        if not numeric:
            raise InputError(
                f"--family {family} needs numbers and no --levels, but {y.name} has levels. "
                f"For those, use {' or '.join(classifier.FAMILIES)}."
            )
        return SIRRegressor(cohort.space, family=family or "gaussian", **settings), y, _as_numbers(y, family)
    labels = _labels(cohort.levels or _order(y))
    levels, y = list(labels.values()), y.map(labels)
    estimator = SIRClassifier(cohort.space, levels=levels, family=family or "probit", **settings)
    return (
        estimator,
        y,
        _as_levels(y, levels, estimator.family, guessed=cohort.levels is None and not numeric),
    )


def _order(y: pd.Series) -> list[Any]:
    """The levels of an outcome that was given none. The estimators' own rule refuses what is unclear."""
    values = y.drop_duplicates().sort_values().to_numpy()
    if len(values) == 2 and values.dtype.kind == "f":  # such as 1.5 and 3, which the rule calls continuous
        return list(values)
    return list(values[np.argsort(rank_classes(y, values, None)[0])])


def _labels(levels: Sequence[Any]) -> dict[Any, Any]:
    """Each level's label in the model: whole numbers if all are, as pandas would read them, or else text."""
    texts = {level: cell_text(level) for level in levels}
    whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", text) for text in texts.values())
    return {level: int(text) for level, text in texts.items()} if whole else texts


def _as_numbers(y: pd.Series, family: str | None) -> str:
    said = f"{y.name} is modelled as a number ({family or 'gaussian'}); a positive effect raises it."
    if family is None and y.nunique() <= FEW_VALUES:
        values = ",".join(cell_text(value) for value in sorted(set(y)))
        said += f" If its {y.nunique()} values are ordered categories, give --levels {values}."
    return said


def _as_levels(y: pd.Series, levels: list[Any], family: str, *, guessed: bool) -> str:
    counts = y.value_counts()
    order = " < ".join(f"{level} ({counts.loc[level]})" for level in levels)
    kind = "binary" if len(levels) == 2 else "ordinal"
    said = f"{y.name} is modelled as {kind} ({family}): {order}; a positive effect points to {levels[-1]}."
    return said + (
        f" To turn that round, give --levels {','.join(map(str, levels[::-1]))}." if guessed else ""
    )
