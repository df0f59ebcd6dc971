import nibabel as nib
import numpy as np
import pytest

from neurosir import formats
from neurosir.errors import InputError
from neurosir.spaces import Volume
from neurosir.spaces.storage import space_from_arrays, space_to_arrays

BOX = np.ones((3, 4, 5))


def image(values, sizes=(1, 2, 4)):
    return nib.Nifti1Image(np.asarray(values, dtype=np.float32), np.diag([*sizes, 1.0]))


def test_anisotropic_voxels_weigh_each_axis_by_face_over_spacing():
    volume = Volume(image(255 * BOX, (-1, 2, 4)))
    np.testing.assert_allclose(volume.areas, 8)
    assert volume.graph.indices[:3].tolist() == [1, 5, 20]
    np.testing.assert_allclose(volume.graph.weights[:3], [2 / 4, 4 / 2, 8 / 1])
    assert len(volume.graph.indices) == 2 * (2 * 20 + 3 * 15 + 4 * 12)


def test_a_shell_one_voxel_thick_is_one_piece_and_a_speck_another():
    radii = np.linalg.norm(np.indices((15, 15, 15)) - 7, axis=0)
    assert Volume(image(np.abs(radii - 5.7) < 0.4)).graph.pieces.max() == 0
    assert Volume(image((np.abs(radii - 5.7) < 0.4) | (radii == 0))).graph.pieces.max() == 1


def test_values_go_back_to_their_voxels_in_c_order():
    mask = np.asfortranarray(np.random.default_rng(0).random(BOX.shape) < 0.5)
    volume = Volume(image(mask))
    values = np.arange(2.0 * volume.size).reshape(2, -1)
    np.testing.assert_array_equal(volume.to_image(values).get_fdata()[mask].T, values)
    assert volume.to_image(values[0]).get_data_dtype() == np.float32
    np.testing.assert_array_equal(np.isnan(volume.unmask(np.arange(volume.size), np.nan)), ~mask)
    np.testing.assert_array_equal(volume.graph.positions, np.argwhere(mask) * [1, 2, 4])


def test_an_atlas_file_is_cut_to_the_mask_and_keeps_its_names(tmp_path):
    labels, path = np.indices(BOX.shape)[0], tmp_path / "atlas.nii.gz"
    formats.write_labels(path, labels, {1: "middle", 2: "end"}, affine=image(BOX).affine)
    atlas = Volume(image(labels > 0), atlas=path).atlas
    assert atlas.labels.tolist() == [1] * 20 + [2] * 20
    assert atlas.names == {1: "middle", 2: "end"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (0 * BOX, "empty"),
        (np.stack([BOX, BOX], axis=-1), "4-D"),
        (np.where(np.indices(BOX.shape)[0], 1, np.nan), "20 NaN"),
        (np.indices(BOX.shape)[0] / 2, "not binary"),
    ],
)
def test_bad_masks_are_refused_by_name(tmp_path, values, message):
    image(values).to_filename(tmp_path / "brain.nii")
    with pytest.raises(InputError, match=rf"brain\.nii.*{message}"):
        Volume(tmp_path / "brain.nii")


@pytest.mark.parametrize(
    ("atlas", "message"),
    [
        (image(BOX[:2]), "grid of"),
        (image(BOX, (-1, 2, 4)), "another affine"),
        (image(BOX / 2), "interpolated"),
        ([1, 2], "2 labels"),
    ],
)
def test_an_atlas_must_be_on_the_grid_of_the_mask(atlas, message):
    with pytest.raises(InputError, match=message):
        Volume(image(BOX), atlas=atlas)


def test_a_plain_array_is_pointed_to_grid():
    with pytest.raises(InputError, match="Grid"):
        Volume(BOX)


def test_masking_gives_the_same_voxels_in_either_memory_order():
    rng = np.random.default_rng(0)
    mask, volumes = rng.random((3, 4, 5)) < 0.5, rng.random((2, 3, 4, 5))
    space = Volume(nib.Nifti1Image(mask.astype(np.uint8), np.eye(4)))
    as_in_a_file = np.moveaxis(np.asfortranarray(np.moveaxis(volumes, 0, -1)), -1, 0)
    for values in (volumes, as_in_a_file):
        np.testing.assert_array_equal(space.apply_mask(values), volumes[:, mask])
    with pytest.raises(InputError, match="shape"):
        space.apply_mask(as_in_a_file.swapaxes(1, 3))


@pytest.mark.parametrize("form", ["sform", "qform"])
def test_maps_keep_the_masks_standard_space(form):
    mask = nib.Nifti1Image(BOX, np.eye(4))
    mask.set_sform(None, 0)
    getattr(mask, f"set_{form}")(np.eye(4), "mni")
    space = space_from_arrays(*space_to_arrays(Volume(mask)))
    assert space.to_image(np.ones(space.size)).header.get_value_label("sform_code") == "mni"
