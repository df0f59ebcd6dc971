"""What passes from an outcome's family to a prior's sampler."""

from typing import NamedTuple

import numpy as np

type Arrays = dict[str, np.ndarray]
KNOWN = -1.0
"""The noise shape that fixes σ² at 1."""


class Working(NamedTuple):
    """A Gaussian regression problem: response ~ N(linear predictor, σ² / weights).

    σ² is inverse gamma(`noise_shape`, `noise_rate`), or 1 if the shape is `KNOWN`. Every coefficient's
    prior variance is proportional to σ². If `latent_scale` is set, the response has no scale of its own:
    the σ that is drawn is a rescaling move, and everything is to be divided by it afterwards. Otherwise a
    shape of 0 asks for the reference prior, under which each unshrunken covariate costs a degree of freedom.
    """

    response: np.ndarray  # (n,)
    weights: np.ndarray | None  # (n,), or None for equal weights of 1
    noise_shape: float
    noise_rate: float
    latent_scale: bool = False
    limits: np.ndarray | None = None  # (2, n) within which a sampler may redraw a latent response

    @property
    def measured(self) -> bool:
        """Whether the response is the outcome itself, with noise of a size to be learned."""
        return not (self.latent_scale or self.noise_shape == KNOWN)
