"""Putting an outcome's classes in order."""

import warnings
from collections.abc import Sequence
from traceback import walk_stack
from typing import Any

import numpy as np
import pandas as pd

from ..cohort.cells import declared_order, level_key
from ..cohort.messages import some
from ..errors import InputError
from ..formats.tables import cell_text

MAX_LEVELS = 30
CONTROLS = frozenset(
    {"cn", "nc", "hc", "cu", "ctl", "ctrl", "control", "controls", "healthy", "normal", "-", "–"}
)
"""Of two labels in no given order, one of these comes first, so that positive effects point to patients."""


def _key(label: Any) -> Any:
    return level_key(cell_text(label))


def _called_by_scikit_learn() -> bool:
    """Whether the labels may have been replaced by numbers on their way here. A pipeline never does that."""
    modules = {str(frame.f_globals.get("__name__")) for frame, _ in walk_stack(None)}
    return any(name.startswith("sklearn.") for name in modules - {"sklearn.pipeline", "sklearn.base"})


def rank_classes(y: pd.Series, classes: np.ndarray, levels: Sequence[Any] | None) -> tuple[np.ndarray, bool]:
    """The place of each of the sorted classes in the order of the outcome.

    Also returns whether that order rests on a guess: scikit-learn's cross-validation replaces labels by
    their numbers in sorted order, and such numbers look the same as a user's own coding of the levels.
    """
    if len(classes) < 2:
        raise InputError(f"The outcome is {classes[0]} for everyone: there is only one class.")
    found = [_key(label) for label in classes]
    if len(twins := classes[pd.Index(found).duplicated(keep=False)]):
        spellings = some(map(repr, twins.tolist()))
        raise InputError(f"The outcome has several spellings of one label: {spellings}. Use one for each.")
    levels = declared_order(y) if levels is None else levels
    if levels is None:
        return _natural_order(classes), False
    keys = [_key(level) for level in levels] if np.ndim(levels) == 1 else []
    if len(set(keys)) != len(keys) or len(keys) < 2:
        raise InputError(
            f"levels must list two or more labels in order, such as ('CN', 'AD'), but got {levels!r}."
        )
    if len(found) == len(keys) and set(found) == set(keys):
        return np.array([keys.index(key) for key in found]), False
    if classes.dtype.kind in "iu" and classes.tolist() == list(range(len(keys))):
        ranks = np.argsort(np.asarray(levels))
        guessed = bool((ranks != classes).any())
        # A wrong guess at two levels predicts just as well. At more, it scrambles the outcome.
        if len(keys) == 2 or (y.name is None and not guessed):
            return ranks, guessed
        if y.name is None and _called_by_scikit_learn():
            warnings.warn(
                f"The outcome's {some(classes, 10)} are read as {some(sorted(levels), 10)}, which is how "
                "scikit-learn numbers labels. If the numbers are your own, leave levels out.",
                stacklevel=1,
            )
            return ranks, guessed
        raise InputError(
            f"levels is {some(levels, 10)}, but the outcome holds {some(classes, 10)}. Pass the labels "
            "themselves or, if these numbers are in their order, leave levels out."
        )
    raise InputError(
        f"levels is {some(levels, 10)}, but the outcome holds {some(classes, 10)}. "
        "Each level needs people, and rows with other labels must be left out."
    )


def _natural_order(classes: np.ndarray) -> np.ndarray:
    numeric = classes.dtype.kind in "fiub"
    if len(classes) > MAX_LEVELS or (classes.dtype.kind == "f" and (2 * classes % 1).any()):
        raise InputError(
            f"Unknown label type: the outcome has {len(classes)} values ({some(classes)}) and looks "
            "continuous. Use SIRRegressor (--family gaussian), or give levels= (--levels)."
        )
    if len(classes) > 2 and not numeric:
        raise InputError(
            f"The outcome has the levels {some(classes, 10)}, and their order cannot be guessed. Give it "
            "with levels=, such as levels=('CN', 'MCI', 'AD') (--levels CN,MCI,AD)."
        )
    if [_key(label) in CONTROLS for label in classes] == [False, True]:
        return np.array([1, 0])
    return np.arange(len(classes))
