"""What must not change a map, by more than another seed does."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

import neurosir as ns
from tests.estimators.studies import PATCH, SPACE, classifier, labels, regressor, study

MEASURES = ns.Joined(SPACE, measures=["thickness", "curvature"])


def distance(first, second, areas=1):
    return float(np.sqrt(np.sum(areas * (first - second) ** 2) / np.sum(areas * first**2)))


@pytest.mark.parametrize("n_superpixels", [None, 24])
@pytest.mark.parametrize("binary", [False, True])
def test_units_and_the_order_of_rows(binary, n_superpixels, record_property):
    thickness, table, score = study()
    X = np.hstack([thickness, study(seed=1)[0]])
    score = score - 0.5 * X[:, -12:].sum(axis=1)
    y = labels(score + 2.5 * np.random.default_rng(2).normal(size=90), (0, 1)) if binary else score

    layouts = set()

    def effect(X=X, y=y, table=table, seed=0):
        options = {"n_superpixels": n_superpixels, "max_sweeps": 300, "random_state": seed}
        model = classifier(None, MEASURES, **options) if binary else regressor(MEASURES, **options)
        layouts.add(model.fit(X, y, covariates=table).posterior_.superpixels.labels.tobytes())
        return model.effect_

    units, order = np.repeat([1e3, 1e-4], 36), np.random.default_rng(0).permutation(len(y))
    changed = {
        "images": effect(X=(X + 5) * units) * units,
        "covariates": effect(table=table.assign(age=365 * table["age"] - 2e4)),
        "rows": effect(X[order], y[order], table.iloc[order]),
    }
    if not binary:
        changed["outcome"] = effect(y=1e-3 * y + 7) * 1e3
    reference = effect()
    noise = max(distance(reference, effect(seed=seed)) for seed in (1, 2, 3))
    found = {name: distance(reference, values) for name, values in changed.items()}
    record_property("distances", found | {"seed": noise})
    assert len(layouts) == 1
    assert noise < 0.4
    assert max(found.values()) < 2.5 * noise, (found, noise)


def sheet(xs, ys):
    points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    return ns.Surface(np.c_[points, np.zeros(len(points))], Delaunay(points).simplices)


@pytest.mark.parametrize("n_superpixels", [None, 60])
def test_refining_a_mesh(n_superpixels, record_property):
    """The fine mesh has four times the vertices on one half and twice on the other."""
    rng, steps, halves = np.random.default_rng(0), np.arange(0, 21, 2.0), np.arange(21.0)
    coarse, fine = sheet(steps, steps), sheet(np.union1d(steps, halves[:10]), halves)
    waves, weights = rng.normal(size=(2, 40)) / 4, rng.normal(size=(120, 40))

    def images(mesh):
        return weights @ np.cos(mesh.coords[:, :2] @ waves + np.arange(40)).T

    truth = np.exp(-np.sum((fine.coords[:, :2] - [9, 12]) ** 2, axis=1) / 30)
    y = images(fine) @ (truth * fine.areas)
    y += 0.2 * y.std() * rng.normal(size=len(y))

    def effect(mesh, seed=0):
        model = regressor(mesh, n_superpixels=n_superpixels, max_sweeps=400, random_state=seed)
        return model.fit(images(mesh), y).effect_

    def blurred(mesh, values):
        """Local means at the coarse vertices. Superpixels have other borders on another mesh."""
        weights = np.exp(-cdist(coarse.coords, mesh.coords, "sqeuclidean") / (2 * 2.5**2)) * mesh.areas
        return weights @ values / weights.sum(axis=1)

    reference, refined = effect(coarse), effect(fine)
    found = {
        "vertices": distance(reference, refined[(fine.coords % 2 == 0).all(axis=1)], coarse.areas),
        "blurred": distance(blurred(coarse, reference), blurred(fine, refined), coarse.areas),
        "seed": distance(reference, effect(coarse, 1), coarse.areas),
    }
    record_property("distances", found)
    assert refined @ fine.areas == pytest.approx(reference @ coarse.areas, rel=0.05)
    assert found["blurred" if n_superpixels else "vertices"] < max(0.1, 2 * found["seed"]), found


@pytest.mark.parametrize("binary", [False, True])
def test_an_effect_that_a_covariate_explains_leaves_the_map_empty(binary):
    rng = np.random.default_rng(0)
    age = rng.normal(size=150)
    X = gaussian_filter(rng.normal(size=(150, 6, 6)), (0, 0.7, 0.7)).reshape(150, 36) - 0.4 * np.outer(
        age, PATCH
    )
    score = age + 0.7 * rng.normal(size=150)
    model, y = (classifier(None), score > 0) if binary else (regressor(), score)
    model.set_params(max_sweeps=300)
    assert model.fit(X, y).pip_[PATCH].max() > 0.95
    assert model.fit(X, y, covariates=pd.DataFrame({"age": 70 + 8 * age})).pip_.max() < 0.95
    assert model.covariate_effects_["low"].item() > 0
