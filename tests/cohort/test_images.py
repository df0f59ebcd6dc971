import pickle

import joblib
import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from neurosir import formats
from neurosir.cohort import as_images
from neurosir.cohort import images as images_module
from neurosir.errors import InputError
from neurosir.spaces import Grid, Joined, Volume

VOLUMES = np.random.default_rng(0).normal(size=(5, 3, 4, 5)).astype(np.float32)
MASK = VOLUMES[0] > -0.5
SPACE = Volume(nib.Nifti1Image(MASK.astype(np.uint8), np.eye(4)))


@pytest.fixture
def reads(monkeypatch):
    calls, read_maps = [], formats.read_maps
    monkeypatch.setattr(formats, "read_maps", lambda path, **kw: calls.append(path) or read_maps(path, **kw))
    return calls


def test_every_form_of_volumes_is_flattened_in_c_order(tmp_path):
    stack = nib.Nifti1Image(np.moveaxis(VOLUMES, 0, -1), np.eye(4))
    stack.to_filename(tmp_path / "stack.nii.gz")
    np.save(tmp_path / "stack.npy", VOLUMES)
    flat = VOLUMES[:, MASK]
    forms = [VOLUMES, flat, flat.tolist(), pd.DataFrame(flat), stack, nib.four_to_three(stack)]
    for form in [*forms, tmp_path / "stack.nii.gz", tmp_path / "stack.npy"]:
        np.testing.assert_array_equal(as_images(form, SPACE)[[3, 0, 3]], flat[[3, 0, 3]])


def test_another_voxel_grid_is_never_resampled():
    moved = np.eye(4) + np.eye(4, k=3)
    images = [nib.Nifti1Image(*pair) for pair in [(VOLUMES[0], moved), (VOLUMES[1].T, np.eye(4))]]
    with pytest.raises(InputError, match=r"(?s)row 0 is on another voxel grid.*row 1 has shape \(5, 4, 3\)"):
        np.asarray(as_images(images, SPACE))


@pytest.mark.parametrize(
    "X", [np.ones((2, 4, 3)), np.ones((2, 11)), np.ones(12), [[1, 2], [3]], np.ones((0, 12))]
)
def test_a_wrong_shape_is_refused(X):
    with pytest.raises(InputError):
        as_images(X, Grid((3, 4)))


def test_images_do_not_move_to_a_space_of_another_layout():
    with pytest.raises(InputError, match="another layout"):
        as_images(as_images(np.ones((2, 12)), Grid((3, 4))), Grid((4, 3)))
    first, second = (Joined(Grid((6,)), measures=names) for names in (["a", "b"], ["b", "a"]))
    with pytest.raises(InputError, match="hold a, b"):
        as_images(as_images(np.ones((2, 12)), first), second)


@pytest.mark.parametrize("row", [0, 3])
def test_only_nan_in_everyone_passes(row, monkeypatch):
    monkeypatch.setattr(images_module, "BATCH_BYTES", 64)
    X = np.zeros((5, 4))
    X[:, 0] = np.nan
    assert [len(block) for block in as_images(X, None).batches()] == [2, 2, 1]
    X[row, 2] = np.nan
    with pytest.raises(InputError, match=rf"^row {row} has NaN or inf at 1 of 4 elements \(2\)"):
        list(as_images(X, None).batches())
    needed = np.array([False, True, False, True])
    np.testing.assert_array_equal(np.vstack(list(as_images(X, None).batches(needed))), X)
    with pytest.raises(InputError, match="NaN"):
        list(as_images(X, None).batches(~needed))


def test_small_studies_are_read_once_and_subsets_share_them(study, reads):
    cohort = study.read()
    next(cohort.images.batches())[:] = 0
    np.testing.assert_array_equal(cohort[[4, 1]].images, study.values[[4, 1]])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(cohort)).images, study.values)
    assert len(reads) == 24
    assert cohort.images.kind == "gifti"


def test_large_studies_stream_from_any_working_directory(study, reads, monkeypatch):
    monkeypatch.setattr(images_module, "CACHE_BYTES", 100)
    monkeypatch.setattr(images_module, "BATCH_BYTES", 1000)
    images = pickle.loads(pickle.dumps(study.read().images))
    monkeypatch.chdir("surf")
    blocks = list(images.batches())
    np.testing.assert_array_equal(np.vstack(blocks), study.values)
    assert (len(blocks), len(reads)) == (3, 48)


def test_a_long_stack_streams_in_any_order(tmp_path, monkeypatch):
    for name, size in {"CACHE_BYTES": 1, "BATCH_BYTES": 1, "STACK_BYTES": 400}.items():
        monkeypatch.setattr(images_module, name, size)
    nib.Nifti1Image(np.moveaxis(VOLUMES, 0, -1), np.eye(4)).to_filename(tmp_path / "stack.nii")
    np.testing.assert_array_equal(as_images(tmp_path / "stack.nii", SPACE)[::-1], VOLUMES[::-1, MASK])


def test_a_file_that_changes_between_passes_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(images_module, "CACHE_BYTES", 0)
    stack, paths = tmp_path / "stack.npy", [tmp_path / f"{row}.npy" for row in range(5)]
    for path, values in zip([stack, *paths], [VOLUMES, *VOLUMES], strict=True):
        np.save(path, values)
    stacked, single = as_images(stack, SPACE), as_images(paths, SPACE)
    np.testing.assert_array_equal(stacked, single)
    np.save(stack, VOLUMES[[0, 1, 2, 4, 3]])
    np.save(paths[3], VOLUMES[4])
    for images, name in [(stacked, "stack"), (single, "3")]:
        np.testing.assert_array_equal(images[[2, 0]], VOLUMES[[2, 0]][:, MASK])
        with pytest.raises(InputError, match=rf"row 3 has changed .*{name}\.npy"):
            np.asarray(images)


def test_a_tuple_of_paths_per_person(study):
    pairs = [(study.path(row, "L"), study.path(row, "R")) for row in range(3)]
    np.testing.assert_array_equal(as_images(pairs, study.space), study.values[:3])
    with pytest.raises(InputError, match="hemisphere R where L is needed"):
        np.asarray(as_images([pair[::-1] for pair in pairs], study.space))


def test_threads_read_the_same_volumes_and_name_the_same_faults(tmp_path):
    paths = [tmp_path / f"{row}.nii.gz" for row in range(len(VOLUMES))]
    for path, values in zip(paths, VOLUMES, strict=True):
        nib.Nifti1Image(values, np.eye(4)).to_filename(path)
    with joblib.parallel_config(n_jobs=2):
        np.testing.assert_array_equal(as_images(paths, SPACE), VOLUMES[:, MASK])
        for path in paths[1::2]:
            path.write_bytes(path.read_bytes()[:-30])
        with pytest.raises(InputError, match=r"(?s)1\.nii\.gz.*3\.nii\.gz"):
            np.asarray(as_images(paths, SPACE))


def test_a_stack_is_checked_to_its_end_although_its_last_maps_are_unused(tmp_path, monkeypatch):
    monkeypatch.setattr("neurosir.formats.voxels.BLOCK_BYTES", 300)
    monkeypatch.setattr(images_module, "CACHE_BYTES", 0)
    stack = np.random.default_rng(0).normal(size=(*MASK.shape, 3000)).astype(np.float32)
    nib.Nifti1Image(stack, np.eye(4)).to_filename(path := tmp_path / "stack.nii.gz")
    content = bytearray(path.read_bytes())
    content[-8] ^= 1  # the checksum
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        np.asarray(as_images(path, SPACE)[:2])
