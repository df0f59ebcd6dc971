import numpy as np
import pytest

import neurosir as ns
from neurosir.priors import TLoHo, tloho

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"prior": "tloho", "n_chains": 2, "max_sweeps": 120, "random_state": 0, "verbose": 0}


def study(n=120):
    rng = np.random.default_rng(0)
    truth = np.zeros((2, 6, 6))
    truth[0, 1:4, 1:4], truth[1, 3:] = 1, -1
    X = rng.standard_normal((n, 72))
    return X, X @ truth.ravel() + 0.5 * rng.standard_normal(n), truth.ravel()


def two_sides():
    return ns.Network(ns.Graph.concatenate([ns.Grid((6, 6)).graph] * 2))


def test_it_recovers_regions_on_a_space_in_two_pieces_whatever_the_units():
    X, y, truth = study()
    model = ns.SIRRegressor(space=two_sides(), **QUICK).fit(1000 * X, y)
    np.testing.assert_allclose(1000 * model.coef_, truth, atol=0.15)
    assert (model.pip_[truth != 0] > 0.95).all()


def test_it_classifies():
    X, y, truth = study(300)
    model = ns.SIRClassifier(space=two_sides(), **QUICK).fit(X, y > 0)
    assert np.corrcoef(model.coef_, truth)[0, 1] > 0.9


def test_without_edges_every_unit_is_a_region():
    X, _, _ = study()
    model = ns.SIRRegressor(space=ns.Network(ns.Graph.from_edges(8, [])), **QUICK).fit(
        X[:, :8], X[:, 0] + X[:, 9] / 5
    )
    assert (model.posterior_.draws["n_regions"] == 8).all()
    np.testing.assert_allclose(model.coef_, np.eye(8)[0], atol=0.1)


def test_too_many_pieces_are_refused(monkeypatch):
    monkeypatch.setattr(tloho, "MOST_PIECES", 1)
    with pytest.raises(ns.InputError, match="there are 2"):
        ns.SIRRegressor(space=two_sides(), **QUICK).fit(*study()[:2])


@pytest.mark.parametrize(
    "settings", [{"penalty": 1}, {"penalty": None}, {"global_scale": 0}, {"global_scale": "1"}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ns.InputError, match=next(iter(settings))):
        TLoHo(**settings)
