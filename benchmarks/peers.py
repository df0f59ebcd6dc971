"""The peers: nilearn's decoders at their defaults, and ridge tuned by leave-one-out.

Each returns a coefficient map in the units of the input, so that all are scored alike: nilearn standardises
every voxel, which is undone here, and FREM's weights are shared out over the voxels of each cluster.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import nibabel as nib
import numpy as np
from nilearn import decoding
from nilearn.regions import ReNA
from sklearn.linear_model import RidgeCV

from neurosir.simulate import Study


class SharedOut(ReNA):
    """A weight on a cluster's mean is that weight over the cluster's size on each of its voxels."""

    def inverse_transform(self, reduced: np.ndarray) -> np.ndarray:
        return super().inverse_transform(reduced / self.sizes_)


def as_images(study: Study) -> tuple[nib.Nifti1Image, nib.Nifti1Image]:
    """A study on a grid as a 4-D image and its mask."""
    shape = (*study.space.shape, 1)[:3]
    stack = np.moveaxis(study.X.reshape(-1, *shape), 0, -1)
    return nib.Nifti1Image(stack, np.eye(4)), nib.Nifti1Image(np.ones(shape, np.uint8), np.eye(4))


def decode(regressor: Any, classifier: Any, study: Study, **settings: Any) -> np.ndarray:
    images, mask = as_images(study)
    model = (regressor if study.kind == "continuous" else classifier)(mask=mask, verbose=0, **settings)
    with patch("nilearn.decoding.decoder.ReNA", SharedOut):
        model.fit(images, study.y)
    return np.ravel(model.coef_) / study.X.std(axis=0, ddof=1)


def ridge(study: Study) -> np.ndarray:
    penalties = study.X.var(axis=0).sum() * np.logspace(-5, 3, 33)
    return RidgeCV(penalties).fit(study.X.astype(float), study.y).coef_


space_net = partial(decode, decoding.SpaceNetRegressor, decoding.SpaceNetClassifier)
PEERS: dict[str, Callable[[Study], np.ndarray]] = {
    "tv-l1": partial(space_net, penalty="tv-l1"),
    "graphnet": partial(space_net, penalty="graph-net"),
    "frem": partial(decode, decoding.FREMRegressor, decoding.FREMClassifier),
    "ridge": ridge,
}
