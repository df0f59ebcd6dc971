"""Figures straight from a fitted model or a validation."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.plotting.diagnostics import plot_traces
from neurosir.plotting.layers import (
    Layer,
    Units,
    association_layer,
    effect_layer,
    pip_layer,
    signed_layer,
)
from neurosir.plotting.maps import plot_maps
from neurosir.plotting.prediction import plot_calibration, plot_predictions, plot_roc
from neurosir.plotting.style import PAGE_WIDTH, floats, new_figure, styled
from neurosir.plotting.wording import Wording, level_names
from neurosir.sampling.study import unit_measures


def modelled(model: Any, values: ArrayLike) -> np.ndarray:
    """A (p,) map with NaN at the elements that the model left out."""
    array, used = floats(values, "A map").ravel(), model.posterior_.superpixels.labels >= 0
    if array.size != used.size:
        raise InputError(f"A map has {array.size} values, but the model's space has {used.size}")
    return np.where(used, array, np.nan)


def fit_layers(
    model: Any, words: Wording, threshold: float = 0.95, limit: float | None = None
) -> tuple[Layer, Layer]:
    """A model's effect layer and PIP layer."""
    effect, pip = modelled(model, model.effect_), modelled(model, model.pip_)
    return (
        effect_layer(
            effect, pip, units=words.effect_units, threshold=threshold, limit=limit, **words.direction
        ),
        pip_layer(pip, threshold=threshold),
    )


def _regions_layers(model: Any, words: Wording) -> list[Layer]:
    """What can be said where no single element is sure."""
    table = model.regions()
    if table.empty:
        return []
    sureness = pd.Series((table["sign"] * table["probability"]).to_numpy(), table["region"])
    signed = modelled(model, sureness.reindex(model.region_map(), fill_value=0))
    return [signed_layer(signed, title="Regions whose summed effect has a sure sign", **words.direction)]


def plot_fit(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    covariates: Any = None,
    association: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    outcome: str | None = None,
    units: Units | None = None,
    threshold: float = 0.95,
    **page: Any,
) -> Figure:
    """Draw the standard figure: the effect, the PIP and, given the study, the adjusted association.

    If no element reaches `threshold`, a row shows the regions whose summed effect has a sure sign.

    Parameters
    ----------
    model : SIRRegressor or SIRClassifier
    X, y, covariates : optional
        The study, as for ``fit``. A Cohort brings its own outcome and covariates.
    association : array of shape (p,), optional
        ``model.association_map(...)``, in place of the study.
    truth : array of shape (p,), optional
        The true effect of a simulated study, per unit of area. It is drawn first, on the estimate's scale.
    outcome : str, optional
        The outcome's name; by default that of `y`.
    units : str or mapping of measure to str, optional
        Of the images, such as "mm".
    threshold : float
    **page
        `views`, `axes`, `background`, `title`, `width` and `dpi`, as for `plot_maps`.
    """
    named = getattr(X, "outcome", None) if y is None else y
    words = Wording.of(model, outcome or getattr(named, "name", None), units)
    layers, limit = [], None
    if truth is not None:
        true = modelled(model, truth)
        limit = max(np.nanmax(np.abs(true)), np.abs(model.effect_).max()) or None
        title = "True effect (simulated)"
        layers.append(
            effect_layer(true, units=words.effect_units, limit=limit, title=title, **words.direction)
        )
    effect, pip = fit_layers(model, words, threshold, limit)
    layers += [effect, pip, *([] if pip.flagged.any() else _regions_layers(model, words))]
    if association is None and X is not None:
        association = model.association_map(X, y, covariates)
    if association is not None:
        title = "Adjusted association" if model.posterior_.encoder.terms else "Association"
        layers.append(association_layer(modelled(model, association), title=title, **words.direction))
    return plot_maps(model.posterior_.space, layers, **page)


def plot_chains(model: Any) -> Figure:
    """Draw the chains of the intercept, the image's summed effect, and the strongest and worst units."""
    posterior = model._signed
    effect, found = posterior.draws["effect"], posterior.convergence
    strongest, worst = np.abs(posterior.unit_effect).argmax(), np.nan_to_num(found.unit_rhat).argmax()
    measures = unit_measures(posterior.space, posterior.superpixels)
    areas = posterior.superpixels.graph.areas * (measures == measures[strongest])  # measures differ in units
    summed = posterior.space.measure_names[measures[strongest]] if measures.any() else "the image"
    return plot_traces(
        {
            "Linear predictor of the average person": posterior.draws["baseline"],
            f"Effect summed over {summed}": effect @ areas.astype(effect.dtype),
            f"Largest effect (R-hat {found.unit_rhat[strongest]:.2f})": effect[..., strongest],
            f"Effect with the highest R-hat ({found.unit_rhat[worst]:.2f})": effect[..., worst],
        }
    )


@styled
def plot_validation(validation: Any, repeat: int = 1) -> Figure:
    """Draw the held-out predictions of one repeat of a validation.

    Levels get ROC curves and calibration, and a score gets observed against predicted values. So that the
    curves stay legible, an ordinal outcome shows the model alone.
    """
    y, predicted = validation.held_out(repeat)
    model = dict([next(iter(predicted.items()))])
    figure = new_figure(PAGE_WIDTH, 108)
    left, right = figure.subplots(1, 2)
    if not validation.levels:
        baselines = {name: values for name, values in predicted.items() if name not in model}
        plot_predictions(y, model, outcome=validation.outcome, ax=left)
        plot_predictions(y, baselines, outcome=validation.outcome, ax=right)
        return figure
    levels = level_names(validation.levels, validation.outcome)
    codes = np.array([list(validation.levels).index(label) for label in y])
    plot_roc(codes, predicted if len(levels) == 2 else model, levels=levels, ax=left)
    plot_calibration(codes, model, levels=levels, ax=right)
    return figure
