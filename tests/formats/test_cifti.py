import nibabel as nib
import numpy as np
import pytest
from nibabel.cifti2 import BrainModelAxis, ScalarAxis

from neurosir import formats
from neurosir.errors import InputError

NAN = np.nan


def image(first="CortexLeft", second="CortexRight"):
    models = BrainModelAxis.from_surface([3, 0, 1], 5, first) + BrainModelAxis.from_surface([2], 4, second)
    return nib.Cifti2Image(np.arange(8, dtype=np.float32).reshape(2, 4), (ScalarAxis(["a", "b"]), models))


def test_values_go_to_the_listed_vertices(tmp_path):
    path = tmp_path / "a.dscalar.nii"
    image().to_filename(path)
    for source in (path, image()):
        left, right = (formats.read_maps(source, hemi=side) for side in "LR")
        np.testing.assert_array_equal(left.values, [[1, 2, NAN, 0, NAN], [5, 6, NAN, 4, NAN]])
        np.testing.assert_array_equal(right.values, [[NAN, NAN, 3, NAN], [NAN, NAN, 7, NAN]])
        assert (left.hemi, right.hemi) == ("L", "R")
    np.testing.assert_array_equal(formats.read_maps(path, hemi="R", feature="b").values, right.values[1:])
    assert formats.count_maps(path) == 2 and formats.count_maps(path, hemi="L", feature="b") == 1
    with pytest.raises(InputError, match="several structures: it holds CortexLeft, CortexRight"):
        formats.read_maps(path)


def test_a_file_with_the_dentate_gyrus_loads(tmp_path):
    path = tmp_path / "a.dscalar.nii"
    image("HippocampusLeft", "DiencephalonVentralLeft").to_filename(path)
    path.write_bytes(path.read_bytes().replace(b'DIENCEPHALON_VENTRAL_LEFT"', b'HIPPOCAMPUS_DENTATE_LEFT" '))
    assert formats.read_maps(path, hemi="L").structure == "HippocampusLeft"
    assert formats.read_maps(path, feature="HippocampusDentateLeft").values[:, 2].tolist() == [3, 7]
    with pytest.raises(InputError, match="side R"):
        formats.read_maps(path, hemi="R")


def test_a_vertex_outside_the_surface_is_refused(tmp_path):
    path = tmp_path / "a.dscalar.nii"
    path.write_bytes(image().to_bytes().replace(b">3 0 1<", b">9 0 1<"))
    with pytest.raises(InputError, match="do not match"):
        formats.read_maps(path, hemi="L")
