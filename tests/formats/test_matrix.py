"""Text, .mat and .npy arrays."""

import numpy as np
import pytest
from scipy.io import savemat

from neurosir import formats
from neurosir.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "  1.5  2\n 3e0 -4\n",
        "1.5,2\r\n3,-4\r\n,\r\n",
        '\ufeff"1.5", 2\n\n3, -4',
        "1,5;2\n3;-4\n",
        "1,5\t2\t\n3\t-4\t\n",
        "# radial distance, mm\n1.5 2\n3 -4\n",
    ],
)
def test_text_as_programs_save_it(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert formats.read_maps(tmp_path / "a.txt").values.tolist() == [[[1.5, 2], [3, -4]]]


@pytest.mark.parametrize("text", ["id,age\n1,2\n", "1,,3\n4,5,6\n", "1\t\t3\n4\t\t6\n", "1 2\n3\n"])
def test_headers_and_gaps_are_refused(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match="not a full matrix"):
        formats.read_maps(tmp_path / "a.csv")


def test_a_column_is_a_vector(tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n3\n")
    assert formats.read_maps(tmp_path / "a.txt").values.tolist() == [[1, 2, 3]]


def test_matlab_variables_are_chosen_by_name(tmp_path):
    savemat(tmp_path / "a.mat", {"a": np.eye(2), "b": [[1, 2, 3], [4, 5, 6]], "id": "x1", "age": 70})
    assert formats.read_maps(tmp_path / "a.mat", feature="b").values.tolist() == [[[1, 2, 3], [4, 5, 6]]]
    with pytest.raises(InputError, match=r"several variables: a, b\."):
        formats.read_maps(tmp_path / "a.mat")


def test_npy_never_unpickles(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"a": 1}]))
    with pytest.raises(InputError, match="type object"):
        formats.read_maps(tmp_path / "a.npy")


def test_npy_with_a_false_shape_is_refused(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (10**13,)}
        )
    with pytest.raises(InputError, match="header claims"):
        formats.read_maps(tmp_path / "a.npy")
