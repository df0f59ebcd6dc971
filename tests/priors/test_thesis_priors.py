import numpy as np
import pytest

import neurosir as ns
from neurosir.priors import EPA, PottsDP, PottsMFM, PottsPY
from neurosir.priors.epa import unit_distances


@pytest.mark.parametrize(
    ("prior", "settings"),
    [
        (PottsDP, {"coupling": -1}),
        (PottsDP, {"concentration": 0}),
        (PottsDP, {"bond_scales": ()}),
        (PottsDP, {"bond_scales": (1, np.nan)}),
        (PottsPY, {"discount": 1}),
        (PottsPY, {"concentration": -0.1}),
        (PottsMFM, {"distribution": "normal"}),
        (EPA, {"temperature": "hot"}),
        (EPA, {"discount": -0.1}),
        (EPA, {"permutation": (0, 0, 1)}),
        (EPA, {"permutation": "random"}),
        (EPA, {"distance": "manhattan"}),
    ],
)
def test_a_bad_setting_is_named(prior, settings):
    with pytest.raises(ns.InputError, match=next(iter(settings))):
        prior(**settings)


def test_a_permutation_must_fit_the_space():
    with pytest.raises(ns.InputError, match="3 entries, but there are 4"):
        ns.explore_prior(EPA(permutation=np.array([2, 0, 1])), ns.Grid((2, 2)))


def test_distances_have_no_unit_and_join_the_pieces():
    edges, positions = [(0, 1), (1, 2), (3, 4)], np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 0]])
    small, large = (ns.Graph.from_edges(5, edges, positions=scale * positions) for scale in (1, 70))
    np.testing.assert_allclose(unit_distances(small, True), unit_distances(large, True))
    np.testing.assert_allclose(unit_distances(large, True)[0], [0, 1, *[np.sqrt(2)] * 3])
    np.testing.assert_allclose(unit_distances(large, False)[0], [0, 1, 2, 2, 2])
    np.testing.assert_allclose(unit_distances(ns.Graph.from_edges(5, edges), True)[0], [0, 1, 2, 2, 2])


def test_a_uniform_number_of_components_caps_the_clusters():
    prior = PottsMFM(components=2, distribution="uniform", coupling=0.0, evenness=5.0)
    assert ns.explore_prior(prior, ns.Grid((6, 6)), n_draws=200, random_state=0).n_clusters.max() == 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("name", ["potts-mfm", "epa"])
def test_units_with_no_neighbours(name, size):
    X = np.random.default_rng(0).standard_normal((40, size))
    y = 2 * X[:, 0] + 0.1 * np.random.default_rng(1).standard_normal(40)
    space = ns.Network(ns.Graph.from_edges(size, []))
    model = ns.SIRRegressor(space, prior=name, max_sweeps=60, verbose=0, random_state=0).fit(X, y)
    np.testing.assert_allclose(model.coef_, 2 * np.eye(size)[0], atol=0.1)
