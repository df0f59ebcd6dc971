"""Colours for label tables."""

import numpy as np


def label_colours(count: int) -> np.ndarray:
    """(count, 3) RGB bytes, all different and none black, as FreeSurfer tells labels apart by colour."""
    # An odd multiplier visits each of the 2**24 colours once, in an order that sets neighbours apart.
    packed = np.arange(1, count + 1, dtype=np.int64) * 0x9E3779 % 2**24
    return np.column_stack([packed >> 16, packed >> 8 & 255, packed & 255])
