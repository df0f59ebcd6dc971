"""From each fold's predictions to the tables of a validation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .folds import Fold
from .intervals import Resampled
from .metrics import at_cuts, score_levels, score_values
from .task import Task

BINS = 5
type Predictions = Mapping[str, np.ndarray]
"""For each model, (repeats, n) expected outcomes or (repeats, n, levels) probabilities."""


def gathered(folds: Sequence[Fold], pieces: Sequence[np.ndarray]) -> np.ndarray:
    """(repeats, n, …) from each fold's values for its test rows."""
    n_rows = sum(len(fold.test) for fold in folds if fold.repeat == 1)
    whole = np.empty((folds[-1].repeat, n_rows, *pieces[0].shape[1:]), pieces[0].dtype)
    for fold, piece in zip(folds, pieces, strict=True):
        whole[fold.repeat - 1, fold.test] = piece
    return whole


def resampled_scores(task: Task, predicted: Predictions, numbers: np.ndarray, seed: int) -> Resampled:
    """Every model's scores; `numbers` (repeats, n) is the fold that held out each row."""
    scorers = {
        name: score_levels(task.y, values, numbers) if task.levels else score_values(task.y, values)
        for name, values in predicted.items()
    }
    sizes = [len(set(task.people[task.y == code])) for code in range(len(task.levels or ()))]
    resample = partial(Resampled.of, scorers, rarest=min(sizes, default=len(task.y)), seed=seed)
    several = task.groups.max() < task.people.max()
    return replace(resample(task.groups), by_person=resample(task.people) if several else None)


def prediction_table(task: Task, predicted: Predictions, numbers: np.ndarray) -> pd.DataFrame:
    """A row for each model, repeat and row of the study."""
    who = {"who": task.cohort.images.names, "row": task.rows}
    observed = [task.levels[code] for code in task.y] if task.levels else task.y
    frames = []
    for name, repeats in predicted.items():
        for repeat, values in enumerate(repeats):
            where = {"repeat": repeat + 1, "fold": numbers[repeat], "model": name, "observed": observed}
            if task.levels:
                guesses = {f"p[{level}]": column for level, column in zip(task.levels, values.T, strict=True)}
            else:
                guesses = {"predicted": values}
            frames.append(pd.DataFrame(who | where | guesses))
    return pd.concat(frames, ignore_index=True)


def calibration_table(task: Task, predicted: Predictions) -> pd.DataFrame:
    """The mean prediction and outcome in bins of about equal size; `count` is rows for each repeat."""
    frames = []
    for name, values in predicted.items():
        cuts = at_cuts(task.y, values) if task.levels else [(task.y, values)]
        for cut, (observed, guesses) in enumerate(cuts, 1):
            pairs = pd.DataFrame({"predicted": guesses.ravel(), "observed": np.tile(observed, len(guesses))})
            edges = np.quantile(guesses, np.arange(1, BINS) / BINS)
            bins = pairs.astype(float).groupby(np.searchsorted(edges, guesses.ravel()))
            frame = bins.mean().assign(count=bins.size() / len(guesses))
            if task.levels:
                frame.insert(0, "level", task.levels[cut])
            frame.insert(0, "model", name)
            frames.append(frame)
    return pd.concat(frames, ignore_index=True)
