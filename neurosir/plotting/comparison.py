"""The maps of several priors in one figure."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neurosir.comparison import THRESHOLD, Comparison
from neurosir.errors import InputError
from neurosir.plotting.layers import Layer, Units, effect_layer, pip_layer
from neurosir.plotting.maps import plot_maps


@dataclass(frozen=True, eq=False)
class _Shared(Layer):
    """An effect whose colour scale, in each measure, spans `reach` (p,) instead of its own values."""

    reach: Any = None

    def restricted(self, shown: np.ndarray, measure: str | None) -> Layer:
        widest = Layer.restricted(replace(self, values=self.reach), shown, measure)
        return Layer.restricted(replace(self, limits=widest.limits), shown, measure)


def plot_comparison(
    comparison: Comparison,
    *,
    kind: str = "effect",
    units: Units = "",
    outcome: str | None = None,
    same_scale: bool = True,
    **options: Any,
) -> Figure:
    """Draw each prior's map in a row of its own, in the same views.

    Parameters
    ----------
    comparison : Comparison
    kind : "effect" or "pip"
    units, outcome
        As for `effect_layer`.
    same_scale : bool
        Whether the effects of a measure share one colour scale.
    **options
        Those of `plot_maps`.
    """
    if kind not in ("effect", "pip"):
        raise InputError(f"kind must be 'effect' or 'pip', not {kind!r}")
    reach = np.max([np.abs(model.effect_) for model in comparison.models.values()], axis=0)
    layers = []
    for name, model in comparison.models.items():
        used = model.posterior_.superpixels.labels >= 0
        effect, pip = np.where(used, model.effect_, np.nan), np.where(used, model.pip_, np.nan)
        shown: dict[str, Any] = {"title": name + ("" if model.converged_ else " (not converged)")}
        if kind == "pip":
            layers.append(pip_layer(pip, threshold=THRESHOLD, **shown))
            continue
        shown |= {"units": units, "outcome": outcome, "levels": list(getattr(model, "levels_", ())) or None}
        layer = effect_layer(effect, pip, threshold=THRESHOLD, **shown)
        layers.append(_Shared(**vars(layer), reach=reach) if same_scale else layer)
    return plot_maps(model.posterior_.space, layers, **options)
