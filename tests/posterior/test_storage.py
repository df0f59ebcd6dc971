import gzip
import json
import pickle
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.base import clone

import neurosir as ns

DATA = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def content(models, tmp_path_factory):
    return models["stage"].save(tmp_path_factory.mktemp("saved") / "model.nc").read_bytes()


@pytest.fixture
def path(content, tmp_path):
    (tmp_path / "model.nc").write_bytes(content)
    return tmp_path / "model.nc"


def edit_settings(path, change):
    with h5py.File(path, "r+") as file:
        settings = json.loads(file.attrs["settings"])
        change(settings)
        file.attrs["settings"] = json.dumps(settings)


def refused(path, cause):
    with pytest.raises(ns.InputError, match=cause) as caught:
        ns.load(path)
    assert str(path) in str(caught.value)


@pytest.mark.parametrize("kind", ["score", "count", "stage"])
def test_a_loaded_model_is_the_same_model(models, study, kind, tmp_path):
    model = models[kind]
    first = ns.load(model.save(tmp_path / "a.nc", metadata={"outcome": "größe", "n": np.int64(83)}))
    loaded = ns.load(first.save(tmp_path / "b.nc"))
    assert loaded.metadata_ == {"outcome": "größe", "n": 83}
    assert clone(loaded).get_params() == model.get_params()
    assert (loaded.prior_, loaded.seed_, loaded.provenance_["versions"]) == (
        model.prior_,
        model.seed_,
        model.provenance_["versions"],
    )
    assert loaded.convergence_message() == model.convergence_message()
    for method in ("_expected", "predict", "sample_predictions"):
        found, wanted = (getattr(m, method)(study.X, study.covariates) for m in (loaded, model))
        np.testing.assert_array_equal(found, wanted, strict=True)
    for name in ("coef_", "pip_", "partition_", "intercept_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    pd.testing.assert_frame_equal(loaded.regions(), model.regions())
    pd.testing.assert_frame_equal(loaded.covariate_effects_, model.covariate_effects_)


@pytest.mark.parametrize(
    "labels", [np.array([False, True]), np.int8([5, 2]), np.array([0.0, 1.0]), np.array(["1", "01x"], object)]
)
def test_labels_keep_their_type(study, fit, labels, tmp_path):
    y = labels[(study.outcomes["score"] > 0).astype(int)]
    model = fit(ns.SIRClassifier(study.space, levels=labels, random_state=0), y, covariates=None)
    loaded = ns.load(model.save(tmp_path / "model.nc"))
    np.testing.assert_array_equal(loaded.levels_, model.levels_, strict=True)
    np.testing.assert_array_equal(loaded.predict(study.X), model.predict(study.X), strict=True)


def test_an_ambiguous_direction_stays_refused(study, fit, tmp_path):
    y = (study.outcomes["score"] > 0).astype(int)
    model = fit(ns.SIRClassifier(study.space, levels=("CN", "AD"), random_state=0), y)
    loaded = ns.load(model.save(tmp_path / "model.nc"))
    for ask in (loaded.regions, loaded.inclusion_map, loaded.to_datatree, lambda: loaded.effects_by("patch")):
        with pytest.raises(ns.InputError, match="ambiguous"):
            ask()


@pytest.mark.parametrize(
    "space",
    [
        ns.Volume(nib.Nifti1Image(np.eye(3, dtype=np.uint8)[None].repeat(2, 0), np.diag([2.0, 2, 3, 1]))),
        ns.Network(ns.Graph.from_edges(4, [])),
        ns.Joined({"L": ns.Grid(3, wrap=0, atlas=[1, 1, 2]), "R": ns.Grid(4)}, measures=["a", "b"]),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("error:Duplicate dimension")
def test_every_kind_of_space_comes_back(with_draws, space, tmp_path):
    model = with_draws(space, np.ones((3, space.size)))
    model.search_ = pd.DataFrame(
        {"coupling": [0.1, np.nan], "criterion": ["loo"] * 2, "chosen": [True, False]}
    )
    loaded = ns.load(model.save(tmp_path / "model.nc"))
    assert loaded.space == space
    pd.testing.assert_frame_equal(loaded.search_, model.search_)
    xr.open_datatree(tmp_path / "model.nc").close()


def test_arviz_sees_the_same_draws(models, path):
    with xr.open_datatree(path) as tree:
        xr.testing.assert_equal(tree["posterior"].dataset, models["stage"].to_datatree()["posterior"].dataset)


def test_nothing_about_a_person_or_a_path_is_stored(study, fit, tmp_path):
    cohort = ns.Cohort(study.X, study.covariates, space=study.space, ids=[f"sub-{k}" for k in range(83)])
    model = fit(ns.SIRRegressor(random_state=np.random.default_rng(0)), study.outcomes["score"], cohort, None)
    model.checkpoint = tmp_path / "secret" / "chains"
    model.posterior_.draws["latents"] = np.ones((2, 20, 83))
    content = model.save(tmp_path / "model.nc").read_bytes()
    for private in (b"sub-", b"secret", tmp_path.name.encode(), study.outcomes["score"][:1].tobytes()):
        assert private not in content
    with xr.open_datatree(tmp_path / "model.nc") as tree:
        assert not any(83 in node.sizes.values() for node in tree.subtree)
    assert ns.load(tmp_path / "model.nc").random_state == model.seed_


def test_a_file_is_replaced_only_on_request_and_never_by_a_failure(models, path, content):
    with pytest.raises(ns.InputError, match="already exists"):
        models["score"].save(path)
    with pytest.raises(ns.InputError, match="JSON cannot hold"):
        models["score"].save(path, overwrite=True, metadata={"where": path})
    assert path.read_bytes() == content and list(path.parent.iterdir()) == [path]
    assert isinstance(ns.load(models["score"].save(path, overwrite=True)), ns.SIRRegressor)


def test_a_refit_drops_the_metadata_of_the_file(study, fit, path):
    edit_settings(path, lambda settings: settings.update(metadata={"n": 83}))
    assert fit(ns.load(path), study.outcomes["stage"]).metadata_ == {}


def test_settings_of_other_releases_do_not_stop_a_load(path):
    stored = {"name": "potts-py", "settings": {"retired": 1, "coupling": "strong", "discount": 0.5}}

    def change(settings):
        settings["prior"] = settings["parameters"]["prior"] = stored
        settings["parameters"]["retired"] = settings["family"]["settings"]["retired"] = 1
        del settings["parameters"]["tempering"]

    edit_settings(path, change)
    loaded = ns.load(path)
    assert loaded.prior == loaded.prior_ == ns.priors.PottsPY(discount=0.5)
    assert ns.load(loaded.save(path, overwrite=True)).provenance_["prior"] == stored


def test_broken_and_foreign_files_name_themselves(path, content):
    with h5py.File(path) as file:
        start = file["posterior/effect"].id.get_chunk_info(0).byte_offset
    for broken, cause in [
        (content[: len(content) // 2], "truncated"),
        (content[:start] + b"1234" + content[start + 4 :], "damaged"),
        (b"", "empty"),
        (pickle.dumps([1]), "not a netCDF"),
    ]:
        path.write_bytes(broken)
        refused(path, cause)
    xr.Dataset({"a": ("x", [1])}).to_netcdf(path, engine="h5netcdf")
    refused(path, "did not write it")
    refused(path.parent, "folder")
    refused(path.with_name("other.nc"), "no such file")


def test_a_later_version_is_refused(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3
    refused(path, "version 3.*Upgrade")


def test_huge_arrays_are_refused_unread(path):
    with h5py.File(path, "r+") as file:
        file["posterior"].create_dataset("huge", (10**6, 10**6), "f8", chunks=(10, 10))
    refused(path, "claims 8,000,000,")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda settings: settings["space"].update(shape=[10**5, 10**5]), "claims more elements"),
        (lambda settings: settings["prior"].update(name="as_prior"), "unknown to this release"),
        (lambda settings: settings["encoder"]["terms"].pop(), "covariates has shape"),
        (lambda settings: settings["classes"].update(order=[0, 0, 1]), "classes do not match"),
        (lambda settings: settings.pop("seed"), "lacks 'seed'"),
    ],
)
def test_settings_that_do_not_fit_are_refused(path, change, cause):
    edit_settings(path, change)
    refused(path, cause)


def open_stored(name, tmp_path):
    """The files are fits to simulated data. Never write them again: add more for a new format version."""
    (tmp_path / "model.nc").write_bytes(gzip.decompress((DATA / f"{name}.nc.gz").read_bytes()))
    known = json.loads((DATA / f"{name}.json").read_text("utf-8"))
    model = ns.load(tmp_path / "model.nc")
    predict = getattr(model, "predict_proba", model.predict)
    found = predict(np.array(known["X"]), pd.DataFrame(known["covariates"]))
    np.testing.assert_allclose(found, known["expected"], rtol=1e-6)
    np.testing.assert_allclose(model.coef_, known["coef"], rtol=1e-6)
    assert model.metadata_ == {"data": "simulated"}
    return model, known


@pytest.mark.parametrize("name", ["stages-on-surfaces", "score-in-volume", "counts-on-grid"])
def test_version_1_files_open_forever(name, tmp_path):
    model, _ = open_stored(f"v1-{name}", tmp_path)
    assert set(model.effects_by("label")["label"]) == {"head", "tail"}
    assert clone(model).prior.name == "forest"
    assert model.prior_.outlines == ("ragged",)


def test_version_2_files_open_forever(tmp_path):
    model, known = open_stored("v2-bent-age", tmp_path)
    assert list(model.covariate_effects_["name"]) == known["terms"]
