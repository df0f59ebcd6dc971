"""What follows from the draws: maps, regions, partitions, predictions and the stored model."""

from .association import association_map
from .draws import Posterior
from .partitions import CredibleBall, minimum_vi, similarity_matrix

__all__ = ["CredibleBall", "Posterior", "association_map", "minimum_vi", "similarity_matrix"]
