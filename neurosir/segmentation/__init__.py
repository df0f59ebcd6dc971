"""Dividing one multi-contrast image into classes, with their uncertainty."""

from .classes import Wishart
from .fit import segment
from .overfitted import Overfitted
from .result import Segmentation
from .scores import (
    normalised_probabilistic_rand_index,
    probabilistic_adjusted_rand_index,
    probabilistic_rand_index,
)

__all__ = [
    "Overfitted",
    "Segmentation",
    "Wishart",
    "normalised_probabilistic_rand_index",
    "probabilistic_adjusted_rand_index",
    "probabilistic_rand_index",
    "segment",
]
