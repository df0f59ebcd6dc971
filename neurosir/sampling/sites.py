"""Sites: the map is learned within them, and their effects are then shrunken given the map.

Shrunken effects leave some of the differences between sites unexplained. A map that saw those would credit
them to wherever the sites' images happen to differ (Mundlak 1978).
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, special
from sklearn.linear_model import RidgeCV
from sklearn.utils import gen_batches

from ..families import Family
from ..kernels.interrupts import interruptible
from ..kernels.parameters import SITE_SCALE
from ..priors.base import Arrays
from ..priors.design import Design
from ..spaces.graph import membership

SPREADS = np.geomspace(1e-3, 1e3, 120)
"""The standard deviations that the sites' effects can have, in units of σ."""
LOG_PRIOR = np.log(SPREADS / (SITE_SCALE**2 + SPREADS**2))
STEPS = 2
"""Gibbs steps for each draw of the map."""
MATCHED = 1.1
"""The outcome's variance within sites over its total variance. It is 2 in pairs of a case and a control."""
LARGEST_SET = 4
"""A larger balanced site counts its evidence at most 1.25 times, and its scanner matters more."""
KEPT_ORDER = 0.9
"""The least correlation, within sites, between predictions with and without a guess of the site's effect."""


def _sites(design: Design) -> np.ndarray:
    """(n,) each person's site, from 0."""
    return design.fixed[:, design.shrunken].argmax(axis=1)


def _site_means(sites: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(n,) the mean of each person's site."""
    return (np.bincount(sites, values) / np.bincount(sites))[sites]


def _matched_sets(design: Design) -> np.ndarray:
    """(S,) whether each site is a small set that was balanced in the outcome, given the covariates.

    Within such a set one person's outcome gives away the others', so comparing only within it would count
    the evidence more than once. Nor is that needed, since its outcomes are like the average site's.
    """
    sites, covariates = _sites(design), linalg.orth(design.fixed[:, ~design.shrunken])
    y, sizes = design.outcome - covariates @ (covariates.T @ design.outcome), np.bincount(sites)
    total = y @ y / max(len(y) - covariates.shape[1], 1)
    within = np.sum((y - _site_means(sites, y)) ** 2) / max(len(y) - len(sizes), 1)
    return (within > MATCHED * total) & (sizes <= LARGEST_SET) & (np.bincount(sites, y) ** 2 < sizes * total)


def keep_within_sites(design: Design, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Take out of the units their least-squares fit on `fixed`, and return its slopes (q, U).

    Matched sets count as one site. `weights` (n,) are those that the rows will be multiplied by.
    """
    used, slopes = np.ones(len(design.shrunken), bool), np.zeros((len(design.shrunken), design.graph.size))
    if design.shrunken.any():
        used[design.shrunken] = ~_matched_sets(design)
    if used[design.shrunken].any():
        slopes[used] = linalg.pinv((design.fixed[:, used].T * weights).T, atol=1e-6) * weights @ design.units
        design.units[...] -= design.fixed @ slopes
    return slopes


class _Mixed:
    """A chain on the effects of the covariates, the intercept among them, and of the sites."""

    def __init__(self, design: Design) -> None:
        self.covariates = design.fixed[:, ~design.shrunken]
        self.prior = np.diag(1 / design.fixed_variances[~design.shrunken])
        self.sites = _sites(design)
        self.members = membership(self.sites)
        self.sizes, self.spread = np.bincount(self.sites), SITE_SCALE

    def step(self, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Draw the covariates' effects and the sites', for `y` ~ N(their sum, 1/weights).

        The sites' effects are integrated out while the covariates' and then their own spread are drawn.
        """
        columns = np.column_stack([self.covariates, y])
        weighted, totals = weights[:, None] * columns, np.bincount(self.sites, weights)
        sums = self.members @ weighted
        gram = columns.T @ weighted - sums.T / (totals + self.spread**-2) @ sums
        root = np.linalg.inv(np.linalg.cholesky(gram[:-1, :-1] + self.prior))
        own = root.T @ (root @ gram[-1, :-1] + rng.standard_normal(len(root)))
        gaps, variances = (sums[:, -1] - sums[:, :-1] @ own) / totals, SPREADS[:, None] ** 2 + 1 / totals
        scores = LOG_PRIOR - np.sum(np.log(variances) + gaps**2 / variances, axis=1) / 2
        self.spread = SPREADS[np.argmax(scores + rng.gumbel(size=len(scores)))]
        precisions = totals + self.spread**-2
        return own, rng.normal(totals * gaps / precisions, precisions**-0.5)


def _predictors(design: Design, slopes: np.ndarray, draws: Arrays) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each draw, the (n,) part of the predictor that the whole images give, and all of it."""
    for rows in gen_batches(len(draws["fixed"]), 64):
        within = draws["coef"][rows] @ design.images
        images = within + draws["coef"][rows] @ slopes.T @ design.fixed.T
        yield from zip(images, within + draws["fixed"][rows] @ design.fixed.T, strict=True)


def fixed_given_images(
    design: Design, slopes: np.ndarray, family: Family, draws: Arrays, rng: np.random.Generator
) -> np.ndarray:
    """(T, q) new draws of `fixed`, given each draw's map and the images with their `slopes` put back."""
    chain, fixed, names = _Mixed(design), np.empty_like(draws["fixed"]), family.start(design.outcome)[1]
    averages, sites = None, chain.sites
    for t, (images, predictor) in interruptible(enumerate(_predictors(design, slopes, draws))):
        parameters = {name: np.array(draws[name][t]) for name in names}
        sigma = 1.0 if family.latent else draws["sigma"][t]
        if averages is not None:  # the data fix these whatever the map, so the chain goes on from the last
            predictor = predictor + (averages - _site_means(sites, predictor))
        for _ in range(STEPS):
            working = family.update(design.outcome, predictor, parameters, rng)
            weights = np.ones(len(sites)) if working.weights is None else working.weights
            own, effects = (sigma * x for x in chain.step((working.response - images) / sigma, weights, rng))
            predictor = images + chain.covariates @ own + effects[sites]
        averages = _site_means(sites, predictor)
        average = np.average(effects, weights=chain.sizes)  # the indicators are centred
        fixed[t, ~design.shrunken], fixed[t, design.shrunken] = own, effects - average
        fixed[t, 0] += average
    return fixed


def new_site_effects(effects: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """(T,) draws of another site's effect, given those of the known sites (T, S) and σ (T,).

    Their spread is drawn too, since a few sites say little about it.
    """
    rng, count = np.random.default_rng(0), effects.shape[1]
    squares = count * effects.var(axis=1) / sigma**2
    scores = LOG_PRIOR - (count - 1) * np.log(SPREADS) - squares[:, None] / SPREADS**2 / 2
    spreads = sigma * SPREADS[np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)]
    offsets = rng.normal(0, spreads * np.sqrt(1 + 1 / count))
    return offsets - offsets.mean()


def _cancelled_share(responses: np.ndarray, effects: np.ndarray, n_sites: int) -> float:
    """How much of the map's response to each person's site (n,) that site's effect (n,) cancels, from 0 to 1.

    Few sites can do so by chance, so it is multiplied by the probability that they cancel all and not none.
    """
    if not (responses.any() and effects.any()):
        return 0.0
    log_odds = (n_sites - 1) * np.log(np.linalg.norm(effects) / np.linalg.norm(effects + responses))
    return float(np.clip(-responses @ effects / (responses @ responses), 0, 1) * special.expit(log_odds))


def new_site_slopes(design: Design, slopes: np.ndarray, coef: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """(U,) weights that guess an unseen site's effect from one person's image, given posterior means.

    A known site's effect cancels the map's response to its scanner. That response is guessed from the sums
    over patches by ridge regression, and taken out as far as people at one site keep about their order.
    """
    sites, images, patches = _sites(design), design.units + design.fixed @ slopes, design.patch_labels
    responses = _site_means(sites, own := images @ coef)
    sums = images @ membership(patches).T
    penalties = (np.sum(sums**2) or 1) * np.geomspace(1e-4, 100, 13)
    weights = RidgeCV(penalties).fit(sums, responses).coef_
    own, guesses = own - responses, sums @ weights - _site_means(sites, sums @ weights)
    shares = np.linspace(0, _cancelled_share(responses, fixed[design.shrunken][sites], sites.max() + 1))
    left = own - shares[:, None] * guesses
    kept = left @ own >= KEPT_ORDER * np.linalg.norm(left, axis=1) * np.linalg.norm(own)
    return -shares[kept].max(initial=0) * weights[patches]
