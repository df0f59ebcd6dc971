"""Files as the real tools wrote them, against a second reading."""

import nibabel as nib
import numpy as np
from numpy.testing import assert_array_equal

from neurosir import formats


def found(real_data, *patterns):
    files = [f for top in ("formats", "templates") for p in patterns for f in (real_data / top).rglob(p)]
    assert files
    return files


def test_gifti(real_data):
    for path in found(real_data, "*.gii"):
        image = nib.load(path)
        if path.name.endswith(".surf.gii"):
            for ours, intent in zip(formats.read_mesh(path), ("pointset", "triangle"), strict=True):
                assert_array_equal(ours, image.agg_data(intent))
            continue
        maps = formats.read_maps(path)
        assert_array_equal(maps.values, [array.data.ravel() for array in image.darrays])
        if path.name.startswith("sub-"):
            assert f"hemi-{maps.hemi}" in path.name
        if path.name.endswith(".label.gii"):
            labels, names = formats.read_labels(path)
            assert_array_equal(labels, maps.values[0])
            assert names[2] == "CA1" and 0 not in names


def test_volumes_and_overlays(real_data):
    for path in [
        *found(real_data, "*.nii.gz", "*.hdr", "*.img", "*.mg?"),
        real_data / "volumes/contrasts.nii.gz",
    ]:
        image, maps = nib.load(path), formats.read_maps(path)
        assert_array_equal(np.moveaxis(maps.values, 0, -1).squeeze(), image.get_fdata().squeeze())
        assert maps.affine is None if maps.kind == "mgh" else np.array_equal(maps.affine, image.affine)


def test_cifti(real_data):
    for path in found(real_data, "*.dscalar.nii"):
        image = nib.load(path)
        for name, columns, model in image.header.get_axis(1).iter_structures():
            values = formats.read_maps(path, hemi="L" if name.endswith("LEFT") else "R").values
            assert_array_equal(values[:, model.vertex], image.get_fdata()[:, columns])
            assert np.isnan(values[0]).sum() == model.nvertices[name] - len(model)


def test_freesurfer(real_data):
    for path in found(real_data, "*lh.thickness", "*lh.curv"):
        assert_array_equal(formats.read_maps(path).values[0], np.fromfile(path, ">f4", offset=15))
    for path in found(real_data, "*.pial"):
        coords, faces = formats.read_mesh(path)
        start = path.read_bytes().index(b"\n\n") + 10
        assert_array_equal(coords.ravel(), np.fromfile(path, ">f4", 3 * 10242, offset=start))
        assert_array_equal(faces.ravel(), np.fromfile(path, ">i4", 3 * 20480, offset=start + 12 * 10242))
    for path in found(real_data, "*.annot"):
        (labels, names), (expected, _, table) = formats.read_labels(path), nib.freesurfer.read_annot(path)
        assert_array_equal(labels, expected)
        assert len(names) > 40 and all(table[key].decode() == name for key, name in names.items())


def test_vtk(real_data):
    for path in found(real_data, "*.vtk"):
        words = path.read_text().split()

        def after(word, skip, count, words=words):
            return np.array(words[words.index(word) + skip :][:count], np.float32)

        coords, faces = formats.read_mesh(path)
        assert len(faces) == 2 * len(coords) - 4  # Closed surfaces without handles.
        assert_array_equal(coords.ravel(), after("POINTS", 3, coords.size))
        if "CONNECTIVITY" in words:
            assert_array_equal(faces.ravel(), after("CONNECTIVITY", 2, faces.size))
            assert_array_equal(formats.read_maps(path).values[0], after("thickness", 4, len(coords)))
        else:
            assert_array_equal(faces, after("POLYGONS", 3, 4 * len(faces)).reshape(-1, 4)[:, 1:])
