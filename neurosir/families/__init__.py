"""Families of outcomes."""

from .base import Family
from .counts import NegativeBinomial
from .gaussian import Gaussian
from .ordinal import Logit, Ordinal, Probit

__all__ = ["FAMILIES", "Family", "Gaussian", "Logit", "NegativeBinomial", "Ordinal", "Probit"]

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (Gaussian, NegativeBinomial, Probit, Logit)
}
