"""The scikit-learn estimators."""

from .classifier import SIRClassifier
from .regressor import SIRRegressor

__all__ = ["SIRClassifier", "SIRRegressor"]
