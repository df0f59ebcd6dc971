from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import neurosir as ns
from neurosir.comparison import compare, map_agreement
from neurosir.plotting import comparison as figures
from tests.validation.standin import diagnoses, study

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
MODEL = ns.SIRClassifier(levels=("CN", "AD"), max_sweeps=40, n_chains=2, random_state=0, verbose=0)
PRIORS = {"many": ns.priors.Forest(), "few": ns.priors.Forest(regions=(1, 3))}


@pytest.fixture(scope="module")
def data():
    cohort, score = study()
    return cohort, diagnoses(score)


@pytest.fixture(scope="module")
def found(data):
    return compare(MODEL, PRIORS, *data, folds=3)


def test_each_prior_gets_the_fit_and_the_scores_that_it_would_alone(found, data):
    alone = clone(MODEL).set_params(prior=PRIORS["few"])
    scores = ns.validate(alone, *data, folds=3, repeats=1).scores.set_index(["model", "metric"])["value"]
    row = found.table.set_index("prior").loc["few"]
    assert (row["auc"], row["log_loss"]) == (scores["neurosir", "auc"], scores["neurosir", "log_loss"])
    assert (row["converged"], row["folds_converged"], row["sweeps"]) == (False, 0, 40)
    np.testing.assert_array_equal(found.models["few"].coef_, alone.fit(*data).coef_)
    assert found.agreement["correlation"].item() > 0.8
    assert set(found.validation.differences.query("model == 'few'")["baseline"]) >= {"many", "ridge"}


def test_maps_alone(data):
    with pytest.warns(ConvergenceWarning, match="did not converge under forest"):
        found = compare(MODEL, ["forest"], *data, folds=None)
    assert found.validation is None
    assert "auc" not in found.table
    assert found.agreement.empty
    assert "cpu_seconds" in repr(found)


def test_agreement_weighs_areas_and_gives_each_measure_an_equal_say():
    graph = ns.Graph.from_edges(2, [], areas=np.array([1.0, 3.0]))
    posterior = SimpleNamespace(space=ns.Joined(ns.Network(graph), measures=["thickness", "curvature"]))

    def fit(effect, signs):
        return SimpleNamespace(
            posterior_=posterior, effect_=np.array(effect), inclusion_map=lambda _: np.array(signs)
        )

    first, second = fit([1, 1, 900, 0], [1, 1, 1, 0]), fit([-1, 1, 5, 0], [-1, 1, 0, 0])
    assert map_agreement(first, second) == pytest.approx(((0.5 + 1) / 2, 2 * 3 / 9, 1))
    assert np.isnan(map_agreement(*[fit([0] * 4, [0] * 4)] * 2)[:2]).all()


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ([], "priors is empty"),
        (["forest", "Forest"], "called 'forest'"),
        (["forest", "lasso"], "got 'lasso'"),
    ],
)
def test_bad_priors_are_refused_before_any_fit(priors, message):
    with pytest.raises(ns.InputError, match=message):
        compare(MODEL, priors, None)


def test_the_figure_has_a_row_for_each_prior_on_one_scale(found):
    def scales(**options):
        return [
            ax.get_ylim() for ax in figures.plot_comparison(found, **options).axes if ax.get_label() == "key"
        ]

    largest = [np.abs(model.effect_).max() for model in found.models.values()]
    first, second = scales()
    assert first == second
    assert first[1] >= max(largest)
    assert scales(kind="pip") == [(0.5, 1), (0.5, 1)]
