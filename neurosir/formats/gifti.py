"""GIFTI maps, meshes and labels."""

import base64
import gzip
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.gifti import GiftiDataArray, GiftiImage, GiftiLabel, GiftiMetaData
from nibabel.gifti.parse_gifti_fast import GiftiImageParser
from nibabel.gifti.util import array_index_order_codes, gifti_encoding_codes, gifti_endian_codes
from nibabel.nifti1 import data_type_codes, intent_codes

from . import base
from .base import Labels, Maps, Mesh, Unusable
from .colours import label_colours

POINTS, TRIANGLES, LABELS, NODES = (
    intent_codes.code[name] for name in ("pointset", "triangle", "label", "node index")
)
STRUCTURE = "AnatomicalStructurePrimary"


class _GuardedParser(GiftiImageParser):
    """nibabel's parser, without entities, stray external files or unbounded decompression."""

    def __init__(self) -> None:
        super().__init__(buffer_size=1 << 16, mmap=False)
        self.packed: list[str] | None = None
        self.claimed = 0

    def _create_parser(self) -> Any:
        parser = super()._create_parser()
        parser.EntityDeclHandler = base.refuse_entities
        return parser

    def StartElementHandler(self, name: str, attrs: dict[str, str]) -> None:
        if name == "Data":
            self.claimed += _size(self.da)
            base.check_memory(self.claimed)
            encoding = gifti_encoding_codes.label[self.da.encoding]
            if encoding == "External":
                _check_external(self.da, Path(self.fname).parent)
            elif encoding == "B64GZ":
                self.packed = []
                return
        super().StartElementHandler(name, attrs)

    def CharacterDataHandler(self, data: str) -> None:
        if self.packed is None:
            super().CharacterDataHandler(data)
        else:
            self.packed.append(data)

    def EndElementHandler(self, name: str) -> None:
        if self.packed is not None:
            self.da.data, self.packed = _inflate(self.da, "".join(self.packed)), None
        super().EndElementHandler(name)


def _dtype(array: GiftiDataArray) -> np.dtype:
    stored: Any = data_type_codes.dtype[array.datatype]
    return stored.newbyteorder(gifti_endian_codes.byteorder[array.endian])


def _size(array: GiftiDataArray) -> int:
    """Bytes that an array's header claims."""
    return math.prod(array.dims) * _dtype(array).itemsize


def _check_external(array: GiftiDataArray, folder: Path) -> None:
    """Allow only what SPM and CAT12 write: a .dat file in the same folder."""
    name = array.ext_fname
    if Path(name).name != name or not name.lower().endswith(".dat"):
        raise Unusable(f"points to the external file {name!r}. Only a .dat file beside it is read.")
    base.check_claim(array.ext_offset + _size(array), (folder / name).stat().st_size)


def _inflate(array: GiftiDataArray, text: str) -> np.ndarray:
    """Decompress an array, never past the size that its header gives."""
    packed, size = base64.b64decode(text), _size(array)
    base.check_claim(size, len(packed) * base.DEFLATE_RATIO)
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # With either a zlib or a gzip wrapper.
    data = stream.decompress(packed, size + 1)
    if len(data) != size or not stream.eof:
        raise Unusable(f"is damaged: an array's data do not match its stated shape {tuple(array.dims)}.")
    order: Any = array_index_order_codes.npcode[array.ind_ord]
    return np.frombuffer(data, _dtype(array)).reshape(array.dims, order=order)


def _load(path: Path) -> GiftiImage:
    parser = _GuardedParser()
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        parser.parse(fptr=file)
    if parser.img is None:
        raise Unusable("is XML, but not GIFTI.")
    return parser.img


def _structure(image: GiftiImage) -> str | None:
    """Maps state their anatomy at the top of the file, and meshes on their points."""
    stated = (holder.meta.get(STRUCTURE) for holder in (image, *image.darrays))
    return next((name for name in stated if name and name != "Invalid"), None)


def _columns(image: GiftiImage) -> np.ndarray:
    """(k, V) values of all arrays that are not geometry."""
    if any(array.intent == NODES for array in image.darrays):
        raise Unusable("is a sparse GIFTI file. Save it with one value for every vertex.")
    arrays = [array.data for array in image.darrays if array.intent not in (POINTS, TRIANGLES)]
    if not arrays:
        raise Unusable(base.MESH_NOT_MAP if image.darrays else "holds no values.")
    rows = [data.reshape(1, -1) if data.size == max(data.shape) else data.T for data in arrays]
    if len({row.shape[1:] for row in rows}) > 1 or rows[0].ndim != 2:
        raise Unusable(f"has arrays that are not maps of one mesh: {sorted({a.shape for a in arrays})}.")
    return np.concatenate(rows)


def from_image(image: GiftiImage) -> Maps:
    """The maps of a GIFTI image in memory."""
    structure = _structure(image)
    return Maps(base.as_floats(_columns(image)), None, "gifti", base.side_of(structure), structure)


def read_maps(path: Path, hemi: str | None, feature: str | int | None) -> Maps:
    """One map for each data array, or for each column of a two-dimensional one."""
    return from_image(_load(path))


def read_structure(path: Path) -> str | None:
    """The anatomy that the file states."""
    return _structure(_load(path))


def read_mesh(path: Path) -> Mesh:
    """Points and triangles, found by intent because their order varies."""
    arrays = {array.intent: array.data for array in reversed(_load(path).darrays)}
    if POINTS not in arrays or TRIANGLES not in arrays:
        raise Unusable(base.MAP_NOT_MESH)
    return arrays[POINTS], arrays[TRIANGLES]


def read_labels(path: Path) -> Labels:
    """(k, V) labels and the file's table of names."""
    image = _load(path)
    return _columns(image), {label.key: getattr(label, "label", "") for label in image.labeltable.labels}


def _meta(structure: str | None) -> GiftiMetaData:
    return GiftiMetaData({STRUCTURE: structure} if structure else {})


def write_map(path: Path, values: np.ndarray, structure: str | None) -> None:
    """Write (V,) values as float32, the only float type that GIFTI allows."""
    array = GiftiDataArray(values.astype(np.float32), "shape", meta={"Name": path.name.split(".")[0]})
    path.write_bytes(GiftiImage(darrays=[array], meta=_meta(structure)).to_bytes())


def write_mesh(path: Path, mesh: Mesh, structure: str | None) -> None:
    """Write a mesh, with its anatomy on the points, where Workbench looks for it."""
    points = GiftiDataArray(mesh[0].astype(np.float32), POINTS, meta=_meta(structure))
    points.meta["GeometricType"] = "Anatomical" if np.ptp(mesh[0], axis=0).all() else "Flat"
    path.write_bytes(GiftiImage(darrays=[points, GiftiDataArray(mesh[1], TRIANGLES)]).to_bytes())


def write_labels(path: Path, labels: np.ndarray, names: dict[int, str], structure: str | None) -> None:
    """Write (V,) int32 labels. Those without a name are transparent."""
    image = GiftiImage(darrays=[GiftiDataArray(labels, LABELS)], meta=_meta(structure))
    keys = sorted({*names, *np.unique(labels).tolist()})
    for key, colour in zip(keys, label_colours(len(keys)) / 255, strict=True):
        red, green, blue = colour.tolist()
        entry: Any = GiftiLabel(key, red, green, blue, float(key in names))
        entry.label = names.get(key, "???")
        image.labeltable.labels.append(entry)
    path.write_bytes(image.to_bytes())
