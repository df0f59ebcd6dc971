import copy
import json
import pickle

import joblib
import nibabel as nib
import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import hippocampus
from neurosir.spaces import Graph, Grid, Joined, Network, Volume, space_from_arrays, space_to_arrays

LABELS = np.indices((3, 3, 3))[0].astype(np.int16)
SPACES = {
    "grid": lambda: Grid((3, 4), wrap=1, included=np.arange(12) > 2),
    "surface": lambda: hippocampus("L", (5, 4)),
    "volume": lambda: Volume(nib.Nifti1Image(LABELS.clip(0, 1), np.diag([2, 2, 3, 1])), atlas=LABELS),
    "network": lambda: Network(Graph.from_edges(4, [(0, 1)], areas=[1, 2, 3, 4])),
    "sides": lambda: Joined({hemi: hippocampus(hemi, (5, 4)) for hemi in "LR"}, ["a", "b"]),
    "measures": lambda: Joined(Grid(4), ["a", "b"]),
}


@pytest.fixture(params=SPACES)
def space(request):
    return SPACES[request.param]()


def test_a_space_survives_plain_arrays_and_json(space):
    arrays, settings = space_to_arrays(space)
    assert all(values.dtype.kind in "iuf" for values in arrays.values())
    restored = space_from_arrays(arrays, json.loads(json.dumps(settings)))
    assert restored == space
    assert restored != Grid(space.size)
    assert [part.name for part in restored.parts] == [part.name for part in space.parts]
    assert (restored.graph.laplacian() != space.graph.laplacian()).nnz == 0
    assert getattr(restored.atlas, "names", None) == getattr(space.atlas, "names", None)


def test_a_space_is_immutable_and_the_same_to_scikit_learn_after_use(space):
    before = joblib.hash(space)
    assert space.graph.size == space.size
    assert joblib.hash(space) == before
    assert copy.deepcopy(space) is space
    assert pickle.loads(pickle.dumps(space)) == space
    with pytest.raises(AttributeError):
        space.hemi = "L"
    with pytest.raises(ValueError, match="read-only"):
        space.areas[0] = 2


def test_an_incomplete_stored_space_is_refused():
    with pytest.raises(InputError, match="incomplete"):
        space_from_arrays({}, {"kind": "Surface"})
