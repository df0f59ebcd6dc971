"""The report's style, from the options."""

from dataclasses import replace

from ..cohort.columns import listed
from ..errors import InputError
from ..report.figures import check_style
from ..report.subject import Style
from ..spaces import Space, Surface, Volume
from .options import Look


def styled_by(look: Look, space: Space, earlier: Style) -> Style:
    """`earlier` with the options that were given, once it is known that the space can be drawn so."""
    own = space.parts[0].space
    if look.axes and not isinstance(own, Surface):
        raise InputError("--axes is for meshes. A volume's directions come from its header.")
    if look.background and not isinstance(own, Volume):
        raise InputError("--background is for volumes (--mask).")
    background = look.background and str(look.background.absolute())
    given = {
        "title": look.title,
        "units": _units(look.units, space),
        "axes": look.axes,
        "background": background,
    }
    style = replace(earlier, **{name: value for name, value in given.items() if value})  # type: ignore[arg-type]
    check_style(space, style)
    return style


def _units(text: str | None, space: Space) -> str | dict[str, str] | None:
    units, measures = listed(text), space.measure_names or [""]
    if len(units) < 2:
        return units[0] if units else None
    if len(units) != len(measures):
        raise InputError(f"--units has {len(units)} units, but the images have {len(measures)} measure(s).")
    return dict(zip(measures, units, strict=True))
