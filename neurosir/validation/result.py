"""The result of a validation: its tables, their reading in plain words, and their files."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..cohort.messages import interval_decimals
from ..errors import InputError
from ..formats import atomic_directory, write_table
from ..formats.base import PathLike
from ..formats.tables import DEFUSING_MARK

VERSION = 1
SETTINGS = "validation.json"
TABLES = {
    "scores": ["model", "metric", "value", "low", "high"],
    "differences": ["model", "baseline", "metric", "difference", "low", "high", "verdict"],
    "predictions": ["who", "row", "repeat", "fold", "model", "observed"],
    "calibration": ["model", "predicted", "observed", "count"],
    "fits": ["model", "repeat", "fold", "converged", "rhat", "ess"],
}
"""The tables, with the columns that each always has."""
METRIC_NAMES = {
    "auc": "AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
    "r2": "R²",
    "rmse": "RMSE",
}
FEW_GROUPS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """Out-of-fold scores of a model and of the baselines, with 95% intervals.

    Attributes
    ----------
    scores : DataFrame
        model, metric, value, low, high.
    differences : DataFrame
        model, baseline, metric, difference (model − baseline), low, high, and the verdict: "gain" or "worse"
        if the whole interval says so, otherwise "no gain".
    predictions : DataFrame
        who, row (in the input, from 0), repeat, fold, model, observed, and predicted or each p[level].
    calibration : DataFrame
        model, level (the event is "this level or later"), and each bin's mean predicted, observed and count.
    fits : DataFrame
        model, repeat, fold, the numbers of train and test rows, and sweeps. map_converged, rhat and ess
        describe the map; noise is the share of the predictions' expected squared error that comes from the
        chains' randomness; converged says that the map converged or that noise is at most 0.01.
    levels : tuple or None
        In the model's order; None for scores and counts.
    grouped_by : str or None
    n_groups : int
        How many people or groups the intervals rest on.
    effective_groups : int or None
        How many groups of equal size would give intervals as many degrees of freedom.
    """

    scores: pd.DataFrame
    differences: pd.DataFrame
    predictions: pd.DataFrame
    calibration: pd.DataFrame
    fits: pd.DataFrame
    levels: tuple[Any, ...] | None
    outcome: str
    covariates: tuple[str, ...]
    grouped_by: str | None
    n_groups: int
    seed: int
    effective_groups: int | None = None

    @property
    def folds(self) -> int:
        """Folds in each repeat."""
        return int(self.fits["fold"].max())

    @property
    def repeats(self) -> int:
        """Repeats with different folds."""
        return int(self.fits["repeat"].max())

    @property
    def converged(self) -> bool:
        """Whether the predictions of every fold converged."""
        return bool(self.fits["converged"].all())

    @property
    def main_metric(self) -> str:
        """The metric whose verdict `summary` gives."""
        return "log_loss" if self.levels else "rmse"

    def held_out(self, repeat: int = 1) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """One repeat's outcomes (n,) and each model's predictions, in the order of the input.

        Predictions are (n,), or (n, levels) probabilities, as the figures of `neurosir.plotting` take them.
        """
        if repeat not in range(1, self.repeats + 1):
            raise InputError(f"repeat must be from 1 to {self.repeats}, but got {repeat!r}.")
        columns = [f"p[{level}]" for level in self.levels] if self.levels else "predicted"
        rows = self.predictions[self.predictions["repeat"] == repeat]
        models = {str(name): own.sort_values("row") for name, own in rows.groupby("model", sort=False)}
        observed = next(iter(models.values()))["observed"].to_numpy()
        return observed, {name: own[columns].to_numpy() for name, own in models.items()}

    def convergence_message(self) -> str:
        """How many of the folds' fits converged."""
        failed = self.fits[~self.fits["converged"]]
        if failed.empty:
            return f"The predictions of all {len(self.fits)} fits converged."
        whose = f" ({', '.join(failed['model'].unique())})" if self.fits["model"].nunique() > 1 else ""
        return (
            f"{len(failed)} of {len(self.fits)} fits{whose} stopped before they converged (R-hat up to "
            f"{failed['rhat'].max():.2f}, ESS down to {failed['ess'].min():.0f}). Their predictions are "
            "scored as they are; raise max_sweeps (--max-sweeps) to let them finish."
        )

    def summary(self) -> str:
        """The design, the scores and the verdicts, a sentence on each line."""
        lines = [self._design()]
        shown = ["auc", "log_loss"] if self.levels else ["r2", "rmse"]
        for name, own in self.scores[self.scores["metric"].isin(shown)].groupby("model", sort=False):
            found = (
                f"{METRIC_NAMES[row.metric]} {_span(row.value, row.low, row.high)}"
                for row in own.itertuples()
            )
            lines.append(f"{name}: {', '.join(found)}.")
        phrases = {"gain": "a gain over", "no gain": "no gain over", "worse": "worse results than"}
        for row in self.differences[self.differences["metric"] == self.main_metric].itertuples():
            lines.append(
                f"{row.model} shows {phrases[row.verdict]} {self._described(row.baseline)}: the difference "
                f"in {METRIC_NAMES[row.metric]} is {_span(row.difference, row.low, row.high)}."
            )
        lines.append('Intervals are 95%. "No gain" means that the interval of the difference includes 0.')
        if self.n_groups < FEW_GROUPS:
            lines.append(
                f"They rest on only {self.n_groups} independent groups, and are wide for that reason."
            )
        elif self.effective_groups and self.effective_groups < min(FEW_GROUPS, self.n_groups):
            lines.append(
                f"They are wide because the {self.n_groups} groups differ in size, and count as only about "
                f"{self.effective_groups} equal ones."
            )
        return "\n".join([*lines, self.convergence_message()])

    def write(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write each table as TSV, the settings as JSON and the summary as text, all or nothing."""
        settings = {
            field.name: getattr(self, field.name) for field in fields(self) if field.name not in TABLES
        }
        with atomic_directory(Path(folder).expanduser(), overwrite=overwrite) as scratch:
            for name in TABLES:
                write_table(getattr(self, name), scratch / f"{name}.tsv")
            (scratch / SETTINGS).write_text(json.dumps({"version": VERSION} | settings, indent=2), "utf-8")
            (scratch / "summary.txt").write_text(self.summary() + "\n", "utf-8")

    @classmethod
    def read(cls, folder: PathLike) -> Validation:
        """The validation that `write` put in this folder."""
        folder = Path(folder).expanduser()
        path = folder / SETTINGS
        try:
            settings = json.loads(path.read_text("utf-8"))
            if (version := settings.pop("version")) != VERSION:
                raise ValueError(f"its version is {version}, and this neurosir reads {VERSION}")
            settings = {name: tuple(x) if isinstance(x, list) else x for name, x in settings.items()}
            for name in TABLES:
                path = folder / f"{name}.tsv"
                settings[name] = _read_frame(path, settings["levels"])
            return cls(**settings)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} cannot be read as part of a validation: {error}") from error

    def __repr__(self) -> str:
        return self.summary()

    def _design(self) -> str:
        n_people, n_rows = self.predictions["who"].nunique(), self.predictions["row"].nunique()
        size = f"{n_people} people" + (f" ({n_rows} rows)" if n_rows > n_people else "")
        levels = f" ({', '.join(map(str, self.levels))})" if self.levels else ""
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        grouped = f", grouped by {self.grouped_by}" if self.grouped_by else ""
        method = f"{self.folds}-fold cross-validation{repeated}{grouped}"
        return f"Predicting {self.outcome}{levels} in {size}: {method}."

    def _described(self, baseline: str) -> str:
        names = {
            "covariates": "the covariates alone" if self.covariates else "a constant prediction",
            "covariates + mean": ("the covariates plus " if self.covariates else "") + "the image's mean",
            "ridge": "tuned ridge",
        }
        return names.get(baseline, baseline)


def _span(value: float, low: float, high: float) -> str:
    """A value and its limits."""
    if not np.isfinite([value, low, high]).all():
        return "not defined"
    decimals = interval_decimals(low, high)
    return f"{value:z.{decimals}f} ({low:z.{decimals}f} to {high:z.{decimals}f})"


def _read_frame(path: Path, levels: tuple[Any, ...] | None) -> pd.DataFrame:
    """A table with its names and labels as they were before `write_table` made them safe for spreadsheets."""
    texts = ["who", "model", "baseline"]
    labels = [] if not levels else ["observed"] if path.stem == "predictions" else ["level"]
    converters = dict.fromkeys(texts + labels, str)
    frame = pd.read_csv(path, sep="\t", converters=converters, keep_default_na=False, na_values=["n/a"])
    if frame.empty or not set(TABLES[path.stem]) <= set(frame.columns):
        raise ValueError(f"it needs rows, and the columns {', '.join(TABLES[path.stem])}")
    for column in frame.columns.intersection(converters):
        frame[column] = frame[column].str.replace(DEFUSING_MARK, "", regex=True)
        if column in labels:
            frame[column] = frame[column].map({str(level): level for level in levels or ()})
    return frame
