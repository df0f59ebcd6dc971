"""Where images live: grids, surfaces and volumes, their graphs, and superpixels."""

from neurosir.spaces.atlas import Atlas
from neurosir.spaces.base import Network, Part, Space
from neurosir.spaces.graph import Graph
from neurosir.spaces.grid import Grid
from neurosir.spaces.joined import Joined
from neurosir.spaces.mesh import procrustes_mean
from neurosir.spaces.slic import patches
from neurosir.spaces.storage import space_from_arrays, space_to_arrays
from neurosir.spaces.surface import Surface
from neurosir.spaces.surveys import Survey, survey
from neurosir.spaces.units import Superpixels, superpixels
from neurosir.spaces.volume import Volume

__all__ = [
    "Atlas",
    "Graph",
    "Grid",
    "Joined",
    "Network",
    "Part",
    "Space",
    "Superpixels",
    "Surface",
    "Survey",
    "Volume",
    "patches",
    "procrustes_mean",
    "space_from_arrays",
    "space_to_arrays",
    "superpixels",
    "survey",
]
