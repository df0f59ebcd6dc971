"""The names by which users ask for a prior."""

from .. import priors
from ..errors import InputError
from .base import Prior

PRIORS = {
    "forest": "Forest",
    "potts-dp": "PottsDP",
    "potts-py": "PottsPY",
    "potts-mfm": "PottsMFM",
    "epa": "EPA",
    "tloho": "TLoHo",
    "ising": "Ising",
    "ising-gmrf": "IsingGMRF",
    "ising-dp": "IsingDP",
    "stgp": "STGP",
}
"""Each name's class in `neurosir.priors`, which is imported when it is first needed."""


def as_prior(prior: str | Prior) -> Prior:
    """The prior with this name and its default settings, or the prior itself."""
    if isinstance(prior, Prior):
        return prior
    if isinstance(prior, str) and prior.lower() in PRIORS:
        return getattr(priors, PRIORS[prior.lower()])()
    raise InputError(
        f"prior must be one of {', '.join(PRIORS)} or an object from neurosir.priors, but got {prior!r}."
    )
