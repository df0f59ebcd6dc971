import numpy as np
import pytest
from scipy import stats

from neurosir.families import Gaussian, Logit, NegativeBinomial, Probit

PREDICTOR = np.array([[-1.0, 0.3, 2.0, 0.5], [0.2, -0.4, 1.0, 3.0]])
CUTPOINTS = {"cutpoints": np.array([[0.8, 2.0], [0.5, 0.9]])}
Y = np.array([0, 1, 2, 3])


@pytest.mark.parametrize(("family", "law"), [(Probit(4), stats.norm), (Logit(4), stats.logistic)])
def test_ordinal_probabilities_are_differences_of_the_link(family, law):
    bounds = np.column_stack([[-np.inf] * 2, [0, 0], CUTPOINTS["cutpoints"], [np.inf] * 2])
    expected = np.diff(law.cdf(bounds[:, None] - PREDICTOR[..., None]))
    np.testing.assert_allclose(family.mean(PREDICTOR, CUTPOINTS), expected.mean(axis=0))
    np.testing.assert_allclose(np.exp(family.log_likelihood(Y, PREDICTOR, CUTPOINTS)), expected[:, Y, Y])


def test_densities_match_scipy():
    scale = np.array([0.5, 3.0])
    found = Gaussian().log_likelihood(Y, PREDICTOR, {"sigma": scale})
    np.testing.assert_allclose(found, stats.norm.logpdf(Y, PREDICTOR, scale[:, None]))
    found = NegativeBinomial().log_likelihood(Y, PREDICTOR, {"shape": scale})
    success = scale[:, None] / (scale[:, None] + np.exp(PREDICTOR))
    np.testing.assert_allclose(found, stats.nbinom.logpmf(Y, scale[:, None], success))


@pytest.mark.parametrize("family", [Probit(4), Logit(4)])
@pytest.mark.parametrize("predictor", [-60.0, 0.0, 60.0])
def test_latents_lie_in_their_level_even_far_in_the_tail(family, predictor):
    parameters, y = {"cutpoints": np.array([0.8, 2.0])}, np.tile(Y, 50)
    working = family.update(y, np.full(len(y), predictor), parameters, np.random.default_rng(0))
    np.testing.assert_array_equal(np.searchsorted([0, *parameters["cutpoints"]], working.response), y)
