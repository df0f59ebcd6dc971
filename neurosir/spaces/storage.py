"""Spaces to plain arrays and back, for model files."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neurosir.errors import InputError
from neurosir.spaces.atlas import Atlas
from neurosir.spaces.base import Network, Space, State
from neurosir.spaces.grid import Grid
from neurosir.spaces.joined import Joined
from neurosir.spaces.surface import Surface
from neurosir.spaces.volume import Volume

KINDS: dict[str, type[Space]] = {"Grid": Grid, "Network": Network, "Surface": Surface, "Volume": Volume}


def space_to_arrays(space: Space) -> State:
    """A space as named numeric arrays and a dict of settings that JSON can hold."""
    return space._state()


def space_from_arrays(arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> Space:
    """The space that `space_to_arrays` took apart."""
    try:
        return _joined(arrays, settings) if settings["kind"] == "Joined" else _simple(arrays, settings)
    except (KeyError, TypeError) as error:
        raise InputError(f"The stored space is incomplete or of an unknown kind: {error}") from error


def _simple(arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> Space:
    arguments = {**settings, **{name: np.asarray(values) for name, values in arrays.items()}}
    if "atlas" in settings:
        arguments["atlas"] = Atlas(arrays["atlas"], settings["atlas"])
    return KINDS[arguments.pop("kind")]._restore(arguments)


def _joined(arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> Space:
    sides = {}
    for number, (hemi, its_settings) in enumerate(settings["sides"]):
        prefix = f"side{number}_"
        own = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
        sides[hemi] = _simple(own, its_settings)
    return Joined(sides.get(None, sides), settings["measures"])
