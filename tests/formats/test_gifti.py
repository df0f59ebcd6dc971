import base64
import re
import tracemalloc
import zlib

import nibabel as nib
import numpy as np
import pytest
from nibabel.gifti import GiftiDataArray, GiftiImage

from neurosir import formats
from neurosir.errors import InputError

VALUES = np.arange(6, dtype=np.float32)
COORDS, FACES = np.eye(3, dtype=np.float32), np.array([[0, 1, 2]], np.int32)


def save(path, *arrays):
    GiftiImage(darrays=list(arrays)).to_filename(path)
    return path


def edited(tmp_path, *replacements):
    text = GiftiImage(darrays=[GiftiDataArray(VALUES)]).to_bytes().decode()
    for pattern, new in replacements:
        text, count = re.subn(pattern, new, text)
        assert count == 1
    (tmp_path / "a.gii").write_text(text)
    return tmp_path / "a.gii"


def external(tmp_path, name):
    changes = ("GZipBase64Binary", "ExternalFileBinary"), ('FileName=""', f'FileName="{name}"')
    return edited(tmp_path, *changes, ("<Data>.*</Data>", "<Data/>"))


@pytest.mark.parametrize("encoding", ["ASCII", "B64BIN", "B64GZ"])
def test_each_array_is_a_map(tmp_path, encoding):
    path = save(tmp_path / "a.gii", *(GiftiDataArray(VALUES + i, encoding=encoding) for i in range(3)))
    for source in (path, nib.load(path)):
        np.testing.assert_array_equal(formats.read_maps(source).values, VALUES + np.arange(3)[:, None])
    assert [len(block.values) for block in formats.iter_maps(path, size=2)] == [2, 1]


@pytest.mark.parametrize("order", ["C", "F"])
def test_each_column_is_a_map(tmp_path, order):
    path = save(tmp_path / "a.gii", GiftiDataArray(VALUES.reshape(3, 2), ordering=order))
    assert formats.read_maps(path).values.tolist() == [[0, 2, 4], [1, 3, 5]]


def test_big_endian(tmp_path):
    data = base64.b64encode(zlib.compress(VALUES.astype(">f4").tobytes())).decode()
    path = edited(tmp_path, ("LittleEndian", "BigEndian"), ("<Data>.*</Data>", f"<Data>{data}</Data>"))
    np.testing.assert_array_equal(formats.read_maps(path).values[0], VALUES)


def test_arrays_are_found_by_intent(tmp_path):
    arrays = GiftiDataArray(VALUES[:3]), GiftiDataArray(FACES, "triangle"), GiftiDataArray(COORDS, "pointset")
    path = save(tmp_path / "a.gii", *arrays)
    np.testing.assert_array_equal(formats.read_mesh(path)[0], COORDS)
    assert formats.read_maps(path).values.tolist() == [[0, 1, 2]]


def test_subfields_stored_as_floats_without_a_table(tmp_path):
    path = save(tmp_path / "sub-1_label-hipp_subfields.label.gii", GiftiDataArray(VALUES))
    labels, names = formats.read_labels(path)
    assert labels.tolist() == [0, 1, 2, 3, 4, 5]
    assert names == {1: "Subiculum", 2: "CA1", 3: "CA2", 4: "CA3", 5: "CA4"}
    assert formats.read_labels(path.rename(tmp_path / "lobes.label.gii"))[1][2] == "2"
    with pytest.raises(InputError, match="not whole numbers"):
        formats.read_labels(save(path, GiftiDataArray(VALUES / 2)))


def test_sparse_files_are_refused(tmp_path):
    path = save(tmp_path / "a.gii", GiftiDataArray(FACES[0], "node index"), GiftiDataArray(VALUES[:3]))
    with pytest.raises(InputError, match="sparse"):
        formats.read_maps(path)


def test_a_dat_file_beside_it_is_read(tmp_path):
    VALUES.tofile(tmp_path / "a.dat")
    np.testing.assert_array_equal(formats.read_maps(external(tmp_path, "a.dat")).values[0], VALUES)
    VALUES[:3].tofile(tmp_path / "a.dat")
    with pytest.raises(InputError, match="truncated"):
        formats.read_maps(tmp_path / "a.gii")


@pytest.mark.parametrize("name", ["../other.dat", "{root}/other.dat", "notes.txt"])
def test_no_other_external_file_is_read(tmp_path, name):
    (tmp_path / "in").mkdir()
    for file in ("other.dat", "in/notes.txt"):
        VALUES.tofile(tmp_path / file)
    with pytest.raises(InputError, match="external file"):
        formats.read_maps(external(tmp_path / "in", name.format(root=tmp_path)))


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "notes.txt"'])
def test_entities_are_refused(tmp_path, entity):
    with pytest.raises(InputError, match="entities"):
        formats.read_maps(edited(tmp_path, ("<!DOCTYPE[^>]*>", f"<!DOCTYPE GIFTI [<!ENTITY e {entity}>]>")))


def test_false_sizes_are_refused_without_allocating(tmp_path):
    swollen = base64.b64encode(zlib.compress(bytes(30_000_000))).decode()
    for change, cause in [
        (('Dim0="6"', 'Dim0="9000000000000"'), "memory"),
        (('Dim0="6"', 'Dim0="90000000"'), "header claims"),
        (("<Data>.*</Data>", f"<Data>{swollen}</Data>"), "do not match"),
    ]:
        path, read = edited(tmp_path, change), formats.read_maps
        tracemalloc.start()
        with pytest.raises(InputError, match=cause):
            read(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 3e6


def test_written_files_state_what_workbench_needs(tmp_path):
    shape = formats.write_map(tmp_path / "coef", VALUES.astype(float), kind="gifti", hemi="R")
    assert shape.name == "coef.shape.gii" and formats.read_maps(shape).hemi == "R"
    assert nib.load(shape).meta["AnatomicalStructurePrimary"] == "CortexRight"
    assert nib.load(shape).darrays[0].data.dtype == np.float32
    mesh = formats.write_mesh(tmp_path / "a.surf.gii", COORDS, FACES, "L", structure="HippocampusLeft")
    assert nib.load(mesh).darrays[0].meta["AnatomicalStructurePrimary"] == "HippocampusLeft"
    assert formats.read_structure(mesh) == "HippocampusLeft"
    assert nib.load(mesh).darrays[0].meta["GeometricType"] == "Anatomical"
    regions = formats.write_map(tmp_path / "regions", np.array([0, 2, 1]), kind="gifti", hemi="L")
    assert regions.name == "regions.label.gii" and nib.load(regions).agg_data("label").dtype == np.int32
    assert [label.alpha for label in nib.load(regions).labeltable.labels] == [0, 1, 1]
