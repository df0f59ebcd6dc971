"""NIfTI, Analyze and MGH, which share the block reader."""

import gzip
import tracemalloc

import nibabel as nib
import numpy as np
import pytest

from neurosir import formats
from neurosir.errors import InputError
from neurosir.formats import base

STACK = np.random.default_rng(0).normal(size=(4, 5, 6, 7)).astype(np.float32)


def peak_memory(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr", "a.mgz"])
def test_a_stack_has_people_first_and_reads_in_blocks(tmp_path, name):
    nib.save(nib.Nifti1Image(STACK, np.eye(4)), tmp_path / name)
    expected = np.moveaxis(STACK, -1, 0)
    for source in (tmp_path / name, nib.load(tmp_path / name)):
        np.testing.assert_array_equal(formats.read_maps(source).values, expected)
        blocks = [block.values for block in formats.iter_maps(source, size=3)]
        assert [len(block) for block in blocks] == [3, 3, 1] and formats.count_maps(source) == 7
        np.testing.assert_array_equal(np.concatenate(blocks), expected)


def test_a_stack_larger_than_memory_streams(tmp_path, monkeypatch):
    path = tmp_path / "a.nii.gz"
    nib.Nifti1Image(np.ones((20, 20, 20, 400), np.float32), np.eye(4)).to_filename(path)
    monkeypatch.setattr(base, "memory_limit", lambda: 4e6)
    with pytest.raises(InputError, match="memory"):
        formats.read_maps(path)
    sums = []
    assert peak_memory(lambda: sums.extend(b.values.sum() for b in formats.iter_maps(path, size=10))) < 4e6
    assert sum(sums) == 8000 * 400


def test_mris_preproc_stack(tmp_path):
    data = STACK.reshape(120, 1, 1, 7).copy()
    data[:10] = 0  # The medial wall.
    nib.MGHImage(data, np.eye(4)).to_filename(tmp_path / "lh.stack.mgh")
    maps = formats.read_maps(tmp_path / "lh.stack.mgh")
    assert maps.values.dtype == np.dtype("=f4") and maps.affine is None
    np.testing.assert_array_equal(maps.values, data[:, 0, 0].T)


def test_a_volume_one_voxel_thick_keeps_its_axes(tmp_path):
    nib.Nifti1Image(STACK[:, :1], np.eye(4)).to_filename(tmp_path / "a.nii")
    assert formats.read_maps(tmp_path / "a.nii").values.shape == (7, 4, 1, 6)


def test_a_slope_is_applied_and_not_passed_on(tmp_path):
    image = nib.Nifti1Image(np.arange(8, dtype=np.uint8).reshape(2, 2, 2), np.diag([2, 2, 2, 1]))
    image.header.set_slope_inter(0.25, -1)
    image.to_filename(tmp_path / "gm.nii")
    maps = formats.read_maps(tmp_path / "gm.nii")
    np.testing.assert_array_equal(maps.values.ravel(), np.arange(8) / 4 - 1)
    out = nib.load(formats.write_map(tmp_path / "coef", maps.values[0] / 7, kind="nifti", affine=maps.affine))
    assert out.get_data_dtype() == np.float32 and out.header.get_xyzt_units()[0] == "mm"
    np.testing.assert_array_equal(out.get_fdata(), maps.values[0] / 7)


def test_float64_keeps_its_digits():
    assert formats.read_maps(nib.Nifti1Image(np.full((2, 2, 2), 1 + 1e-12), np.eye(4))).values.min() > 1


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgh", "a.mgz"])
@pytest.mark.parametrize("shape", [(30000, 30000, 30000, 1), (300, 300, 300, 1), (50, 50, 50, 30000)])
def test_a_false_header_is_refused_without_allocating(tmp_path, name, shape):
    header = nib.Nifti1Header() if "nii" in name else nib.freesurfer.mghformat.MGHHeader()
    header.set_data_shape(shape)
    data = header.binaryblock + bytes(400)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("z") else data)
    for read in (formats.read_maps, formats.count_maps):

        def attempt(read=read):
            with pytest.raises(InputError, match=f"{name} .*claims"):
                read(tmp_path / name)

        assert peak_memory(attempt) < 3e6


def test_a_changed_byte_in_a_gzipped_file_is_noticed(tmp_path):
    data = bytearray(gzip.compress(nib.Nifti1Image(np.tile(STACK, 9), np.eye(4)).to_bytes(), compresslevel=0))
    data[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        formats.read_maps(tmp_path / "a.nii.gz")


@pytest.mark.parametrize(("given", "lost"), [("a.hdr", "a.img"), ("a.img", "a.hdr")])
def test_analyze_names_its_missing_half(tmp_path, given, lost):
    nib.AnalyzeImage(STACK, np.eye(4)).to_filename(tmp_path / "a.hdr")
    (tmp_path / lost).unlink()
    with pytest.raises(InputError, match=f"{given} needs .*{lost}"):
        formats.read_maps(tmp_path / given)


@pytest.mark.parametrize(
    ("data", "cause"), [(STACK.astype(np.complex64), "not real"), (np.stack([STACK] * 3, -1), "neither")]
)
def test_what_is_not_a_stack_of_real_maps_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        formats.read_maps(nib.Nifti1Image(data, np.eye(4)))
