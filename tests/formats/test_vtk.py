import numpy as np
import pytest

from neurosir import formats
from neurosir.errors import InputError

POINTS = [0, 0, 0, 1, 0, 0, 0, 1, 0]
SECTIONS = [
    ("FIELD FieldData 1\nTIME 1 3 double", [7, 7, 7], ">f8"),
    ("POINTS 3 float", POINTS, ">f4"),
    ("METADATA\nINFORMATION 0\n\nPOLYGONS 2 3\nOFFSETS vtktypeint64", [0, 3], ">i8"),
    ("CONNECTIVITY vtktypeint64", [2, 0, 1], ">i8"),
    ("CELL_DATA 1\nSCALARS thickness float\nLOOKUP_TABLE default", [9], ">f4"),
    ("POINT_DATA 3\nNORMALS n float", POINTS, ">f4"),
    ("SCALARS thickness short 1\nLOOKUP_TABLE default", [10, 32, 10], ">i2"),  # Line ends and a space.
    ("FIELD FieldData 2\nlog%20J 1 3 double", [4, 5, 6], ">f8"),
    ("shift 3 3 float", POINTS, ">f4"),
]


def save(tmp_path, sections, binary=False):
    data = f"# vtk DataFile Version 5.1\n\n{'BINARY' if binary else 'ASCII'}\nDATASET POLYDATA\n".encode()
    for header, numbers, dtype in sections:
        block = np.array(numbers, dtype).tobytes() if binary else " ".join(map(str, numbers)).encode()
        data += header.encode() + b"\n" + block + b"\n"
    (tmp_path / "a.vtk").write_bytes(data)
    return tmp_path / "a.vtk"


@pytest.mark.parametrize("binary", [False, True])
def test_point_arrays_are_told_from_the_rest(tmp_path, binary):
    path = save(tmp_path, SECTIONS, binary)
    coords, faces = formats.read_mesh(path)
    assert coords.ravel().tolist() == POINTS and faces.tolist() == [[2, 0, 1]]
    assert formats.read_maps(path, feature="thickness").values.tolist() == [[10, 32, 10]]
    assert formats.read_maps(path, feature="log J").values.tolist() == [[4, 5, 6]]
    with pytest.raises(InputError, match=r"several point arrays: thickness, log J\."):
        formats.read_maps(path)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        (("POLYGONS 1 5", [4, 0, 1, 2, 0], ""), "three corners"),
        (("POINTS 99999999999 float", [1], ""), "claims"),
    ],
)
def test_quadrilaterals_and_false_counts_are_refused(tmp_path, section, cause):
    with pytest.raises(InputError, match=cause):
        formats.read_mesh(save(tmp_path, [SECTIONS[1], section]))
