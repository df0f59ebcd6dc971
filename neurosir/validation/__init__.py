"""Cross-validation of a model against simpler ones."""

from .baselines import BASELINES
from .result import Validation
from .run import validate

__all__ = ["BASELINES", "Validation", "validate"]
