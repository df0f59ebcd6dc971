"""The report's tables, as text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..cohort.terms import Bend, Term
from ..comparison import map_agreement
from ..validation.result import METRIC_NAMES
from .findings import baseline_names
from .subject import FALSE_SIGN_RATE, THRESHOLD, Subject
from .text import number, percent, probability, span, where

MOST_ROWS = 40


@dataclass(frozen=True)
class Table:
    """Cells of text. The first `words` columns are set left and the others right; `marked` rows are bold."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    words: int = 1
    marked: list[bool] = field(default_factory=list)


def _table(caption: str, columns: dict[str, Iterable[Any]], words: int = 1, marked: Any = ()) -> Table | None:
    """A table without its empty columns, or None if it has no rows."""
    cells = {name: list(map(str, column)) for name, column in columns.items()}
    kept = {name: column for name, column in cells.items() if any(column)}
    rows = [list(row) for row in zip(*kept.values(), strict=True)]
    words = sum(name in kept for name in list(cells)[:words])
    return Table(caption, list(kept), rows, words, list(marked)) if rows else None


def _spans(table: pd.DataFrame, value: str = "mean") -> list[str]:
    return list(map(span, table[value], table["low"], table["high"], strict=True))


def _places(table: pd.DataFrame) -> list[str]:
    return list(map(where, table["side"], table["measure"], strict=True))


def _shortened(table: pd.DataFrame, by: Any, what: str) -> tuple[pd.DataFrame, str]:
    """At most `MOST_ROWS` rows in their order, and a sentence if some are missing."""
    if len(table) <= MOST_ROWS:
        return table, ""
    kept = table.loc[by.nlargest(MOST_ROWS).index].sort_index()
    return kept, f" Of {len(table):,} rows, the {MOST_ROWS} with the {what} are shown."


def scales(subject: Subject) -> Table | None:
    """How much is sure at each scale."""
    names = {"patch": "Patches of equal area", "label": "Atlas labels", "structure": "Whole structures"}
    pips = {subject.element[1].capitalize(): subject.model.pip_[subject.used]}
    pips |= {names[scale]: table["pip"].to_numpy() for scale, table in subject.summed.items() if len(table)}
    columns: dict[str, Iterable[Any]] = {
        "Scale": pips,
        "Number": (f"{len(pip):,}" for pip in pips.values()),
        f"With PIP ≥ {THRESHOLD}": (f"{(pip >= THRESHOLD).sum():,}" for pip in pips.values()),
        "Highest PIP": (probability(pip.max()) for pip in pips.values()),
    }
    return _table("Evidence at each scale. An area’s PIP is that of the effect summed over it.", columns)


def regions(subject: Subject) -> Table | None:
    """The smallest regions with a sure sign."""
    table, more = _shortened(subject.regions, subject.regions["mean"].abs(), "largest summed effects")
    centres = table[["x", "y", "z"]].to_numpy(float)
    columns: dict[str, Iterable[Any]] = {
        "Region": table["region"],
        "Part": _places(table),
        "Atlas labels": table["atlas"],
        "Higher values point to": map(subject.words.points_to, table["sign"]),
        f"Size ({subject.space.area_unit})": map(number, table["area"]),
        "Share": map(percent, table["share"]),
        "Centre": (", ".join(f"{x:z.0f}" for x in centre if x == x).replace("-", "−") for centre in centres),
        "Summed effect (95% interval)": _spans(table),
        "P(sign)": map(probability, table["probability"]),
    }
    return _table(
        "The smallest regions whose summed effect has a sure sign; the posterior expects at most "
        f"{FALSE_SIGN_RATE:.0%} of them to have none or the other. A summed effect "
        f"({subject.words.summed_units}) is the change in the linear predictor if the image rises by one "
        "unit throughout the region. The share is of its side; centres are in the coordinates of the "
        f"input.{more}",
        columns,
        words=4,
    )


def summed(subject: Subject) -> Table | None:
    """Effects by atlas label and whole structure."""
    whole = subject.summed["structure"].assign(label="Whole")
    labels = subject.summed.get("label", whole[:0])
    labels, more = _shortened(labels, labels["pip"], "highest PIP")
    table = pd.concat([labels, whole]) if len(labels) else whole
    columns: dict[str, Iterable[Any]] = {
        "Part": _places(table),
        "Label": table["label"],
        f"Size ({subject.space.area_unit})": map(number, table["area"]),
        "Summed effect (95% interval)": _spans(table),
        "PIP": map(probability, table["pip"]),
    }
    caption = (
        f"Effects summed over {'each atlas label and ' * bool(len(labels))}the whole structure, in "
        f"{subject.words.summed_units}. Positive values point to {subject.words.points_to(1)}. "
        f"Bold: PIP ≥ {THRESHOLD}.{more}"
        + " An effect at a label’s border can give its neighbour a small sum of sure sign."
        * bool(len(labels))
    )
    return _table(caption, columns, 2, table["pip"] >= THRESHOLD)


def covariates(subject: Subject) -> Table | None:
    """Each covariate's effect, given the image."""
    table, encoder = subject.model.covariate_effects_, subject.model.posterior_.encoder

    def contrast(term: Term) -> str:
        if term.column == encoder.site:
            return f"against the average {encoder.site}"
        if term.level is not None:
            return f"against {encoder.references[term.column]}"
        if isinstance(term, Bend):
            return "per standard deviation of the bend"
        return "per unit" + ", on average" * (term.column in encoder.curved)

    columns: dict[str, Iterable[Any]] = {
        "Covariate": table["name"],
        "Contrast": map(contrast, encoder.terms),
        "Effect (95% interval)": _spans(table),
        "PIP": map(probability, table["pip"]),
    }
    words = subject.words
    caption = (
        f"Effects of the covariates ({words.scale}), given the image and each other. Positive values point "
        f"to {words.points_to(1)}."
        + " A curve is its straight line plus its bends, whose signs mean nothing."
        * bool(encoder.curved)
    )
    return _table(caption, columns, 2)


def scores(subject: Subject) -> Table | None:
    """Held-out scores, with a column for each model."""
    if subject.validation is None:
        return None
    table = subject.validation.scores
    metrics = [METRIC_NAMES.get(name, name) for name in table["metric"].unique()]
    columns: dict[str, Iterable[Any]] = {"Metric": [name[0].upper() + name[1:] for name in metrics]}
    columns |= {name: _spans(own, "value") for name, own in table.groupby("model", sort=False)}
    key = "; ".join(f"“{name}” is {meaning}" for name, meaning in baseline_names(subject).items())
    caption = f"Held-out scores, with 95% intervals. Of the baselines, {key}."
    if len(subject.validation.levels or ()) > 2:
        caption += (
            " AUC, Brier score, sensitivity, specificity and calibration are means over the cuts between "
            "levels, each of which asks “this level or a later one?”."
        )
    return _table(caption, columns)


def differences(subject: Subject) -> Table | None:
    """Paired differences from the baselines."""
    if subject.validation is None:
        return None
    table = subject.validation.differences
    table = table[table["metric"].isin(["auc", "log_loss", "brier", "rmse"])]
    columns: dict[str, Iterable[Any]] = {
        "Baseline": table["baseline"],
        "Metric": table["metric"].map(METRIC_NAMES),
        "Difference (95% interval)": _spans(table, "difference"),
        "Verdict": table["verdict"],
    }
    caption = (
        "The model minus each baseline, on the same people. “No gain” means that the interval includes 0."
    )
    return _table(caption, columns, 2, table["verdict"] != "no gain")


def characteristics(subject: Subject) -> Table | None:
    """Who was included."""
    rows = subject.facts.characteristics
    return Table("The people in the fit.", rows[0], rows[1:]) if rows else None


def left_out(subject: Subject) -> Table | None:
    """How many were left out, and why."""
    counts = subject.facts.left_out or {}
    return _table("People left out.", {"Reason": counts, "People": counts.values()})


def named(subject: Subject) -> Table | None:
    """The only table with IDs."""
    if subject.named is None:
        return None
    columns = {"ID": subject.named["who"], "Reason": subject.named["reason"]}
    return _table("Who was left out, and whose maps deserve a look.", columns, 2)


def check(subject: Subject) -> Table | None:
    """The posterior predictive check."""
    if not subject.facts.check:
        return None
    table = pd.DataFrame(subject.facts.check)
    columns: dict[str, Iterable[Any]] = {
        "Statistic": table["statistic"],
        "Observed": map(number, table["observed"]),
        "Replicates (95% interval)": _spans(table),
        "P(replicate > observed)": (f"{value:.2f}" for value in table["tail_probability"]),
    }
    caption = (
        "The outcome beside replicates simulated from the model. Bold: outside their central 95%, a misfit."
    )
    return _table(caption, columns, 1, (table["tail_probability"] - 0.5).abs() > 0.475)


def search(subject: Subject) -> Table | None:
    """The best candidates of the search for the prior's settings."""
    found = subject.model.search_
    if found is None:
        return None
    table = found.head(10).drop(columns=["criterion", "chosen"], errors="ignore")
    columns: dict[str, Iterable[Any]] = {
        name.replace("_", " "): (number(x) if isinstance(x, float) else x for x in table[name])
        for name in table
    }
    caption = (
        f"The best {len(table)} of the {len(found)} settings that were tried; the first was used. The score "
        "is the expected log predictive density (elpd), less any penalty for the share of the image that a "
        "setting claims and for its number of clusters."
    )
    return _table(caption, columns, 0, found["chosen"].head(10))


def priors(subject: Subject) -> Table | None:
    """How far each other prior's map agrees with the reported one."""
    if not subject.others:
        return None
    models, areas, unit = subject.priors, subject.space.areas, subject.space.area_unit
    found = [map_agreement(subject.model, model) for model in subject.others.values()]
    correlation, overlap, opposed = ([math.nan, *column] for column in zip(*found, strict=True))
    columns: dict[str, Iterable[Any]] = {
        "Prior": models,
        "Converged": ("yes" if model.converged_ else "no" for model in models.values()),
        f"PIP ≥ {THRESHOLD} ({unit})": (number(areas[m.pip_ >= THRESHOLD].sum()) for m in models.values()),
        "Correlation": (number(value, 2) for value in correlation),
        "Overlap": (number(value, 2) for value in overlap),
        f"Opposed ({unit})": map(number, opposed),
    }
    caption = (
        "Each prior’s map against the reported one: the correlation of the effects about zero, Dice’s "
        f"overlap of the areas that reach PIP {THRESHOLD} with one sign, and the area where both do with "
        "opposite signs."
    )
    return _table(caption, columns, 2)


TABLES = (
    priors,
    scales,
    regions,
    summed,
    covariates,
    scores,
    differences,
    characteristics,
    left_out,
    named,
    check,
    search,
)
