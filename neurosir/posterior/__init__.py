"""What follows from the draws: maps, regions, partitions, predictions and the stored model."""

from .draws import Posterior

__all__ = ["Posterior"]
