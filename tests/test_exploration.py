import numpy as np
import pytest
from scipy import special, stats

import neurosir as ns
from neurosir.priors import EPA, Forest, PottsDP, PottsMFM, PottsPY

from .exactness.checks import Z_LIMIT, standard_errors

GRID, SIZE = ns.Grid((4, 5)), 20


def explore(prior, space=GRID, n_draws=2000, **settings):
    return ns.explore_prior(prior, space, n_draws=n_draws, random_state=0, **settings)


def assert_mean(values, expected):
    assert abs(np.mean(values) - expected) < Z_LIMIT * standard_errors(np.asarray(values)[:, None])[0]


def rising_ratio(alpha, shift):
    return special.poch(alpha + shift, SIZE) / special.poch(alpha, SIZE)


@pytest.mark.parametrize(
    "prior",
    [PottsPY(coupling=0, concentration=2, discount=0.3), EPA(concentration=2, discount=0.3, temperature=3)],
)
def test_pitman_yor_moments_of_the_number_of_clusters(prior):
    """Equations 3.4 and 3.5 of Teo (2023). Under EPA they hold whatever the temperature."""
    counts, ratio, first = explore(prior).n_clusters, 2 / 0.3, rising_ratio(2, 0.3)
    mean = ratio * (first - 1)
    assert_mean(counts, mean)
    variance = ratio * (ratio + 1) * rising_ratio(2, 0.6) - ratio * first - (ratio * first) ** 2
    assert_mean((counts - mean) ** 2, variance)


def test_dirichlet_process_counts_sizes_and_pairs():
    draws = explore(PottsDP(coupling=0, concentration=1.5))
    assert_mean(draws.n_clusters, 1.5 * (special.digamma(1.5 + SIZE) - special.digamma(1.5)))
    assert_mean([np.sum(areas == 1) for areas in draws.sizes], 1.5 * SIZE / (1.5 + SIZE - 1))
    assert_mean(draws.connectivity, 1 / 2.5)
    assert draws.similarity_matrix()[np.triu_indices(SIZE, 1)].mean() == pytest.approx(1 / 2.5, abs=0.04)


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("poisson", stats.poisson(3, loc=1)),
        ("geometric", stats.geom(1 / 4)),
        ("uniform", stats.randint(1, 8)),
    ],
)
def test_mixture_of_finite_mixtures_fills_its_components(name, law):
    totals = np.arange(2, 200)
    filled = totals * (1 - stats.betabinom.pmf(0, SIZE, 0.7, 0.7 * (totals - 1)))
    draws = explore(PottsMFM(coupling=0, components=4, evenness=0.7, distribution=name), thin=2)
    assert_mean(draws.n_clusters, law.pmf(1) + law.pmf(totals) @ filled)


def test_coupling_and_temperature_bring_neighbours_together():
    loose, tight = (explore(PottsDP(coupling=v, concentration=5), n_draws=300) for v in (0, 0.8))
    assert tight.n_clusters.mean() < loose.n_clusters.mean()
    assert tight.connectivity.mean() > loose.connectivity.mean() + 0.2
    cold, hot = (explore(EPA(concentration=2, discount=0, temperature=t), n_draws=300) for t in (0, 8))
    assert hot.connectivity.mean() > cold.connectivity.mean() + 0.15
    assert hot.n_fragments.mean() < cold.n_fragments.mean()


def test_forest_has_the_number_of_trees_that_its_spectrum_gives():
    draws = explore(Forest(regions=(1, 6)))
    rates = draws.parameters["root_rate"][:, None]
    expected = np.sum(rates / (rates + np.linalg.eigvalsh(GRID.graph.laplacian().toarray())), axis=1)
    assert_mean(draws.parameters["n_trees"] - expected, 0)


@pytest.mark.parametrize("name", ["forest", "tloho", "potts-dp", "epa"])
def test_any_prior_on_superpixels_of_several_pieces(name):
    space = ns.Joined(ns.Grid((6, 6)), measures=["a", "b"])
    draws = explore(name, space, n_draws=20, n_superpixels=10)
    assert draws.labels.shape == (20, 10) and draws.partition().shape == (72,)
    assert all(areas.sum() == pytest.approx(72) for areas in draws.sizes)
    assert (draws.n_fragments >= np.maximum(draws.n_clusters, 2)).all()
    assert draws.summary().loc["n_clusters", "mean"] == draws.n_clusters.mean()


@pytest.mark.parametrize("settings", [{"n_draws": 0}, {"thin": 0.5}, {"n_draws": 10**7}, {"space": (4, 5)}])
def test_bad_requests_are_refused(settings):
    with pytest.raises(ns.InputError):
        explore("epa", **settings)
