import numpy as np
import pytest
from scipy import linalg, stats

from neurosir.families import Gaussian, Logit, NegativeBinomial, Probit
from neurosir.families.covariates import decorrelating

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


@pytest.mark.parametrize(("family", "law"), [(Probit(5), stats.norm), (Logit(5), stats.logistic)])
@pytest.mark.parametrize("predictor", [-7.0, -0.5, 0.03, 0.5, 1.2, 2.6, 7.0])
def test_latents_follow_the_truncated_law(family, law, predictor):
    bounds, y = np.array([-np.inf, 0, 0.1, 1.3, 4, np.inf]), np.repeat(np.arange(5), 20_000)
    latents = family.latents(y, np.full(len(y), predictor), bounds[2:-1], np.random.default_rng(0))[0]
    for level, values in enumerate(latents.reshape(5, -1) - predictor):
        low, high = bounds[level : level + 2] - predictor
        tail = law.sf if low > 0 else law.cdf
        assert stats.kstest((tail(values) - tail(low)) / (tail(high) - tail(low)), "uniform").pvalue > 1e-3


@pytest.mark.parametrize("cutpoints", [[], [0.8, 2.0]])
def test_probit_latents_come_with_the_limits_of_their_level(cutpoints):
    y, bounds = np.arange(len(cutpoints) + 2), [-np.inf, 0, *cutpoints, np.inf]
    limits = Probit(len(y)).latents(y, np.zeros(len(y)), np.array(cutpoints), np.random.default_rng(0))[2]
    np.testing.assert_array_equal(limits, [bounds[:-1], bounds[1:]])


def test_the_covariates_prior_is_narrow_only_in_a_small_study():
    def variances(n, q, family=Probit):
        return family().covariate_prior(np.arange(n) % 2, linalg.hadamard(n)[:, 2 : 2 + q], np.arange(q))[1]

    assert variances(1024, 4) == pytest.approx(100)
    assert variances(64, 4) == pytest.approx(0.64)
    assert variances(64, 4, Logit) == pytest.approx(0.64 * np.pi**2 / 3)
    assert variances(32, 20).sum() == pytest.approx(1)


def test_the_covariates_prior_is_wide_where_one_plainly_matters():
    _, variances = Probit().covariate_prior(np.arange(64) % 2, linalg.hadamard(64)[:, 1:9], np.arange(8))
    assert variances == pytest.approx([2] + [0.16] * 7)


def test_the_axes_of_the_covariates_prior_take_out_their_correlation_and_no_more():
    rng = np.random.default_rng(0)
    age = rng.normal(70, 8, 200)
    raw = np.column_stack([age, age**2, rng.random(200) < 0.1])
    raw -= raw.mean(axis=0)
    columns = raw @ decorrelating(raw)
    np.testing.assert_allclose(np.corrcoef(columns.T), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(columns.std(axis=0), raw.std(axis=0))
    assert np.corrcoef(columns[:, 2], raw[:, 2])[0, 1] > 0.98


@pytest.mark.parametrize("family", [Probit(), NegativeBinomial()])
@pytest.mark.parametrize("reference", range(3))
def test_a_rare_category_has_a_narrow_prior_whichever_is_the_reference(family, reference):
    categories = np.repeat([0, 1, 2], [2, 298, 300])
    coded = np.delete(np.eye(3), reference, axis=1)
    coded -= coded[categories].mean(axis=0)
    axes, variances = family.covariate_prior(np.arange(600) % 2, coded[categories], np.zeros(2))
    rare, common = ((contrast @ axes) ** 2 @ variances for contrast in (coded[0], coded[1] - coded[2]))
    assert 1.5 < rare < 3
    assert common > 25


def test_small_categories_leave_another_covariates_prior_as_wide():
    rng, y = np.random.default_rng(0), np.arange(100) < 30
    coded = np.column_stack([np.arange(100) < 33, np.eye(20)[rng.permutation(100) % 20, 1:]])
    axes, variances = Probit().covariate_prior(1 * y, coded - coded.mean(axis=0), np.arange(20).clip(max=1))
    assert axes[0] ** 2 @ variances > 3
