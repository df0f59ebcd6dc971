"""What every prior owes: checked settings, and a state that is complete."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import neurosir as ns
from neurosir.families import Gaussian, Logit
from neurosir.priors import EPA, PRIORS, Forest, IsingDP, PottsDP, TLoHo, as_prior
from neurosir.priors.design import Design
from neurosir.priors.partition import SPARE_COLUMNS
from neurosir.sampling.chain import Model, advance, seed_state
from tests.exactness.checks import run_sampler
from tests.exactness.oracle import tiny_design


@pytest.mark.parametrize("name", [name for name in PRIORS if name != "tloho"])
@pytest.mark.parametrize("value", [(-1, 1), (1, 0), (1, np.nan), 2.0, "ab", ()])
def test_a_bad_prior_on_the_scale_is_refused(name, value):
    with pytest.raises(ns.InputError, match="shrinkage_prior"):
        type(as_prior(name))(shrinkage_prior=value)


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [
        (Forest, "regions", 5),
        (Forest, "regions", None),
        (Forest, "regions", (3, 2)),
        (Forest, "smoothness", (0, 11)),
        (Forest, "outlines", "square"),
        (Forest, "outlines", ("round", "round")),
        (Forest, "outlines", ("atlas", "round")),
        (Forest, "outlines", None),
        (Forest, "outlines", ()),
        (PottsDP, "bond_decay", None),
    ],
)
def test_bad_settings_are_named(kind, setting, value):
    with pytest.raises(ns.InputError, match=setting):
        kind(**{setting: value})


def test_lists_and_arrays_give_the_same_prior_as_tuples():
    assert len({PottsDP(shrinkage_prior=form((2, 3))) for form in (tuple, list, np.array)}) == 1


@pytest.mark.parametrize("family", [Gaussian(), Logit()], ids=lambda family: family.name)
@pytest.mark.parametrize(
    "prior",
    [
        Forest(regions=(150, 150)),
        PottsDP(coupling=0.1, concentration=300.0),
        EPA(concentration=300.0, permutation="fixed"),
        TLoHo(penalty=0.0),
        IsingDP(sparsity=2.0, coupling=0.0, concentration=300.0),
    ],
    ids=lambda prior: prior.name,
)
def test_a_chain_that_outgrew_its_columns_resumes_as_the_same_chain(prior, family):
    rng, graph = np.random.default_rng(0), ns.Grid((18, 18)).graph
    units, y = rng.standard_normal((2, 12, graph.size)) / 18
    fixed, shrunken = np.column_stack([np.ones(12), np.eye(12, 2)]), np.array([False, True, True])
    outcome = (y[:, 0] > 0).astype(int) if family.latent else 18 * y[:, 0]
    cut, warmup = (150, 200) if prior.name == "tloho" else (12, 16)  # its regions come one at a time
    model = Model(
        prior.prepare(Design(units, fixed, np.ones(3), shrunken, outcome, graph)), family, outcome, warmup
    )
    start = seed_state(np.random.SeedSequence(0))
    middle = advance(model, start, range(cut), 1)[0]
    assert len(middle["0.variances"]) > 3 * SPARE_COLUMNS
    resumed, whole = (
        advance(model, middle, range(cut, cut + 4), 1)[0],
        advance(model, start, range(cut + 4), 1)[0],
    )
    for name in ("0.labels", "0.variances", "0.predictor", "rng"):
        np.testing.assert_array_equal(resumed[name], whole[name])


@pytest.mark.parametrize(("family", "share", "shape"), [(Gaussian(), 1, 1), (Logit(), 0.3, 3)])
def test_the_scale_has_a_lighter_tail_where_levels_can_separate(family, share, shape):
    design = tiny_design("gaussian" if family.name == "gaussian" else "logit", 6)
    design = replace(design, units=0 * design.units)  # so the posterior is the prior
    prior = PottsDP(concentration=0.1, coupling=0.5, bond_scales=(1.0,))
    draws = run_sampler(prior, design, family, 4000)["shrinkage"] / (share * design.typical_variance)
    np.testing.assert_allclose(
        np.quantile(stats.betaprime.cdf(draws, shape, shape), [0.1, 0.9]), [0.1, 0.9], atol=0.05
    )
