"""The diffuse part of the effect, integrated out by rotating the rows.

Its fit is N(0, σ²τ²K). In the eigenbasis of K it only sets the weights Ω = 1/(floor + τ²λ), where
σ² × floor is the variance of the noise. Each rung of a ladder of smoothness has its own K and basis.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import kernel, step
from .parameters import Parameters, draw_parameters
from .regression import Regression, factorise, refresh, set_apart, sum_columns
from .vectors import add, add_rows, clear, copy, dot

DIFFUSE = np.dtype(
    [
        ("rung", np.int64),
        ("n_apart", np.int64),  # as in the regression; the diffuse part leaves their weights as they are
        ("variance", np.float64),  # τ²
        ("floor", np.float64),
        ("knee", np.float64),  # τ²/(knee + τ²) ~ Beta(low_shape, high_shape)
        ("low_shape", np.float64),
        ("high_shape", np.float64),
    ]
)
LATENT_TRIES = 4
NOTABLE_VARIANCE = 0.1
"""Below this τ², integrating out the diffuse part frees the latents too little to be worth its time."""
LOG_VARIANCE_LIMIT = 25.0
"""|log τ²| stays below this, which keeps the weights within single precision."""


class Ladder(NamedTuple):
    """The problem in each of G bases of r rows, and the current rung."""

    bases: np.ndarray  # (G, n, r) orthonormal columns that span the images and covariates
    eigenvalues: np.ndarray  # (G, r)
    images: np.ndarray  # (G, U, r)
    fixed: np.ndarray  # (G, n_fixed, r)
    response: np.ndarray  # (n,) before rotation
    rotations: np.ndarray  # (G, r) the response in each basis
    known: np.ndarray  # (G,) whether that rotation is up to date
    work: np.ndarray  # (2, r)
    now: Any  # DIFFUSE


@step
def _weigh(regression: Regression, ladder: Ladder, outside: float) -> None:
    """Set Ω, given the squared length of the response outside the basis."""
    now, floor, eigenvalues = regression.now, ladder.now.floor, ladder.eigenvalues[ladder.now.rung]
    for i in range(len(eigenvalues)):
        regression.weights[i] = now.heat / (floor + ladder.now.variance * eigenvalues[i])
    now.outside_rss = now.heat * outside / floor
    now.log_weights = -(now.n_people - len(eigenvalues)) * math.log(floor)
    for start in range(0, len(eigenvalues), 8):  # a logarithm costs more than eight products
        product = 1.0
        for i in range(start, min(start + 8, len(eigenvalues))):
            product *= floor + ladder.now.variance * eigenvalues[i]
        now.log_weights -= math.log(product)


@step
def _rotate(regression: Regression, ladder: Ladder) -> None:
    """Put the response and the covariates in the rung's basis."""
    rung = ladder.now.rung
    for k in range(ladder.fixed.shape[1]):
        copy(regression.columns[k], ladder.fixed[rung, k])
    if not ladder.known[rung]:
        ladder.known[rung] = True
        clear(ladder.rotations[rung])
        add_rows(ladder.rotations[rung], ladder.response, ladder.bases[rung])
    copy(regression.response, ladder.rotations[rung])


@kernel
def load_rotated(regression: Regression, ladder: Ladder, response: np.ndarray) -> None:
    """Take a working response (n,), rotate it, and weigh the rows."""
    for person, value in enumerate(response):
        if np.float32(value) != ladder.response[person]:
            copy(ladder.response, response)
            clear(ladder.known)
            break
    _rotate(regression, ladder)
    outside = 0.0
    if len(regression.response) < len(response):
        for value in ladder.response:
            outside += np.float64(value) ** 2
        for value in regression.response:
            outside -= np.float64(value) ** 2
    _weigh(regression, ladder, max(outside, 0.0))
    set_apart(regression, ladder.now.n_apart)
    refresh(regression)


@step
def _log_posterior(regression: Regression, ladder: Ladder, outside: float) -> float:
    """Log density of log τ² and the rung, with the coefficients, σ² and the diffuse part integrated out."""
    now = ladder.now
    _weigh(regression, ladder, outside)
    ratio = now.variance / now.knee
    prior = now.low_shape * math.log(ratio) - (now.low_shape + now.high_shape) * math.log1p(ratio)
    return prior + factorise(regression)


@step
def _climb(regression: Regression, ladder: Ladder, rung: int) -> None:
    if rung != ladder.now.rung:
        ladder.now.rung = rung
        _rotate(regression, ladder)
        sum_columns(regression, ladder.images[rung])


@step
def _update_diffuse(regression: Regression, ladder: Ladder, rng: np.random.Generator) -> None:
    """Metropolis steps on τ² at several step sizes; half the time the first also changes the rung."""
    now, n_rungs = ladder.now, len(ladder.bases)
    outside = regression.now.outside_rss * now.floor / regression.now.heat  # all rungs span one space
    current = _log_posterior(regression, ladder, outside)
    for attempt in range(3):
        rung, variance = now.rung, now.variance
        log_variance = math.log(variance) + 0.4 * 3**attempt * rng.standard_normal()
        if abs(log_variance) > LOG_VARIANCE_LIMIT:
            continue
        if attempt == 0 and n_rungs > 1 and rng.random() < 0.5:
            _climb(regression, ladder, (rung + 1 + int(rng.random() * (n_rungs - 1))) % n_rungs)
        now.variance = math.exp(log_variance)
        proposed = _log_posterior(regression, ladder, outside)
        if math.log(rng.random()) < proposed - current:
            current = proposed
        else:
            now.variance = variance
            _climb(regression, ladder, rung)
    _weigh(regression, ladder, outside)


@step
def _explain(regression: Regression, ladder: Ladder, residual: np.ndarray) -> None:
    """Leave the unheated 1 − floor × Ω in the scratch, then the fit with the diffuse part at its mean."""
    shares, explained = ladder.work[0], ladder.work[1]
    for i in range(len(shares)):
        weight = ladder.now.floor * regression.weights[i] / regression.now.heat
        shares[i], explained[i] = 1 - weight, regression.response[i] - weight * residual[i]


@step
def _cavity(ladder: Ladder, person: int) -> tuple[float, float]:
    """A response's mean, and its standard deviation over the noise's, given the others.

    In units of the noise's, their precision is I − Q(1 − floor × Ω)Q'.
    """
    row, shares, leverage = ladder.bases[ladder.now.rung, person], ladder.work[0], np.float32(0)
    for i in range(len(row)):
        leverage += shares[i] * row[i] * row[i]
    precision, response = max(1 - float(leverage), 1e-4), ladder.response[person]
    return response - (response - dot(row, ladder.work[1])) / precision, 1 / math.sqrt(precision)


@kernel
def find_cavities(regression: Regression, ladder: Ladder, residual: np.ndarray, out: np.ndarray) -> None:
    """Write everyone's cavity to `out` (2, n), given the residual (r,) of the coefficients."""
    _explain(regression, ladder, residual)
    for person in range(len(ladder.response)):
        out[0, person], out[1, person] = _cavity(ladder, person)


@step
def _redraw_latents(
    regression: Regression, ladder: Ladder, residual: np.ndarray, limits: np.ndarray, rng: np.random.Generator
) -> None:
    """Redraw each latent response within its limits (2, n), given the others and the coefficients.

    With the diffuse part integrated out, a latent can move much further than the noise alone allows.
    The response and the residual (r,) follow in the rotated basis.
    """
    shares, explained = ladder.work[0], ladder.work[1]
    _explain(regression, ladder, residual)
    clear(ladder.known)
    add(residual, -1.0, regression.response)
    for person, latent in enumerate(ladder.response):
        row = ladder.bases[ladder.now.rung, person]
        mean, spread = _cavity(ladder, person)
        for _ in range(LATENT_TRIES):  # rejection sampling; giving up leaves the target invariant too
            value = np.float32(mean + regression.now.sigma * spread * rng.standard_normal())
            if limits[0, person] < value < limits[1, person]:
                ladder.response[person], change = value, value - latent
                for i in range(len(row)):
                    explained[i] += change * shares[i] * row[i]
                add(regression.response, change, row)
                break
    add(residual, 1.0, regression.response)


@kernel
def draw_predictor(
    regression: Regression, ladder: Ladder, residual: np.ndarray, out: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw the diffuse fit given the residual (r,), and write the whole linear predictor to `out` (n,)."""
    now, rotated = ladder.now, ladder.work[0]
    for i in range(len(residual)):
        signal = now.variance * ladder.eigenvalues[now.rung, i]
        share = signal / (now.floor + signal)
        noise = regression.now.sigma * math.sqrt(share * now.floor) * rng.standard_normal()
        rotated[i] = regression.response[i] - (1 - share) * residual[i] + noise
    for person in range(len(out)):
        out[person] = dot(ladder.bases[now.rung, person], rotated)


@kernel
def finish_sweep(
    regression: Regression,
    ladder: Ladder,
    parameters: Parameters,
    limits: np.ndarray,
    learn: bool,
    fit: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Update τ² and the rung if they are learned, then the parameters, then any latents with limits.

    Unless it is empty, `fit` (n,) then gets a draw of the predictor. These are one kernel because
    each call from Python holds the GIL for a while.
    """
    if learn:
        _update_diffuse(regression, ladder, rng)
    draw_parameters(regression, parameters, rng)
    if limits.size and ladder.now.variance > NOTABLE_VARIANCE:
        _redraw_latents(regression, ladder, parameters.residual, limits, rng)
    if len(fit):
        draw_predictor(regression, ladder, parameters.residual, fit, rng)
