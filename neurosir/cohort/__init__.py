"""The people of a study: their table, their covariates and their images."""

from neurosir.cohort.cohort import Cohort
from neurosir.cohort.convert import as_images
from neurosir.cohort.encoder import CovariateEncoder
from neurosir.cohort.images import Images

__all__ = ["Cohort", "CovariateEncoder", "Images", "as_images"]
