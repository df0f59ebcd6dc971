"""The people of a study: their table, their covariates and their images."""

from neurosir.cohort.cohort import Cohort
from neurosir.cohort.columns import find_column
from neurosir.cohort.convert import as_images
from neurosir.cohort.encoder import CovariateEncoder
from neurosir.cohort.images import Images
from neurosir.cohort.patterns import fill_side, has_side

__all__ = ["Cohort", "CovariateEncoder", "Images", "as_images", "fill_side", "find_column", "has_side"]
