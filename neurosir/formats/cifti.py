"""CIFTI-2 dense files, one surface structure at a time.

nibabel reads the container. The index is read here, because nibabel refuses a whole file over one structure
that it does not know, such as HippUnfold's dentate gyrus.
"""

from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

import nibabel as nib
import numpy as np

from . import base
from .base import Maps, Unusable
from .voxels import Stack

EXTENSION_CODE = 32


def _parse(xml: bytes) -> ElementTree.Element:
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, base.refuse_entities
    parser.Parse(xml, True)
    return builder.close()


def _surfaces(index: ElementTree.Element) -> dict[str, ElementTree.Element]:
    """Surface structures by their GIFTI names: CIFTI_STRUCTURE_CORTEX_LEFT is CortexLeft."""
    models = index.iterfind(
        ".//MatrixIndicesMap[@AppliesToMatrixDimension='1']/BrainModel[@ModelType='CIFTI_MODEL_TYPE_SURFACE']"
    )
    return {
        model.attrib["BrainStructure"].removeprefix("CIFTI_STRUCTURE_").title().replace("_", ""): model
        for model in models
    }


def _pick_structure(names: list[str], hemi: str | None) -> str:
    if not names:
        raise Unusable("is not a CIFTI file of values on surface vertices (dscalar).")
    found = [name for name in names if hemi in (None, base.side_of(name))]
    found = [name for name in found if "Dentate" not in name] or found
    if len(found) != 1:
        wanted = f"no single structure for side {hemi}" if hemi else "several structures"
        raise Unusable(f"has {wanted}: it holds {', '.join(names)}. Choose one with `hemi` or `feature`.")
    return found[0]


def _scatter(xml: bytes, data: np.ndarray, hemi: str | None, feature: str | int | None) -> Maps:
    """Place one structure's columns of the (k, grayordinates) data on the vertices that the index lists."""
    index = _parse(xml)
    surfaces = _surfaces(index)
    name = str(feature) if feature in surfaces else _pick_structure(list(surfaces), hemi)
    if feature not in (None, name):
        titles = [title.text or "" for title in index.iter("MapName")]
        data = data[[titles.index(base.choose(titles, feature, "map"))]]
    model = surfaces[name]
    start, count, size = (
        int(model.attrib[key]) for key in ("IndexOffset", "IndexCount", "SurfaceNumberOfVertices")
    )
    vertices = np.array(model.findtext("VertexIndices", "").split(), dtype=np.int64)
    fits = len(np.unique(vertices)) == count and 0 <= start <= data.shape[1] - count
    if not fits or vertices.min() < 0 or vertices.max() >= size:
        raise Unusable(f"is damaged: the vertices listed for {name} do not match its data.")
    base.check_memory(len(data) * size * data.itemsize)
    values = np.full((len(data), size), np.nan, data.dtype)
    values[:, vertices] = data[:, start : start + count]
    return Maps(values, None, "cifti", base.side_of(name), name)


def from_image(image: nib.Cifti2Image, hemi: str | None, feature: str | int | None) -> Maps:
    """The maps of a CIFTI image in memory."""
    return _scatter(image.header.to_xml(), base.as_floats(image.dataobj), hemi, feature)


def _open(path: Path) -> tuple[bytes, Stack]:
    """The index, and where the (k, grayordinates) matrix is."""
    with path.open("rb") as file:
        if not nib.Nifti2Header.may_contain_header(file.read(nib.Nifti2Header.sizeof_hdr)):
            raise Unusable("is truncated or not a CIFTI-2 file: it does not start with a NIfTI-2 header.")
        file.seek(0)
        header = nib.Nifti2Header.from_fileobj(file, check=False)
    indices = [note.content for note in header.extensions if note.get_code() == EXTENSION_CODE]
    shape = header.get_data_shape()[4:]
    if not indices or len(shape) != 2:
        raise Unusable("is a NIfTI-2 file without a CIFTI matrix.")
    slope, intercept = header.get_slope_inter()
    offset, dtype = header.get_data_offset(), header.get_data_dtype()
    matrix = Stack(path, offset, dtype, shape, 1, None, "cifti", slope or 1.0, intercept or 0.0)
    return indices[0], matrix


def count_maps(path: Path) -> int:
    """The number of maps, which all structures share."""
    return _open(path)[1].shape[0]


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One structure on all its vertices, with NaN where the file has no value."""
    index, matrix = _open(path)
    return _scatter(index, matrix.read().values[0], hemi, feature)
