import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import neurosir as ns
from neurosir.report.methods import _noise
from neurosir.report.subject import Subject
from neurosir.sampling import noise

GRID = ns.Grid((24, 24))
CELLS = np.indices((24, 24)).reshape(2, -1).T


def lesions(seed, uneven, n=200):
    """Simulated discs of very unequal sizes, and noise of average variance 1."""
    rng = np.random.default_rng(seed)
    distances = np.linalg.norm(CELLS - rng.normal(11, 5, (n, 1, 2)), axis=2)
    X = 1.0 * (distances < rng.lognormal(0.6, 0.7, (n, 1)))
    variances = 1 + uneven * X.sum(axis=1)
    return X, rng.normal(0, np.sqrt(variances / variances.mean()))


def fit(X, y, **more):
    return ns.SIRRegressor(GRID, max_sweeps=300, n_chains=2, random_state=0, verbose=0).fit(X, y, **more)


@pytest.mark.parametrize("width", [4, 30])
def test_the_evidence_is_the_density_of_the_contrasts(monkeypatch, width):
    rng = np.random.default_rng(0)
    images, covariates, y = rng.normal(size=(12, width)), rng.normal(size=(12, 2)), rng.normal(size=12)
    contrasts, gaps = linalg.null_space(covariates.T), []
    monkeypatch.setattr(noise, "SIGNALS", np.array([0.3]))
    for variances in np.ones(12), rng.uniform(0.2, 3, 12):
        shape = contrasts.T @ (np.diag(variances) + 0.3 * images @ images.T) @ contrasts
        scale = y @ contrasts @ np.linalg.solve(shape, y @ contrasts) / 10
        exact = stats.multivariate_normal(cov=scale * shape).logpdf(y @ contrasts)
        gaps.append(noise._evidence(images, covariates, y, variances) - exact)
    assert gaps[0] == pytest.approx(gaps[1])


@pytest.mark.filterwarnings("ignore")
def test_noise_that_grows_with_the_lesion_is_not_taken_for_regions(monkeypatch):
    studies = [lesions(seed, uneven=True) for seed in range(5)]
    models = [fit(*study) for study in studies]
    false = [len(model.regions()) for model in models]
    assert np.median(false) == 0
    sigmas = np.array([model.posterior_.pooled["sigma"].mean() for model in models])
    assert np.median(sigmas / [y.std() for _, y in studies]) == pytest.approx(1, abs=0.05)
    monkeypatch.setattr(noise, "EVIDENCE", np.inf)
    assert sum(len(fit(*study).regions()) for study in studies) > 2 * sum(false) + 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("uneven", [False, True])
def test_an_effect_is_found_either_way_and_the_choice_is_reported(tmp_path, uneven):
    X, y = lesions(7, uneven)
    effect, sites = 0.4 * (np.abs(CELLS - 9).max(axis=1) <= 1), pd.DataFrame({"site": np.arange(200) % 4})
    fit(X, y + X @ effect + sites["site"], covariates=sites, site="site").save(tmp_path / "model.nc")
    model = ns.load(tmp_path / "model.nc")
    assert np.corrcoef(model.coef_, effect)[0, 1] > 0.7
    assert np.diff(model.covariate_effects_["mean"]) == pytest.approx(1, abs=0.5)
    assert ("70% of its variance" in _noise(Subject(model))) == uneven == bool(model.posterior_.uneven_share)


@pytest.mark.filterwarnings("ignore")
def test_predictions_are_as_noisy_as_each_new_person(tmp_path):
    X, y = lesions(1, uneven=True, n=1700)
    fit(X[:200], y[:200]).save(tmp_path / "model.nc")
    model, X, y = ns.load(tmp_path / "model.nc"), X[200:], y[200:]
    low, high = model.predict_interval(X, probability=0.8).T
    drawn, sizes = model.sample_predictions(X, n_draws=300), X.sum(axis=1)
    for people in sizes < np.median(sizes), sizes > np.quantile(sizes, 0.85):
        assert np.mean(((low < y) & (y < high))[people]) == pytest.approx(0.8, abs=0.1)
        assert np.mean(((low < drawn) & (drawn < high))[:, people]) == pytest.approx(0.8, abs=0.02)
    density = model.to_datatree(X, y)["log_likelihood"]["y"].to_numpy()
    assert density.mean() > stats.norm(0, y.std()).logpdf(y).mean() + 0.2


def reduction_of(X, y, covariates, site=None):
    return ns.SIRRegressor(GRID)._study(X, y, covariates, site)[0].reductions([None])[0]


def test_the_weighted_images_still_vary_only_within_sites():
    X, y = lesions(0, uneven=True)
    found = reduction_of(X, y, pd.DataFrame({"site": np.arange(200) % 10}), "site")
    assert found.noise and found.weighted.n_apart == 11
    np.testing.assert_allclose(found.deviations + found.means, X[:, X.std(axis=0) > 0], atol=1e-9)


def test_a_score_without_noise_has_no_uneven_noise():
    X, y = lesions(0, uneven=True)
    assert reduction_of(X, y, pd.DataFrame({"twin": y / 2})).noise is None
