import numpy as np
from nibabel.gifti import GiftiDataArray, GiftiImage, GiftiMetaData

PATTERN = "surf/{participant_id}_hemi-{hemi}_thickness.shape.gii"


def sheet(rows, columns):
    """The coordinates and triangles of a bent rectangle."""
    x, y = np.indices((rows, columns)).reshape(2, -1)
    corner = np.flatnonzero((x < rows - 1) & (y < columns - 1))[:, None]
    faces = np.vstack([corner + np.array([0, 1, columns]), corner + np.array([1, columns + 1, columns])])
    return np.column_stack([x, y, np.sin(x)]), faces


def write_gifti(path, values, structure=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    meta = GiftiMetaData({"AnatomicalStructurePrimary": structure} if structure else {})
    GiftiImage(darrays=[GiftiDataArray(np.asarray(values, np.float32), "shape")], meta=meta).to_filename(path)
