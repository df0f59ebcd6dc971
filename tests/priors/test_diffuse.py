import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import neurosir as ns
from neurosir.priors import diffuse
from neurosir.priors.design import Design

GRID = ns.Grid((12, 12))
QUIET = np.arange(GRID.size) % 12 < 6


def fields(rng, count):
    return gaussian_filter(rng.normal(size=(count, 12, 12)), (0, 0.7, 0.7), mode="wrap").reshape(count, -1)


def ladder(spreads):
    units = fields(np.random.default_rng(0), 100) * spreads
    design = Design(units, np.ones((100, 1)), np.ones(1), np.zeros(1, bool), np.zeros(100), GRID.graph)
    return diffuse.ladder_fields(design, (0.0, 0.1, 0.25))


def test_only_uneven_images_get_a_further_rung_and_it_spares_the_background():
    assert len(ladder(1)) == 3
    for spread, larger in (0.2, True), (0.001, False):
        scales = ladder(np.where(QUIET, spread, 1))[3].scales
        assert (scales[QUIET].mean() > scales[~QUIET].mean()) == larger


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_intervals_cover_a_dense_effect_where_the_image_is_quiet():
    rng, spreads = np.random.default_rng(1), np.where(QUIET, 0.15, 1)
    X, effect = fields(rng, 250) * spreads, fields(rng, 1)[0] / spreads
    y = X @ effect + rng.normal(0, (X @ effect).std(), 250)
    low, high = ns.SIRRegressor(GRID, max_sweeps=400, random_state=0, verbose=0).fit(X, y).coef_interval().T
    assert np.mean(((low < effect) & (effect < high))[QUIET]) > 0.85
