import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.cohort import CovariateEncoder
from neurosir.estimators.curvature import bent_covariates
from neurosir.families import Gaussian, NegativeBinomial, Probit
from tests.estimators.studies import regressor, study

OUTCOMES = [
    (Gaussian(), lambda latent, rng: latent),
    (Probit(2), lambda latent, rng: 1 * (latent > 1)),
    (Probit(4), lambda latent, rng: np.digitize(latent, [0, 1, 2])),
    (NegativeBinomial(), lambda latent, rng: 1.0 * rng.poisson(np.exp(1 + latent / 2))),
]


@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize(("family", "outcome"), OUTCOMES)
def test_only_a_bend_that_the_model_lacks_is_found(family, outcome, n):
    rng = np.random.default_rng(0)
    age, site = rng.uniform(-2, 2, n), rng.integers(0, 5, n)
    table = pd.DataFrame(
        {"age": age, "male": np.arange(n) % 2, "volume": rng.lognormal(0, 0.7, n), "site": site}
    )
    straight = age + table["volume"].to_numpy() / 3 + site / 4 + rng.normal(size=n)

    def found(latent, table=table):
        encoder = CovariateEncoder.fit(table, n, site="site")
        return bent_covariates(encoder, encoder.transform(table, n), family, outcome(latent, rng))

    assert found(straight) == []
    assert found(straight - age**2 / 2) == ["age"]
    assert found(straight - age**2 / 2, table.assign(square=(age + 5) ** 2)) == []


@pytest.mark.parametrize("draw", ["normal", "lognormal"])
def test_a_strong_bend_is_found_in_a_small_study(draw):
    found = 0
    for rng in map(np.random.default_rng, range(20)):
        table = pd.DataFrame({"x": getattr(rng, draw)(size=100)})
        encoder = CovariateEncoder.fit(table, 100)
        z = encoder.transform(table, 100)
        found += len(bent_covariates(encoder, z, Gaussian(), rng.normal(z + z**2)[:, 0]))
    assert found >= 18


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_validation_warns_once_and_not_for_each_fold():
    X, table, score = study()
    with pytest.warns(UserWarning) as caught:
        ns.validate(
            regressor(),
            X,
            score + (table["age"] - 70) ** 2 / 5,
            covariates=table,
            folds=3,
            repeats=1,
            verbose=0,
        )
    assert sum("not linear" in str(each.message) for each in caught) == 1


def test_the_fit_and_the_report_name_the_covariate(tmp_path):
    X, table, score = study()
    score = score + (table["age"].to_numpy() - 70) ** 2 / 15
    with pytest.warns(UserWarning) as caught:
        model = regressor().fit(X, score, covariates=table)
    assert [each.filename for each in caught if "not linear in age" in str(each.message)] == [__file__]
    ns.write_report(model, tmp_path / "report.html", X, score, covariates=table)
    assert "not linear in age" in (tmp_path / "report.html").read_text()
