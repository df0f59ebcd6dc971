import numpy as np
import pytest

import neurosir as ns
from neurosir.consensus import successive_differences
from neurosir.priors import PottsDP

TRUTH = (np.indices((5, 5))[0] < 2).ravel()
X = 10 * np.random.default_rng(0).standard_normal((80, 25))
Y = X @ (0.3 * TRUTH) + np.random.default_rng(1).standard_normal(80)


def model(estimator=ns.SIRRegressor, **settings):
    prior = PottsDP(coupling=1.0, concentration=1.0)
    return estimator(ns.Grid((5, 5)), prior=prior, n_superpixels=None, random_state=0, verbose=0, **settings)


def test_the_consensus_recovers_the_map_in_the_users_units():
    given = model()
    found = ns.consensus_clustering(given, X, Y, width=8, depth=105)
    assert not hasattr(given, "posterior_")
    np.testing.assert_allclose(found.coef, 0.3 * TRUTH, atol=0.02)
    np.testing.assert_allclose(found.matrix, TRUTH[:, None] == TRUTH, atol=0.26)
    np.testing.assert_array_equal(found.partition, 1 + TRUTH)
    assert list(found.depths) == list(range(30, 101, 10)) and list(found.differences) == [2, 4, 8]
    assert len(ns.plotting.plot_consensus(found.depths, found.differences).lines) == 3


def test_a_seed_gives_one_consensus_on_any_number_of_jobs():
    alone, spread = (
        ns.consensus_clustering(model(ns.SIRClassifier, n_jobs=n_jobs), X, Y > 0, width=4, depth=50)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(alone.coef, spread.coef)
    assert alone.coef[TRUTH].mean() > alone.coef[~TRUTH].mean()


def test_a_users_own_numbering_cannot_flip_the_consensus():
    with pytest.raises(ns.InputError, match="direction of the effects is ambiguous"):
        ns.consensus_clustering(model(ns.SIRClassifier, levels=("CN", "AD")), X, (Y > 0).astype(int))


def test_differences_ignore_the_names_of_clusters():
    labels = np.array([[[0, 0, 1], [1, 1, 0], [0, 1, 1]], [[0, 0, 0]] * 3])
    np.testing.assert_allclose(successive_differences(labels), [0, 4 * 0.5 / 9])


def test_bad_requests_are_refused():
    with pytest.raises(ns.InputError, match="width must be a whole number from 2"):
        ns.consensus_clustering(model(), X, Y, width=1)
    with pytest.raises(ns.InputError, match="at most 5,000"):
        ns.consensus_clustering(model().set_params(space=ns.Grid((80, 80))), np.eye(5, 6400), Y[:5])


def test_a_cohort_supplies_its_outcome():
    given, cohort = (
        ns.consensus_clustering(model(), *data, width=2, depth=20)
        for data in [(X, Y), [ns.Cohort(X, outcome=Y)]]
    )
    np.testing.assert_array_equal(cohort.coef, given.coef)
