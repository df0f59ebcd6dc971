"""Public templates and studies, each as a ready space or cohort with its citations and terms."""

from .dataset import Dataset
from .download import DownloadError
from .fink import fetch_fink
from .hippocampus import fetch_hippocampus_template
from .oasis import fetch_oasis
from .standard import load_fsaverage5, load_grey_matter_mask
from .thalamus import fetch_thalamus

__all__ = [
    "Dataset",
    "DownloadError",
    "fetch_fink",
    "fetch_hippocampus_template",
    "fetch_oasis",
    "fetch_thalamus",
    "load_fsaverage5",
    "load_grey_matter_mask",
]
