"""Direct algebra for the priors whose map is one coefficient times a shape."""

import numpy as np

from . import oracle

SHRINKAGE = (4.0, 6.0)


def evidence(design, family, loadings):
    """The Gaussian likelihood (T,) when the image's fit is σ × `loadings` (T, n, k) × white noise."""
    n = len(design.outcome)
    covariance = np.eye(n) + (design.fixed * design.fixed_variances) @ design.fixed.T + loadings @ loadings.mT
    misfit = np.linalg.solve(covariance, design.outcome) @ design.outcome
    density = (family.noise_rate + misfit / 2) ** -(family.noise_shape + n / 2)
    return density / np.sqrt(np.linalg.det(covariance))


def joint_draws(design, family, shapes):
    """Prior draws that go with these shapes (T, 6), named as a sampler names them."""
    draws = oracle.joint_draws({(0,) * 6: 1.0}, design, family, SHRINKAGE, count=len(shapes))
    coef = draws["coef"] * shapes
    labels = np.where(coef == 0, -1, (coef < 0) & (coef > 0).any(axis=1, keepdims=True))
    scale = np.abs(draws["coef"][:, 0]) / draws.get("sigma", 1)
    return draws | {"coef": coef, "labels": labels, "scale": scale}
