"""Priors on the effect map. Pass one as `prior=`, or its name for the default settings."""

from ..errors import InputError
from .base import Prior
from .forest import Forest
from .potts import PottsDP, PottsMFM, PottsPY

__all__ = ["Forest", "PottsDP", "PottsMFM", "PottsPY", "Prior"]

PRIORS: dict[str, type[Prior]] = {
    prior.name: prior
    for prior in (
        Forest,
        PottsDP,
        PottsPY,
        PottsMFM,
    )
}


def as_prior(prior: str | Prior) -> Prior:
    """The prior with this name and its default settings, or the prior itself."""
    if isinstance(prior, Prior):
        return prior
    if isinstance(prior, str) and prior.lower() in PRIORS:
        return PRIORS[prior.lower()]()
    raise InputError(
        f"prior must be one of {', '.join(PRIORS)} or an object from neurosir.priors, but got {prior!r}."
    )
