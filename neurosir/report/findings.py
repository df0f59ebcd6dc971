"""The finding in plain words, and the warnings that come before it."""

from dataclasses import dataclass
from typing import Any

from ..comparison import map_agreement
from ..estimators.influence import RISK
from ..plotting.wording import Wording
from .subject import THRESHOLD, Subject
from .text import counted, joined, number, percent, probability, span, where

LISTED_REGIONS = 6
VERDICTS = {
    "gain": ("better than", "and"),
    "no gain": ("not clearly better than", "or"),
    "worse": ("worse than", "and"),
}


@dataclass(frozen=True)
class Finding:
    """A headline, a line for each of the main regions, and the paragraphs that follow."""

    lead: str
    regions: list[str]
    paragraphs: list[str]


def baseline_names(subject: Subject) -> dict[str, str]:
    """What each baseline of a validation is, in this study."""
    return {
        "covariates": "the covariates alone" if subject.covariates else "a constant",
        "covariates + mean": ("the covariates plus " if subject.covariates else "") + "the image’s mean",
        "ridge": "tuned ridge regression",
    }


def finding(subject: Subject) -> Finding:
    """What the fit shows, from the surest statement down."""
    paragraphs = [_elements(subject), _coarser(subject), _prediction(subject), _sensitivity(subject)]
    return Finding(_lead(subject), _regions(subject), [text for text in paragraphs if text])


def _lead(subject: Subject) -> str:
    outcome, count = subject.words.outcome, len(subject.regions)
    if count:
        found = f"{counted(count, 'region')} in which the image carries information on {outcome}"
    elif subject.signs.any() or any((table["pip"] >= THRESHOLD).any() for table in subject.summed.values()):
        found = f"some evidence that the image carries information on {outcome}, but no sure region"
    else:
        found = f"no part of the image, at any scale, that clearly carries information on {outcome}"
    curved = subject.model.posterior_.encoder.curved
    adjusted = [name + " (as a curve)" * (name in curved) for name in subject.covariates]
    text = f"After adjusting for {joined(adjusted)}, the" if adjusted else "The"
    return ("" if subject.model.converged_ else "Provisional. ") + f"{text} model finds {found}."


def _regions(subject: Subject) -> list[str]:
    table = subject.regions
    strongest = table.loc[table["mean"].abs().astype(float).nlargest(LISTED_REGIONS).index].sort_index()
    lines = []
    for row in strongest.itertuples():
        place = ", ".join(filter(None, [where(row.side, row.measure), f"{number(row.area)} {row.area_unit}"]))
        lines.append(
            f"Region {row.region} ({'; '.join(filter(None, [place, row.atlas]))}): "
            f"{_towards(subject.words, row.sign)}."
        )
    if len(table) > len(lines):
        lines.append(f"And {len(table) - len(lines)} more with smaller summed effects, listed under Regions.")
    return lines


def _towards(words: Wording, sign: float) -> str:
    """Of levels, the last is named whatever the sign, since it is usually the diagnosis."""
    if words.levels:
        return f"{'higher' if sign > 0 else 'lower'} values point to {words.levels[-1]}"
    return f"higher values point to {words.points_to(sign)}"


def _elements(subject: Subject) -> str:
    (one, many), signs, areas = subject.element, subject.signs, subject.space.areas
    if not signs.any():
        return (
            f"No single {one} reaches a posterior inclusion probability (PIP) of {THRESHOLD}; the highest is "
            f"{probability(subject.model.pip_.max())}. Neighbouring {many} stand in for each other, so an "
            f"area can have a sure effect while none of its {many} does."
        )
    share = areas[signs != 0].sum() / areas[subject.used].sum()
    counts = {sign: (signs == sign).sum() for sign in (1, -1)}
    sides = [f"at {count:,}, {_towards(subject.words, sign)}" for sign, count in counts.items() if count]
    return (
        f"A posterior inclusion probability (PIP) of {THRESHOLD} is reached at {(signs != 0).sum():,} of "
        f"{subject.used.sum():,} {many} ({percent(share)} of the image): {'; '.join(sides)}."
    )


def _coarser(subject: Subject) -> str:
    """The atlas labels and whole structures that are sure; needed where no element is."""
    if subject.signs.any():
        return ""
    tables = [table for scale, table in subject.summed.items() if scale != "patch"]
    sure = [row for table in tables for row in table[table["pip"] >= THRESHOLD].itertuples()]
    if sure:
        named = [
            f"{_name(row)} ({_towards(subject.words, row.mean)}; PIP {probability(row.pip)})"
            for row in sorted(sure, key=lambda row: -row.pip)[:LISTED_REGIONS]
        ]
        return f"Summed over larger areas, the effect reaches PIP {THRESHOLD} in {joined(named)}."
    if len(subject.regions):
        return ""
    best = max(table["pip"].max() for table in subject.summed.values() if len(table))
    return (
        f"Summed over patches{', atlas labels' * ('label' in subject.summed)} or the whole structure, the "
        f"highest PIP is {probability(best)}. That does not show that there is no effect: the study may be "
        "too small to find one. The intervals under Regions say how large a summed effect could still be."
    )


def _name(row: Any) -> str:
    place = " ".join(filter(None, [where(row.side, "").lower(), row.measure]))
    if row.label == "whole":
        return f"the whole {place} map" if place else "the whole image"
    return f"{place} {row.label}".strip()


def _prediction(subject: Subject) -> str:
    found = subject.validation
    if found is None:
        return (
            "How well the model predicts new people has not been measured here; neurosir validate does that."
        )
    metric, name = ("auc", "an AUC") if found.levels else ("r2", "an R²")
    if len(found.levels or ()) > 2:
        name += ", averaged over the cuts between levels,"
    score = found.scores[found.scores["metric"] == metric].iloc[0]
    rows = found.differences[found.differences["metric"] == found.main_metric]
    names = baseline_names(subject)
    verdicts = [
        f"{phrase} {joined([names.get(baseline, baseline) for baseline in own], word)}"
        for verdict, (phrase, word) in VERDICTS.items()
        if len(own := rows.loc[rows["verdict"] == verdict, "baseline"])
    ]
    return (
        f"In held-out people the model has {name} of {span(score['value'], score['low'], score['high'])}. "
        f"By {'log loss' if found.levels else 'RMSE'} it is {', and '.join(verdicts)}."
    )


def _sensitivity(subject: Subject) -> str:
    found = [
        f"{number(map_agreement(subject.model, other)[0], 2)} under {name}"
        + ("" if other.converged_ else " (not converged)")
        for name, other in subject.others.items()
    ]
    return f"The effect map’s correlation with that of other priors is {joined(found)}." if found else ""


def warnings(subject: Subject) -> list[tuple[str, str]]:
    """A heading and a text for each reason to distrust the results."""
    model, found, rows = subject.model, [], subject.model.posterior_.n_people
    if model.interrupted_:
        found.append(
            ("The fit was interrupted.", f"These are the results so far. {model.convergence_message()}")
        )
    elif not model.converged_:
        found.append(("These results are provisional.", model.convergence_message()))
    if subject.unfinished:
        found.append(("The run was cut short.", f"These results lack {joined(subject.unfinished)}."))
    if subject.validation is not None and not subject.validation.converged:
        found.append(
            ("Some fits of the validation did not converge.", subject.validation.convergence_message())
        )
    if late := [name for name, other in subject.others.items() if not other.converged_]:
        found.append(
            (
                "Some fits under other priors did not converge.",
                f"The map of {joined(late, 'and of')} is rough.",
            )
        )
    if (people := subject.facts.n_people or rows) < rows:
        text = (
            f"The fit treats the {rows:,} rows of {people:,} people as independent, so PIPs are overstated."
        )
        found.append(("Some people have several rows.", text))
    if far_out := subject.facts.far_out:
        counts = joined([counted(count, what) for what, count in far_out.items()])
        found.append(("Some people are far from the rest.", f"This concerns {counts}. {RISK}"))
    if bent := subject.facts.bent:
        text = "Parts of the image that bend the same way can be sure but false regions. Fit it again."
        found.append((f"The outcome is not linear in {joined(bent)}.", text))
    return found
