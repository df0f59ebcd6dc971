import nibabel as nib
import numpy as np
import pytest

import neurosir as ns
from neurosir.cohort.contrasts import read_contrasts
from neurosir.priors import PottsMFM
from neurosir.sampling.run import Run
from neurosir.segmentation import Overfitted, Wishart, probabilistic_adjusted_rand_index
from neurosir.segmentation.consensus import pool, stratified_samples
from neurosir.segmentation.result import class_probabilities

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"n_chains": 2, "max_sweeps": 120, "random_state": 0, "verbose": 0}
MEANS = np.array([[0.0, 100.0], [1.0, 300.0], [2.0, 100.0]])


def image(side, noise):
    """Three bands, in two contrasts of different units."""
    truth = (3 * np.indices((side, side))[1] // side).ravel()
    errors = np.random.default_rng(0).standard_normal((truth.size, 2)) * [noise, 200 * noise]
    return truth, (MEANS[truth] + errors).T, ns.Grid((side, side))


def test_of_ten_classes_three_are_filled():
    truth, features, grid = image(24, 0.7)
    found = ns.segment(features, grid, **QUICK)
    assert found.n_classes == found.class_counts.idxmax() == 3
    assert np.mean(found.labels == truth) > 0.96
    np.testing.assert_allclose(found.means / [1, 200], MEANS / [1, 200], atol=0.15)
    np.testing.assert_allclose(found.probabilities.sum(axis=0), 1, atol=1e-5)
    assert (
        found.uncertainty[found.labels != truth].mean() > 5 * found.uncertainty[found.labels == truth].mean()
    )


def test_noise_alone_is_one_class():
    noise = np.random.default_rng(1).standard_normal((20, 20))
    assert ns.segment(noise, ns.Grid((20, 20)), **QUICK).n_classes == 1


@pytest.mark.parametrize("prior", ["potts-dp", "potts-py", "potts-mfm", "epa", "forest", "tloho"])
def test_each_partition_prior_finds_the_bands_in_superpixels(prior):
    truth, features, grid = image(18, 0.1)
    found = ns.segment(features, grid, prior=prior, n_superpixels=100, **QUICK)
    assert found.superpixels.size == 100
    assert probabilistic_adjusted_rand_index(truth, found.labels) > 0.9


def test_a_prior_that_allows_three_classes_gets_no_more():
    prior = PottsMFM(components=2, distribution="uniform")
    assert ns.segment(*image(8, 0.1)[1:], prior=prior, **QUICK).draws["n_classes"].max() <= 3


@pytest.mark.parametrize("shared", [False, True])
def test_a_large_image_is_labelled_by_the_consensus_of_samples(shared):
    truth, features, grid = image(45, 0.4)
    found = ns.segment(features, grid, sample_size=600, class_prior=Wishart(shared=shared), **QUICK)
    assert found.n_classes == 3
    assert np.mean(found.labels == truth) > 0.97


def test_ctrl_c_in_one_sample_stops_the_consensus(monkeypatch):
    extended = Run.extended

    def press(run, *arguments):
        if run.draws:
            monkeypatch.undo()
            raise KeyboardInterrupt
        return extended(run, *arguments)

    monkeypatch.setattr(Run, "extended", press)
    with pytest.raises(KeyboardInterrupt):
        ns.segment(*image(45, 0.4)[1:], sample_size=600, **QUICK | {"max_sweeps": 400})


def test_every_sample_holds_a_rare_class():
    graph, features = ns.Grid((40, 40)).graph, np.random.default_rng(0).normal(0, 0.1, (40, 40))
    features[:4, :4] = 5
    for sample in stratified_samples(features.reshape(-1, 1), graph, 300, 5, np.random.default_rng(0)):
        assert 250 < sample.sum() < 360
        assert features.ravel()[sample].max() == 5


def test_pooling_matches_classes_that_come_in_another_order():
    features = np.array([[-1.0], [-1.2], [1.0], [1.2]])
    weights = np.repeat(np.eye(2), 2, axis=1)
    pooled = pool([features, features + 0.1], [weights, weights[::-1]], Wishart())
    np.testing.assert_allclose(np.sort(pooled.means.ravel()), [-1.05, 1.15])


def test_switched_labels_are_no_uncertainty():
    draws = np.array([[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0], [2, 2, 2, 0, 0, 0], [1, 1, 2, 2, 2, 2]])
    probabilities = class_probabilities(draws, np.full(4, 2))
    np.testing.assert_array_equal(probabilities.max(axis=0), [1, 1, 0.75, 1, 1, 1])


def test_files_repeated_contrasts_and_gaps(tmp_path):
    truth, features, _ = image(12, 0.05)
    values = features[0].reshape(12, 4, 3).copy()
    values[0, 0, 0] = np.nan
    nib.save(nib.Nifti1Image(values, np.eye(4)), path := tmp_path / "t1.nii.gz")
    space = ns.Volume(nib.Nifti1Image(np.ones(values.shape, np.uint8), np.eye(4)))
    for source in (path, nib.load(path), values, [path, path]):
        found = ns.segment(source, space, **QUICK | {"max_sweeps": 60})
        np.testing.assert_array_equal(found.labels, [-1, *truth[1:]])
    assert np.isnan(found.uncertainty[0])


def test_one_seed_gives_one_result_on_any_number_of_threads():
    runs = [ns.segment(*image(10, 0.6)[1:], n_jobs=n_jobs, **QUICK | {"max_sweeps": 20}) for n_jobs in (1, 2)]
    np.testing.assert_array_equal(*(run.probabilities for run in runs))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "ising"}, "prior on partitions"),
        ({"prior": "kmeans"}, "overfitted"),
        ({"n_superpixels": 1}, "n_superpixels"),
        ({"class_prior": 3}, "Wishart"),
        ({"prior": "epa", "n_superpixels": None}, "at most 3,000"),
        ({"features": np.random.default_rng(0).random((33, 3600))}, "at most 32"),
        ({"space": ns.Joined(ns.Grid((30, 60)), measures=["a", "b"])}, "several measures"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ns.InputError, match=message):
        ns.segment(**{"features": np.arange(3600.0), "space": ns.Grid((60, 60))} | options)


@pytest.mark.parametrize(
    "settings", [{"classes": 0}, {"classes": 101}, {"sparsity": 0}, {"ladder": (0.001,)}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ns.InputError, match=next(iter(settings))):
        Overfitted(**settings)


def test_a_constant_contrast_is_ignored_on_uneven_areas():
    mesh = ns.simulate.hippocampus(shape=(20, 12))
    values = np.random.default_rng(0).normal(np.arange(mesh.size) < mesh.size / 2, 0.2)
    alone, beside = (ns.segment(maps, mesh, **QUICK) for maps in (values, [values, values * 0 + 3]))
    np.testing.assert_array_equal(beside.labels, alone.labels)


def test_a_map_can_be_given_side_by_side(tmp_path):
    values, space = image(12, 0.2)[1][0], ns.Joined({"L": ns.Grid((6, 12)), "R": ns.Grid((6, 12))})
    sides = dict(zip("RL", np.split(values, 2)[::-1], strict=True))
    for side, own in sides.items():
        np.save(tmp_path / f"{side}.npy", own)
    pattern, files = str(tmp_path / "{hemi}.npy"), (tmp_path / "L.npy", tmp_path / "R.npy")
    shaped = sides["L"].reshape(6, 12), sides["R"].reshape(6, 12)
    for source in sides, shaped, pattern, files, [pattern, files], [sides, values]:
        maps = read_contrasts(source, space)[0]
        assert len(maps) == 1 + isinstance(source, list)
        np.testing.assert_allclose(maps - values, 0, atol=1e-6)
    with pytest.raises(ns.InputError, match="sides L, R, but a map has L"):
        read_contrasts({"L": sides["L"]}, space)
    with pytest.raises(ns.InputError, match="hemi-R has 71 values"):
        read_contrasts((sides["L"], sides["R"][1:]), space)


@pytest.mark.filterwarnings("error")
def test_codes_for_missing_data_are_pointed_out():
    _, features, grid = image(24, 0.7)
    read_contrasts([*features, features[1].round(), features[0] > 2], grid)
    for count, code, message in [(40, 0, "40 elements are exactly 0"), (1, 99999, "the value 99999 is far")]:
        with pytest.warns(UserWarning, match=f"In map 2, {message}"):
            read_contrasts([features[0], np.where(np.arange(grid.size) < count, code, features[1])], grid)
    with pytest.warns(UserWarning, match="30 elements are exactly -9 and 60 elements are exactly 0"):
        read_contrasts(np.r_[[0] * 60, [-9] * 30, features[0, 90:]], grid)
