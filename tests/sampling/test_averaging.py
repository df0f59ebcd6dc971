from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import neurosir as ns
from neurosir.families import Probit
from neurosir.priors.zones import make_bumps
from neurosir.sampling import averaging
from neurosir.sampling.averaging import member_weights
from neurosir.sampling.chain import Model, Replica, advance, seed_state
from neurosir.sampling.criteria import waic
from neurosir.sampling.run import Run, run_chains

from ..exactness.oracle import FAMILIES, field_roots, tiny_design

SPACE = ns.Grid((20, 20))
ROWS, COLUMNS = np.indices((20, 20)).reshape(2, -1) - 9.5
DISC = np.hypot(ROWS - 1, COLUMNS + 2) < 5
SHORE = 3 * np.sin(ROWS / 3.5) > COLUMNS
STAIRS = (np.abs(ROWS // 4 - COLUMNS // 4) < 1) | (ROWS < -7) & (COLUMNS < 4)


def fit(coef, prior="forest", seed=0, **options):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((250, SPACE.size))
    y = X @ coef + rng.normal(0, 0.6 * np.linalg.norm(coef), len(X))
    return ns.SIRRegressor(SPACE, prior=prior, random_state=0, verbose=0, **options).fit(X, y)


def pilots(means, n_chains=4):
    """Log likelihoods of one person that do not vary, so that WAIC's elpd is their value."""
    return np.tile(np.array(means, float)[:, None], (n_chains, 5, 1, 1))


def test_weights_follow_the_predictive_density():
    np.testing.assert_allclose(member_weights(pilots([-1000, -1000 + np.log(3)])), [0.25, 0.75])


def test_a_member_pays_for_the_spread_of_its_fit():
    given = pilots([0, 0])
    given[:, :2, 1] += np.array([[2.0], [-2.0]])
    assert member_weights(given)[0] > 0.7


def test_of_two_members_that_waic_ties_the_simpler_wins():
    given = pilots([0, 0])
    given[:, :2, 1] += np.array([[2.0], [-2.0]])
    given -= waic(np.concatenate(given))
    assert member_weights(given)[0] > 0.65


def test_a_member_pays_for_chains_that_disagree():
    given = pilots([0, 0], 5)
    given[:, :, 0, 0], given[:, :, 1, 0] = np.indices((5, 5))[::-1] / 2
    assert member_weights(given)[0] > 0.6


def test_one_chain_that_has_not_settled_costs_its_member_nothing():
    given = pilots([0, 0])
    given[2, :, 0] = -50
    np.testing.assert_allclose(member_weights(given), 0.5)


def test_a_member_that_cannot_be_scored_gets_no_weight():
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(member_weights(pilots([-np.inf, -3])), [0, 1])


def test_a_round_effect_is_mapped_by_foci_and_with_less_error():
    every, ragged = (
        [fit(1.0 * DISC, prior, seed) for seed in range(3)]
        for prior in ("forest", ns.priors.Forest(outlines="ragged"))
    )
    assert np.median([np.mean(model.posterior_.draws["member"] == 1) for model in every]) > 0.8
    errors = [np.sum([(model.coef_ - DISC) ** 2 for model in models]) for models in (every, ragged)]
    assert errors[0] < 0.6 * errors[1]
    assert all(np.mean((model.partition_ > 0) == DISC) > 0.97 for model in every)


@pytest.mark.filterwarnings("ignore:.*converge")
def test_a_winding_border_is_mostly_mapped_by_zones_and_with_less_error():
    every, others = (
        [fit(1.0 * SHORE, prior, seed, n_chains=2, max_sweeps=200) for seed in range(4)]
        for prior in ("forest", ns.priors.Forest(outlines=("ragged", "round")))
    )
    assert np.mean([np.mean(model.posterior_.draws["member"] == 2) for model in every]) > 0.5
    errors = [np.sum([(model.coef_ - SHORE) ** 2 for model in models]) for models in (every, others)]
    assert errors[0] < errors[1]


def test_a_speckled_space_gets_no_more_bumps_than_a_few_pieces():
    graph = ns.spaces.Graph.from_edges(500, [(0, 1)])
    bumps = make_bumps(replace(tiny_design("gaussian"), graph=graph))
    assert len(bumps) < 200
    np.testing.assert_allclose(np.sum(bumps**2, axis=0), 1, rtol=1e-5)


def test_an_angular_effect_is_left_to_the_forest():
    assert np.mean(fit(1.0 * STAIRS).posterior_.draws["member"] == 0) > 0.8


def test_a_classifiers_draws_are_rescaled_when_the_first_member_never_sweeps(monkeypatch):
    design = tiny_design("probit")
    first, second, _ = ns.priors.Forest().members(design)
    model = Model(first, Probit(), design.outcome, 4, others=(second,))
    warm = advance(model, seed_state(np.random.SeedSequence(0)), range(4), 1)[0]
    draw = Replica.draw
    monkeypatch.setattr(Replica, "draw", lambda self: draw(self) | {"fixed": np.array([6.0]), "sigma": 2.0})
    draws = advance(model, warm | {"weights": np.array([0.0, 1.0])}, range(4, 6), 1)[1]
    assert draws["member"].tolist() == [1, 1]
    assert draws["fixed"].tolist() == [[3.0], [3.0]]


def test_a_subclass_keeps_its_own_sampler():
    class Own(ns.priors.Forest):
        def prepare(self, design):
            return "own"

    assert Own().members(tiny_design("gaussian")) == ["own"]


def test_rounding_gives_a_flat_space_no_third_dimension():
    design, rng = tiny_design("gaussian"), np.random.default_rng(0)
    positions = np.column_stack([rng.random((6, 2)), 7.3 + 1e-15 * rng.random(6)])
    assert replace(design, graph=replace(design.graph, positions=positions)).positions.shape == (6, 2)


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.parametrize("options", [{"max_sweeps": 10, "n_chains": 1}, {"max_sweeps": 30, "tempering": 2}])
def test_the_shortest_and_tempered_runs_are_averaged_too(options):
    model = fit(1.0 * DISC, **options)
    assert np.isfinite(model.coef_).all()
    assert set(model.posterior_.draws["member"].ravel()) <= {0, 1, 2}


@pytest.mark.parametrize(("n", "heat"), [(6, 1.0), (11, 1.0), (11, 0.3)])
def test_a_cavity_is_the_prediction_from_the_others(n, heat):
    design, rng = tiny_design("gaussian", n), np.random.default_rng(0)
    start = ns.priors.Forest(smoothness=0.0).prepare(design)
    replica = Replica(Model(start, FAMILIES["gaussian"], design.outcome, 0), rng)
    replica.sampler.ladder.now["variance"] = 3.0
    replica.sweep(rng, heat, settling=True)
    draw, root = replica.draw(), field_roots(design, [0.0])[0]
    residual = design.outcome - design.units @ draw["coef"] - design.fixed @ draw["fixed"]
    precision = np.linalg.inv(np.eye(n) + 3 * design.units @ root @ root.T @ design.units.T)
    spread = np.diag(precision) ** -0.5
    expected = stats.norm.logpdf(precision @ residual * spread**2, scale=draw["sigma"] * spread)
    np.testing.assert_allclose(replica.log_likelihood(rng), expected, atol=1e-3)


@pytest.mark.parametrize(("name", "tolerance"), [("probit", 1e-3), ("ordinal-probit", 1e-3), ("logit", 0.03)])
def test_a_level_is_scored_on_the_other_latents(name, tolerance):
    design, rng, family = tiny_design(name, 11), np.random.default_rng(0), FAMILIES[name]
    replica = Replica(Model(ns.priors.Forest(smoothness=0.0).prepare(design), family, design.outcome, 0), rng)
    ladder = replica.sampler.ladder
    ladder.now["variance"] = 3.0
    replica.sweep(rng, settling=True)
    draw, loadings = replica.draw(), design.units @ field_roots(design, [0.0])[0]
    residual = ladder.response - design.units @ draw["coef"] - design.fixed @ draw["fixed"]
    precision = np.linalg.inv(ladder.now["floor"] * np.eye(11) + 3 * loadings @ loadings.T)
    variances = 1 / np.diag(precision)
    means = (ladder.response - precision @ residual * variances) / draw["sigma"]
    nodes = stats.norm.ppf(
        np.linspace(0, 1, 4001)[1::2, None], means, np.sqrt(variances - ladder.now["floor"])
    )
    chances = np.exp(family.log_likelihood(design.outcome, nodes, {"cutpoints": draw["cutpoints"][None]}))
    np.testing.assert_allclose(np.exp(replica.log_likelihood(rng)), chances.mean(axis=0), atol=tolerance)


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.parametrize("seed", [1018, 1025])
def test_levels_that_a_diffuse_field_could_separate_do_not_inflate_the_map(seed):
    study = ns.simulate.study(ns.Grid((30, 30)), 60, r2=0.5, outcome="binary", random_state=seed)
    model = ns.SIRClassifier(study.space, max_sweeps=350, random_state=0, verbose=0).fit(study.X, study.y)
    assert ns.simulate.metrics.relative_map_error(study.coef, model.coef_) < 2


@pytest.mark.parametrize(
    ("cap", "first", "change"), [(100, 5, 100), (120, 5, 80), (200, 80, 80)], ids=["late", "few", "enough"]
)
def test_a_long_run_follows_its_later_weights(monkeypatch, cap, first, change):
    design, verdicts = tiny_design("gaussian"), iter(np.eye(2)[::-1])
    ragged, foci, _ = ns.priors.Forest().members(design)
    model = Model(ragged, FAMILIES["gaussian"], design.outcome, 5, others=(foci,), cap=cap)
    monkeypatch.setattr(averaging, "member_weights", lambda pilots: next(verdicts))
    run = run_chains(model, Run.begin(model, np.random.SeedSequence(0), 2), stride=7)
    np.testing.assert_array_equal(run.draws["sweep"][0], np.arange(first, cap))
    np.testing.assert_array_equal(run.draws["member"], run.draws["sweep"] < change)


def test_what_one_chain_of_the_first_member_has_found_is_not_lost():
    given = pilots([0, 0])
    given[0, :, 0] += 40 / given.shape[-1]
    assert member_weights(given)[0] > 0.99
    assert member_weights(given[:, :, ::-1])[1] < 0.01


def test_only_the_first_member_gains_from_a_later_trial():
    for means, expected in [([0, 50], [0.6, 0.4]), ([np.log(4), 0], [0.8, 0.2])]:
        states = [{"pilot": pilot, "weights": np.array([0.6, 0.4])} for pilot in pilots(means)]
        np.testing.assert_allclose(averaging.weighed(states)[0]["weights"], expected)


def test_one_element_that_carries_a_small_study_is_found():
    rng, space = np.random.default_rng(1), ns.Grid((45, 45))
    X = rng.standard_normal((50, space.size))
    y = 2 * X[:, 1000] + rng.standard_normal(50)
    model = ns.SIRRegressor(space, n_chains=2, random_state=1, verbose=0).fit(X, y)
    assert model.coef_[1000] == pytest.approx(2, abs=0.5)
