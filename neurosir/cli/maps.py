"""A fit's maps, in the kind of file that the images came in."""

from pathlib import Path

import numpy as np

from .. import formats
from ..report.subject import Subject
from ..spaces import Grid, Part, Surface, Volume


def fit_maps(subject: Subject) -> dict[str, np.ndarray]:
    """The (p,) maps by the names of their files. Effects are per unit of area or volume."""
    model = subject.model
    assert subject.facts.association is not None
    low, high = model.posterior_.effect_interval(0.95).T
    maps = {
        "coef": model.effect_,
        "pip": _rounded_up(model.pip_),
        "coef-low": low,
        "coef-high": high,
        "association": np.nan_to_num(subject.facts.association),
        "regions": subject.region_map,
    }
    return maps if subject.used.all() else {**maps, "included": subject.used}


def _rounded_up(pip: np.ndarray) -> np.ndarray:
    """In single precision, as files hold it. The nearest to 0.95 would fall short of that threshold."""
    single = pip.astype(np.float32)
    return np.where(single < pip, np.nextafter(single, np.float32(1)), single)


def write_maps(
    folder: Path,
    parts: tuple[Part, ...],
    maps: dict[str, np.ndarray],
    kind: str,
    structures: dict[str | None, str | None],
) -> None:
    """Write each map once for each side and measure."""
    for part in parts:
        for name, values in maps.items():
            stem = folder / "_".join(filter(None, [part.name, name]))
            _write(stem, part, values[part.slice], kind, structures.get(part.hemi))


def _write(stem: Path, part: Part, values: np.ndarray, kind: str, structure: str | None) -> None:
    space = part.space
    if isinstance(space, Volume):
        formats.write_map(
            stem, space.unmask(values), kind=kind, affine=space.affine, structure=space.standard_space
        )
    elif isinstance(space, Surface):
        mesh = (space.coords, space.faces)
        formats.write_map(stem, values, kind=kind, hemi=part.hemi, mesh=mesh, structure=structure)
    else:
        assert isinstance(space, Grid)
        formats.write_map(stem, values.reshape(space.shape), kind=kind)
