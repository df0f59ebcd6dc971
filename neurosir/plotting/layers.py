"""Layers: one value per element of a space, with the rule that turns values into colours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgba_array
from numpy.typing import ArrayLike

from neurosir.errors import InputError
from neurosir.plotting.style import PALETTE, floats

type Units = str | Mapping[str, str]

NULL = np.array([0.95, 0.95, 0.95])
MISSING = np.array([0.66, 0.66, 0.66])
FAINTEST = 0.25
REGION_COLOURS = to_rgba_array(
    [*PALETTE[:6], "#f0e442", "#332288", "#882255", "#999933", "#44aa99", "#aa4499"]
)[:, :3]


def _ramp(*colours: str) -> Colormap:
    return LinearSegmentedColormap.from_list("neurosir", colours, N=255)


DIVERGING = _ramp("#0b3d7a", "#2f7fc1", "#94c4e2", "#f2f2f2", "#f6ad88", "#d6523c", "#850c22")
PROBABILITY = _ramp("#f2f2f2", "#f4efdc", "#f9e5a8", "#fbc35f", "#ee7a30", "#a3123a")
WIDTH = _ramp("#f2f2f2", "#b5dcd0", "#56b0b0", "#2a74a0", "#28377d")


@dataclass(frozen=True, eq=False)
class Layer:
    """A map and how to colour it. Make one with `effect_layer`, `pip_layer` and their kin.

    Attributes
    ----------
    values : ndarray of shape (p,)
        NaN is drawn grey.
    title, label : str
        The row's heading, and the name of the quantity on the colour bar.
    units : str or mapping of measure to str
    colormap : Colormap or None
        None when the values are region labels.
    limits : (float, float) or None
        The ends of the colour bar. None takes them from the values, measure by measure.
    centred : bool
        Whether limits taken from the values are symmetric about 0.
    ends : (str, str) or None
        What low and high values point to.
    pip : ndarray of shape (p,) or None
        Elements whose PIP reaches `threshold` are outlined.
    threshold : float
    fades : bool
        Whether colours fade as the PIP falls from `threshold` to 0.5.
    ticks : tuple of float or None
    zero : str
        What the key calls region 0.
    """

    values: np.ndarray
    title: str
    label: str
    units: Units = ""
    colormap: Colormap | None = field(default_factory=lambda: DIVERGING)
    limits: tuple[float, float] | None = None
    centred: bool = True
    ends: tuple[str, str] | None = None
    pip: np.ndarray | None = None
    threshold: float = 0.95
    fades: bool = False
    ticks: tuple[float, ...] | None = None
    zero: str = "null"

    @property
    def flagged(self) -> np.ndarray:
        """(p,) bool: the elements that reach the threshold."""
        if self.pip is None:
            return np.zeros(self.values.shape, bool)
        # The margin keeps a PIP of exactly the threshold that was stored in single precision.
        return (self.pip >= self.threshold - 1e-7) & np.isfinite(self.values)

    def restricted(self, shown: np.ndarray, measure: str | None) -> Layer:
        """Blank all but the `shown` (p,) elements, and settle the limits and units for them."""
        values = np.where(shown & np.isfinite(self.values), self.values, np.nan)
        units = self.units if isinstance(self.units, str) else self.units.get(measure or "", "")
        return replace(self, values=values, units=units, limits=self.limits or _span(values, self.centred))

    def colours(self) -> np.ndarray:
        """Return the (p, 3) RGB colour of each element."""
        values = np.nan_to_num(self.values)
        if self.colormap is None:
            rgb = REGION_COLOURS[(values.astype(int) - 1) % len(REGION_COLOURS)]
            rgb[values == 0] = NULL
        else:
            low, high = self.limits or _span(self.values, self.centred)
            rgb = self.colormap((values - low) / (high - low))[:, :3]
        if self.fades and self.pip is not None:
            rgb = fade(rgb, (np.nan_to_num(self.pip, nan=0.5) - 0.5) / (self.threshold - 0.5))
        rgb[~np.isfinite(self.values)] = MISSING
        return rgb


def fade(rgb: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Blend colours towards the null colour as `evidence` falls from 1 to 0, but never all the way."""
    strength = FAINTEST + (1 - FAINTEST) * np.clip(evidence, 0, 1) ** 2
    return NULL + strength[..., None] * (rgb - NULL)


def _span(values: np.ndarray, centred: bool) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    largest = float(np.abs(known).max(initial=0)) or 1.0
    if centred:
        return -largest, largest
    if known.size == 0 or known.min() == known.max():
        return (-largest, 0.0) if (known < 0).any() else (0.0, largest)
    return float(known.min()), float(known.max())


def _within(values: ArrayLike, name: str, low: float, high: float) -> np.ndarray:
    array = floats(values, name).ravel()
    outside = (array < low - 1e-6) | (array > high + 1e-6)
    if outside.any():
        raise InputError(f"{name} must lie between {low:g} and {high:g}, but holds {array[outside][0]:g}")
    return array


def _threshold(threshold: float) -> float:
    if not 0.5 < threshold <= 1:
        raise InputError(f"threshold must be above 0.5 and at most 1, not {threshold}")
    return threshold


def effect_ends(levels: Sequence[object] | None, outcome: str | None) -> tuple[str, str] | None:
    """Say what negative and positive values point to."""
    if levels is not None:
        if isinstance(levels, str) or len(levels) < 2:
            raise InputError(f"levels must list at least two levels in order, not {levels!r}")
        return f"towards {levels[0]}", f"towards {levels[-1]}"
    return None if outcome is None else (f"lower {outcome}", f"higher {outcome}")


def _limits(limits: float | tuple[float, float] | None) -> tuple[float, float] | None:
    if limits is None:
        return None
    low, high = limits if isinstance(limits, tuple | list) else (-limits, limits)
    if not -np.inf < low < high < np.inf:
        raise InputError(f"The colour bar must run from a lower to a higher number, not {low} to {high}")
    return float(low), float(high)


def effect_layer(
    effect: ArrayLike,
    pip: ArrayLike | None = None,
    *,
    units: Units = "",
    levels: Sequence[object] | None = None,
    outcome: str | None = None,
    threshold: float = 0.95,
    limit: float | None = None,
    title: str = "Effect",
) -> Layer:
    """An effect map, diverging about 0 and faded where the evidence is weak.

    Parameters
    ----------
    effect : array of shape (p,)
    pip : array of shape (p,), optional
        Colours are full, and outlined, from `threshold` up, and fade towards a PIP of 0.5.
    units : str or mapping of measure to str
        Such as ``"per mm per mm²"``.
    levels : sequence, optional
        The outcome's levels in order: a positive value points to the last.
    outcome : str, optional
        The name of a numeric outcome, used when there are no `levels`.
    threshold : float
    limit : float, optional
        The colour bar runs from ``-limit`` to ``limit``. By default nothing is clipped.
    title : str
    """
    values = floats(effect, "effect").ravel()
    evidence = None if pip is None else _within(pip, "pip", 0, 1)
    if evidence is not None and evidence.size != values.size:
        raise InputError(f"effect has {values.size} values, but pip has {evidence.size}")
    return Layer(
        values,
        title,
        "Effect",
        units,
        limits=_limits(limit),
        ends=effect_ends(levels, outcome),
        pip=evidence,
        threshold=_threshold(threshold),
        fades=evidence is not None,
    )


def pip_layer(
    pip: ArrayLike, *, threshold: float = 0.95, title: str = "Posterior inclusion probability"
) -> Layer:
    """A (p,) PIP map on the fixed scale from 0.5 to 1, with `threshold` marked and outlined."""
    values = _within(pip, "pip", 0, 1)
    marked = [threshold] if 0.545 < threshold < 0.955 else []
    ticks = [tick for tick in (0.6, 0.7, 0.8, 0.9) if not marked or abs(tick - threshold) > 0.045]
    return Layer(
        values,
        title,
        "PIP",
        colormap=PROBABILITY,
        limits=(0.5, 1.0),
        pip=values,
        threshold=_threshold(threshold),
        ticks=tuple(sorted([0.5, *ticks, *marked, 1.0])),
    )


def signed_layer(
    signed: ArrayLike,
    *,
    levels: Sequence[object] | None = None,
    outcome: str | None = None,
    title: str = "Signed inclusion",
) -> Layer:
    """A (p,) map of P(effect > 0) − P(effect < 0), from −1 to 1. See `effect_layer` for the rest."""
    values = _within(signed, "signed inclusion", -1, 1)
    return Layer(values, title, "P(> 0) − P(< 0)", limits=(-1.0, 1.0), ends=effect_ends(levels, outcome))


def uncertainty_layer(
    width: ArrayLike, *, units: Units = "", level: float = 0.95, title: str = "Uncertainty"
) -> Layer:
    """A (p,) map of the width of the credible interval that holds `level` of the posterior."""
    values = _within(width, "interval width", 0, np.inf)
    return Layer(values, title, f"{100 * level:g}% interval width", units, WIDTH, centred=False)


def partition_layer(labels: ArrayLike, *, title: str = "Partition") -> Layer:
    """A (p,) map of region labels. Label 0 is null; a negative label is an element left out."""
    values = floats(labels, "labels").ravel()
    if (values[np.isfinite(values)] % 1).any():
        raise InputError("A partition's labels must be whole numbers")
    return Layer(np.where(values < 0, np.nan, values), title, "Region", colormap=None)


def association_layer(
    t: ArrayLike,
    *,
    levels: Sequence[object] | None = None,
    outcome: str | None = None,
    limit: float | None = None,
    title: str = "Adjusted association",
) -> Layer:
    """A (p,) map of each element's own t statistic, adjusted for covariates.

    The scale reaches at least ±4, so that noise stays pale. See `effect_layer` for the arguments.
    """
    values = floats(t, "t").ravel()
    limits = _limits(max(4.0, _span(values, True)[1]) if limit is None else limit)
    return Layer(values, title, "t statistic", limits=limits, ends=effect_ends(levels, outcome))


def plain_layer(
    values: ArrayLike,
    *,
    title: str = "",
    label: str = "Value",
    units: Units = "",
    limits: tuple[float, float] | None = None,
    cmap: str | Colormap | None = None,
) -> Layer:
    """Any other (p,) map, such as a simulated truth or a mean thickness.

    Without `cmap`, a map that is positive throughout runs on viridis, and any other diverges about 0.
    """
    array = floats(values, title or "values").ravel()
    centred = cmap is None and bool((array <= 0).any())
    if isinstance(cmap, str) and cmap not in colormaps:
        raise InputError(f"cmap {cmap!r} is not one of matplotlib's colour maps")
    colormap = DIVERGING if centred else colormaps.get_cmap(cmap or "viridis")
    return Layer(array, title, label, units, colormap, _limits(limits), centred)
