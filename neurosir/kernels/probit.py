"""The latent responses of a probit model, by rejection sampling (Robert 1995)."""

import math

import numpy as np

from .jit import brief, step


@step
def _truncated_normal(low: float, high: float, rng: np.random.Generator) -> float:
    """A standard normal within limits whose middle is not below 0. At least a third of the tries succeed."""
    peak = max(low, 0.0)
    rate = (peak + math.sqrt(peak * peak + 4)) / 2
    while True:
        if (high - peak) * rate < 1:
            value = low + (high - low) * rng.random()
            penalty = (value - peak) * (value + peak) / 2
        elif low < 0:
            value, penalty = rng.standard_normal(), 0.0
        else:
            value = low + rng.standard_exponential() / rate
            penalty = (value - rate) ** 2 / 2
        # Worded so that a NaN ends the loop.
        if not (value < low or value > high or (penalty > 0 and rng.standard_exponential() < penalty)):
            return value


@brief
def draw_latents(
    levels: np.ndarray, predictor: np.ndarray, cutpoints: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's N(predictor, 1) within the limits of their level: (n,), and those limits (2, n)."""
    latents, limits = np.empty(len(levels)), np.empty((2, len(levels)))
    for person, level in enumerate(levels):
        below = cutpoints[level - 2] if level > 1 else 0.0 if level else -math.inf
        above = math.inf if level > len(cutpoints) else cutpoints[level - 1] if level else 0.0
        low, high = below - predictor[person], above - predictor[person]
        sign = 1.0 if high > -low else -1.0
        noise = sign * _truncated_normal(low if sign > 0 else -high, max(high, -low), rng)
        latents[person], limits[0, person], limits[1, person] = predictor[person] + noise, below, above
    return latents, limits
