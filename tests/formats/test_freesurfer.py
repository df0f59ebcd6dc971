import struct

import nibabel as nib
import numpy as np
import pytest

from neurosir import formats
from neurosir.errors import InputError


def label_file(tmp_path, claimed, vertices):
    rows = "".join(f"{vertex}  1.0  2.0  3.0 0.0\n" for vertex in vertices)
    (tmp_path / "lh.cortex.label").write_text(f"#!ascii label\n{claimed}\n{rows}")
    return tmp_path / "lh.cortex.label"


def test_cortex_label(tmp_path):
    path = label_file(tmp_path, 3, [3, 0, 1])
    labels, names = formats.read_labels(path, size=6)
    assert labels.tolist() == [1, 1, 0, 1, 0, 0] and names == {1: "cortex"}
    with pytest.raises(InputError, match="vertex 3, but the mesh has 3"):
        formats.read_labels(path, size=3)
    with pytest.raises(InputError, match="truncated"):
        formats.read_labels(label_file(tmp_path, 4, [3, 0, 1]))


def test_a_colour_outside_the_table_is_unlabelled(tmp_path):
    path = tmp_path / "lh.a.annot"
    table = np.array([[10, 0, 0, 0], [20, 0, 0, 0], [30, 0, 0, 0]])
    nib.freesurfer.write_annot(path, np.array([1, 2, 0, -1, 1]), table, ["unknown", "a", "b"])
    data = path.read_bytes()
    path.write_bytes(data[:8] + struct.pack(">i", 15) + data[12:])
    labels, names = formats.read_labels(path)
    assert labels.tolist() == [-1, 2, 0, -1, 1] and names == {1: "a", 2: "b"}
    for length in (20, len(data) - 6):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match="truncated"):
            formats.read_labels(path)


@pytest.mark.parametrize(
    ("start", "read"), [(b"\xff\xff\xff", formats.read_maps), (b"\xff\xff\xfeby\n\n", formats.read_mesh)]
)
def test_a_false_vertex_count_is_refused(tmp_path, start, read):
    (tmp_path / "lh.x").write_bytes(start + struct.pack(">3i", 2**31 - 1, 5, 1) + bytes(40))
    with pytest.raises(InputError, match="header claims"):
        read(tmp_path / "lh.x")
