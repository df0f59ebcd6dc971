"""The report's figures, each drawn once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import plotting
from ..cohort.terms import Bend
from ..comparison import Comparison
from ..plotting.arrange import arrange, measures_of
from ..plotting.comparison import plot_comparison
from ..plotting.fitted import modelled
from ..plotting.wording import measure_units
from ..spaces import Space
from .subject import THRESHOLD, Style, Subject

MAIN = "maps"
MOST_ROWS = 24
"""Of a figure of covariates or atlas labels. The tables have them all."""


@dataclass(frozen=True)
class Picture:
    """A figure, and its PNG."""

    figure: Figure
    png: bytes

    def pdf(self) -> bytes:
        """The figure with editable text, and without a date, so that a rerun gives the same file."""
        buffer = BytesIO()
        self.figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
        return buffer.getvalue()


def check_style(space: Space, style: Style) -> None:
    """Refuse now what would stop the figures later."""
    measure_units(space, style.units)
    arrange(measures_of(space), [plotting.pip_layer(np.ones(space.size))], None, style.axes, style.background)


def draw_figures(subject: Subject) -> dict[str, Picture]:
    """Every figure that there is material for, by the name of its file."""
    pictures = {}
    for name, drawn in _figures(subject):
        buffer = BytesIO()
        drawn.figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 4})
        pictures[name] = Picture(drawn.figure, buffer.getvalue())
    return pictures


def _figures(subject: Subject) -> Iterator[tuple[str, Any]]:
    """Figures or axes, with their names."""
    model, facts, words, style = subject.model, subject.facts, subject.words, subject.style
    page: dict[str, Any] = {"axes": style.axes, "background": style.background}
    maps: dict[str, Any] = {"association": facts.association, "truth": facts.truth, "threshold": THRESHOLD}
    title = "" if model.converged_ else "Provisional: the chains have not converged"
    yield (
        MAIN,
        plotting.plot_fit(model, outcome=facts.outcome, units=style.units, title=title, **maps, **page),
    )
    if len(subject.regions):
        layer = plotting.partition_layer(modelled(model, subject.region_map), title="Regions")
        yield "regions", plotting.plot_maps(subject.space, replace(layer, zero="none"), **page)
    if len(table := _labels(subject)):
        label = f"Summed effect ({words.summed_units})"
        yield "subfields", plotting.plot_subfields(table, label=label, threshold=THRESHOLD, **words.direction)
    encoder = model.posterior_.encoder
    table = model.covariate_effects_.loc[[not isinstance(term, Bend) for term in encoder.terms]]
    table = table.replace({"name": {name: f"{name} (a curve’s mean slope)" for name in encoder.curved}})
    if len(table := table.head(MOST_ROWS)):
        yield (
            "covariates",
            plotting.plot_covariates(table, label=f"Effect ({words.scale})", **words.direction),
        )
    if subject.validation is not None:
        yield "validation", plotting.plot_validation(subject.validation)
    if subject.others:
        comparison = Comparison(subject.priors, pd.DataFrame(), pd.DataFrame(), None)
        yield "priors", plot_comparison(comparison, units=words.effect_units, outcome=words.outcome, **page)
    yield "chains", plotting.plot_chains(model)
    if facts.observed is not None and facts.replicates is not None:
        yield "check", plotting.plot_predictive_check(facts.observed, facts.replicates, **words.direction)


def _labels(subject: Subject) -> Any:
    """The rows of the atlas labels to draw: all, or those with the highest PIP."""
    if "label" not in subject.summed:
        return []
    table = subject.summed["label"].drop_duplicates(["part", "label"])
    best = table.groupby("label")["pip"].max().nlargest(MOST_ROWS // len(subject.space.parts) or 1)
    return table[table["label"].isin(best.index)]
