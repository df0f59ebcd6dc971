"""Standard spaces that come with nilearn and need no download."""

import numpy as np

from neurosir import formats
from neurosir.spaces import Joined, Surface, Volume

from .dataset import Dataset, check_choice

FSAVERAGE = (
    "Fischl B, Sereno MI, Tootell RBH, Dale AM (1999). High-resolution intersubject averaging and a "
    "coordinate system for the cortical surface. Human Brain Mapping 8(4), 272-284."
)
ICBM152 = (
    "Fonov V, Evans AC, Botteron K, et al. (2011). Unbiased average age-appropriate atlases for pediatric "
    "studies. NeuroImage 54(1), 313-327. doi:10.1016/j.neuroimage.2010.07.033"
)
SIDES = {"L": "left", "R": "right"}


def _cortex(files: dict[str, str], hemi: str) -> Surface:
    white, faces = formats.read_mesh(files[f"white_{SIDES[hemi]}"])
    pial, _ = formats.read_mesh(files[f"pial_{SIDES[hemi]}"])
    # The flat map has the medial wall cut away, and thin cuts through the cortex, which must stay in.
    _, flat_faces = formats.read_mesh(files[f"flat_{SIDES[hemi]}"])
    thickness = formats.read_maps(files[f"thick_{SIDES[hemi]}"]).values[0]
    included = np.isin(np.arange(len(white)), flat_faces) | (thickness > 1)
    return Surface((white + pial) / 2, faces, hemi=hemi, included=included)


def load_fsaverage5(*, hemi: str | None = None) -> Dataset:
    """FreeSurfer's fsaverage5 at mid-thickness, 10,242 vertices a side, without most of the medial wall.

    Parameters
    ----------
    hemi : "L" or "R", optional
        One side as a `Surface`. By default both, as a `Joined` space.
    """
    from nilearn.datasets import fetch_surf_fsaverage

    check_choice("hemi", hemi, ["L", "R", None])
    files = fetch_surf_fsaverage("fsaverage5")
    sides = {side: _cortex(files, side) for side in hemi or "LR"}
    terms = "Part of FreeSurfer, whose licence applies. Read from the installed nilearn."
    return Dataset(sides[hemi] if hemi else Joined(sides), (FSAVERAGE,), terms)


def load_grey_matter_mask(resolution: int = 2) -> Dataset:
    """nilearn's grey-matter mask of the ICBM152 2009a template, with voxels of ``resolution`` mm."""
    from nilearn.datasets import load_mni152_gm_mask

    check_choice("resolution", resolution, range(1, 11))
    terms = "The McConnell Brain Imaging Centre's terms for ICBM152 apply. Read from the installed nilearn."
    return Dataset(Volume(load_mni152_gm_mask(resolution=resolution)), (ICBM152,), terms)
