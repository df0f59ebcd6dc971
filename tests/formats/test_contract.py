"""What holds for every format. The files come from other writers than ours."""

import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from scipy.io import savemat

from neurosir import formats
from neurosir.errors import InputError
from neurosir.formats.base import side_in_name

RNG = np.random.default_rng(0)
SURFACE = RNG.normal(size=40).astype(np.float32)
SURFACE[[3, 7]] = 0, np.nan
MATRIX = RNG.normal(size=(100, 150)).astype(np.float32)
VOLUME = RNG.normal(size=(4, 5, 6)).astype(np.float32)
VOLUME[0, 0, :2] = 0, np.nan
COORDS = RNG.normal(size=(40, 3)).astype(np.float32)
FACES = (np.arange(38)[:, None] + np.arange(3)).astype(np.int32)
AFFINE = np.array([[-2.0, 0, 0, 10], [0, 3, 0, -20], [0, 0, 4, 5], [0, 0, 0, 1]])


def gifti(path, values):
    nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(values)]).to_filename(path)


def cifti(path, values):
    axes = nib.cifti2.ScalarAxis(["a"]), nib.cifti2.BrainModelAxis.from_surface(range(40), 40, "CortexLeft")
    nib.Cifti2Image(values[None], axes).to_filename(path)


def image(kind):
    return lambda path, values: kind(values, AFFINE).to_filename(path)


def overlay(path, values):
    nib.MGHImage(values[:, None, None], np.eye(4)).to_filename(path)


def mfile(path, values):
    lines = [f"Vertex {i + 1} 0 0 {i} {{Jfeature=({float(v)} 1 2 3 4 5 6)}}" for i, v in enumerate(values)]
    path.write_text("\n".join(lines + [f"Face {i} {i} {i + 1} {i + 2}" for i in range(1, 39)]))


def vtk(path, values):
    head = "# vtk DataFile Version 3.0\nx\nASCII\nDATASET POLYDATA\nPOINTS 40 float\n" + "0 0 0\n" * 40
    data = "POINT_DATA 40\nSCALARS t float\nLOOKUP_TABLE default\n" + "\n".join(map(str, values.tolist()))
    path.write_text(head + data)


CASES = {
    "a.shape.gii": ("gifti", SURFACE, gifti),
    "a.gii.gz": ("gifti", SURFACE, gifti),
    "a.dscalar.nii": ("cifti", SURFACE, cifti),
    "lh.thickness": ("freesurfer", SURFACE, nib.freesurfer.write_morph_data),
    "lh.a.mgh": ("mgh", SURFACE, overlay),
    "a.mgz": ("mgh", VOLUME, image(nib.MGHImage)),
    "a.nii": ("nifti", VOLUME, image(nib.Nifti1Image)),
    "two.nii": ("nifti", VOLUME, image(nib.Nifti2Image)),
    "A.NII.GZ": ("nifti", VOLUME, image(nib.Nifti1Image)),
    "a.img": ("nifti", VOLUME, image(nib.Spm2AnalyzeImage)),
    "thick_17.raw": ("raw", SURFACE, lambda path, values: values.astype("<f4").tofile(path)),
    "a.m": ("m", SURFACE, mfile),
    "a.vtk": ("vtk", SURFACE, vtk),
    "a.npy": ("npy", MATRIX, lambda path, values: np.save(path, np.asfortranarray(values, ">f4"))),
    "a.txt": ("matrix", MATRIX, np.savetxt),
    "a.mat": ("matrix", MATRIX, lambda path, values: savemat(path, {"x": values})),
}


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    kind, values, write = CASES[request.param]
    write(tmp_path / request.param, values)
    return tmp_path / request.param, kind, values


def refusal(read, path):
    with pytest.raises(InputError) as caught:
        read(path)
    assert str(path) in str(caught.value)
    return str(caught.value).replace(str(path), "")


def test_values_come_back_exactly_and_ready_for_numba(case):
    path, kind, values = case
    maps = formats.read_maps(str(path))
    np.testing.assert_array_equal(maps.values, values[None])
    assert maps.kind == kind
    assert maps.values.dtype in (np.dtype("=f4"), np.dtype("=f8"))
    in_file_order = values.ndim == 3 and kind in ("nifti", "mgh")
    assert maps.values.flags["F_CONTIGUOUS" if in_file_order else "C_CONTIGUOUS"]
    assert maps.values.flags.writeable
    assert np.allclose(maps.affine, AFFINE) if values.ndim == 3 else maps.affine is None
    assert formats.count_maps(path) == 1
    np.testing.assert_array_equal([block.values for block in formats.iter_maps(path)], [maps.values])


def test_a_written_map_reads_back(case):
    path, kind, values = case
    affine = AFFINE if values.ndim == 3 else None
    stem = path.parent / "hemi-L_0.5"
    written = formats.write_map(stem, values.astype(float), kind=kind, affine=affine, mesh=(COORDS, FACES))
    assert written.name.startswith("hemi-L_0.5.")
    maps = formats.read_maps(written)
    np.testing.assert_array_equal(maps.values[0].astype(np.float32), values)
    assert maps.kind == kind.replace("cifti", "gifti")
    assert affine is None or np.allclose(maps.affine, AFFINE)
    with pytest.raises(InputError, match="already exists"):
        formats.write_map(stem, values, kind=kind, affine=affine, mesh=(COORDS, FACES))


def test_a_written_label_map_reads_back(case):
    path, kind, values = case
    labels = np.arange(values.size).reshape(values.shape) % 4
    written = formats.write_map(path.parent / "r", labels, kind=kind, affine=AFFINE, mesh=(COORDS, FACES))
    found, names = formats.read_labels(written)
    np.testing.assert_array_equal(found, labels)
    assert names == {1: "1", 2: "2", 3: "3"}


@pytest.mark.parametrize("read", [formats.read_maps, formats.read_mesh, formats.read_labels])
def test_missing_empty_and_folder_name_the_file(case, read):
    path = case[0]
    path.write_bytes(b"")
    assert "is empty" in refusal(read, path)
    path.unlink()
    assert "does not exist" in refusal(read, path)
    path.mkdir()
    assert "is a folder" in refusal(read, path)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.7])
def test_a_truncated_file_names_itself(case, share):
    path, kind, _ = case
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share) // 4 * 4 + 1] if path.suffix != ".txt" else data[:-999])
    message = refusal(formats.read_maps, path)
    assert "truncated" in message or "not a full matrix" in message or (kind == "vtk" and "mesh" in message)


def test_another_kind_of_file_names_itself(case):
    case[0].write_text("<html><body>Please log in to download this file.</body></html>\n")
    assert refusal(formats.read_maps, case[0])


def test_a_map_is_not_a_mesh(case):
    if case[1] == "m":  # It holds both.
        np.testing.assert_array_equal(formats.read_mesh(case[0])[1], FACES)
    else:
        assert "mesh" in refusal(formats.read_mesh, case[0])


@pytest.mark.parametrize("name", ["a.surf.gii", "lh.pial", "a.vtk", "a.m"])
def test_meshes_read_back_and_are_not_maps(tmp_path, name):
    path = formats.write_mesh(tmp_path / name, COORDS, FACES)
    coords, faces = formats.read_mesh(path)
    assert (coords.dtype, faces.dtype) == (np.float64, np.int32)
    np.testing.assert_array_equal(coords.astype(np.float32), COORDS)
    np.testing.assert_array_equal(faces, FACES)
    assert "is a mesh, not a map" in refusal(formats.read_maps, path)
    path.write_bytes(path.read_bytes()[:-60])
    assert "truncated" in refusal(formats.read_mesh, path)
    with pytest.raises(InputError, match="outside its 40"):
        formats.write_mesh(tmp_path / f"bad{name}", COORDS, FACES + 1)
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a.label.gii", "lh.a.annot", "a.nii.gz"])
def test_labels_read_back_with_their_names(tmp_path, name):
    labels = np.array([1, 5, 5, 0, 2, 1]).reshape((1, 2, 3) if "nii" in name else -1)
    names = {1: "<Sub> & co", 2: "CA1", 5: "Région"}
    found, table = formats.read_labels(formats.write_labels(tmp_path / name, labels, names, affine=AFFINE))
    assert table == names and found.dtype == np.int32
    assert [table.get(key) for key in found.flat] == [names.get(key) for key in labels.flat]


def test_a_link_without_its_content_says_so(tmp_path):
    (tmp_path / "a.nii.gz").symlink_to(tmp_path / "annex")
    assert "datalad get" in refusal(formats.read_maps, tmp_path / "a.nii.gz")


def test_reading_images_imports_no_heavy_library():
    code = (
        "import sys; from neurosir.formats import read_maps; print({'pandas', 'nilearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("side", "names"),
    [
        ("L", ["sub-1_hemi-L_rh_x.gii", "lh.rh.thickness.mgh", "s1.lh.mgh", "100307.L.thickness.shape.gii"]),
        ("R", ["rh.white", "s1_rh.mgh", "rh_s1.mgh", "S1200.R.midthickness.surf.gii"]),
        ("L", ["s1_LHippo_60k.m", "thick_17.raw", "atlas_10.m"]),
        ("R", ["s1_RHippo_60k.m", "LogJacs_53.raw", "resliced_mesh_53.m"]),
        (None, ["thick_17.npy", "thick_20.raw", "sub_53.m"]),
        (None, ["sub-rh_x.mgh", "s1_lh_rh.npy", "s1_RH.npy", "lh/s1.mgh", "myrh.mgh", "s1.32k_fs_LR.gii"]),
    ],
)
def test_the_side_in_a_name(side, names):
    assert [side_in_name(name) for name in names] == [side] * len(names)
