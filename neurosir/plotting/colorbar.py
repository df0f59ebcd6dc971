"""Colour bars that give the units, the direction of an effect, the fading and the threshold."""

import re
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neurosir.plotting.layers import NULL, REGION_COLOURS, Layer, fade
from neurosir.plotting.style import INK, number_text

LETTER = 1.35  # mm: the mean width of a letter at 7 pt, with a little to spare
BREAKS = re.compile(r"(\s+|(?<=\w[_-])(?=\w))")


def wrapped(text: str, room: float) -> str:
    """Break text into lines no longer than `room` mm, at spaces or after a hyphen or an underscore."""
    wrapper = textwrap.TextWrapper(max(int(room / LETTER), 8))
    wrapper.wordsep_re = BREAKS
    return wrapper.fill(text)


def end_texts(layer: Layer) -> tuple[str, str]:
    """Return the words under and over a layer's bar."""
    low, high = (wrapped(end, 22) for end in layer.ends or ("", ""))
    return low, high


def bar_label(layer: Layer, length: float) -> str:
    """Return the label that runs along a bar with `length` mm of room."""
    if not layer.units:
        return wrapped(layer.label, length)
    whole = f"{layer.label} ({layer.units})"
    return (
        whole if wrapped(whole, length) == whole else f"{layer.label}\n" + wrapped(f"({layer.units})", length)
    )


def draw_colorbar(ax: Axes, layer: Layer, length: float) -> None:
    """Fill narrow, upright axes with the key to a layer whose limits are settled."""
    if layer.colormap is None:
        _draw_regions(ax, layer)
    else:
        _draw_scale(ax, layer)
    ax.spines[:].set_visible(True)
    ax.set_xticks([])
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    ax.set_ylabel(bar_label(layer, length), labelpad=3)
    for text, height, offset, align in zip(end_texts(layer), (0, 1), (-5, 5), ("top", "bottom"), strict=True):
        if text:
            ax.annotate(text, (0, height), (0, offset), "axes fraction", "offset points", va=align)


def _draw_scale(ax: Axes, layer: Layer) -> None:
    assert layer.colormap is not None and layer.limits is not None
    low, high = layer.limits
    colours = layer.colormap(np.linspace(0, 1, 255))[:, None, :3]
    if layer.fades:
        colours = fade(colours, np.linspace(0, 1.6, 24)[None])
    ax.imshow(colours, extent=(0, 1, low, high), origin="lower", aspect="auto", interpolation="none")
    ticks = list(layer.ticks or MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
    slack = 1e-9 * (high - low)
    ticks = [0 if abs(tick) < slack else tick for tick in ticks if low - slack <= tick <= high + slack]
    labels = [number_text(tick) for tick in ticks]
    if layer.pip is None or layer.fades:
        clipped = (layer.values < low - slack).any(), (layer.values > high + slack).any()
        for end, marker, shown in zip((0, 1), "v^", clipped, strict=True):
            if shown:
                colour = layer.colormap(float(end))
                ax.plot(0.5, end, marker=marker, ms=6, color=colour, clip_on=False, transform=ax.transAxes)
    else:
        ax.axhline(layer.threshold, color="black", lw=1)
    ax.set_yticks(ticks, labels)
    ax.set_ylim(low, high)


def _draw_regions(ax: Axes, layer: Layer) -> None:
    labels = np.unique(layer.values[layer.values > 0]).astype(int)
    shown = labels[: len(REGION_COLOURS)]
    colours = np.vstack([NULL, REGION_COLOURS[(shown - 1) % len(REGION_COLOURS)]])
    ax.imshow(colours[:, None], origin="lower", aspect="auto", interpolation="none")
    step = 1 if len(shown) < 7 else 2
    ax.set_yticks(range(0, len(colours), step), [layer.zero, *map(str, shown)][::step])
    if len(labels) > len(shown):
        note = f"{len(labels)} regions;\ncolours repeat"
        ax.annotate(note, (0, 1), (0, 3), "axes fraction", "offset points", color=INK)
