import numpy as np

from neurosir.simulate import hippocampus


def test_the_sides_mirror_each_other_in_ras():
    left, right = hippocampus("L"), hippocampus("R")
    np.testing.assert_array_equal(left.coords * [-1, 1, 1], right.coords)
    assert right.coords[:, 0].min() > 0
    assert 38 < np.ptp(right.coords[:, 1]) < 44
    assert np.corrcoef(right.flat[:, 0], right.coords[:, 1])[0, 1] > 0.99


def test_the_head_is_wider_and_lower_than_the_tail():
    sections = hippocampus("R", (11, 30)).coords.reshape(11, 30, 3)
    assert np.ptp(sections[8, :, 0]) > 1.5 * np.ptp(sections[2, :, 0])
    assert sections[8, :, 2].mean() < sections[2, :, 2].mean()


def test_subfields_curl_from_medial_over_lateral_to_superior():
    side = hippocampus("R")
    body = np.abs(side.flat[:, 0] - 20) < 2
    centre = {
        name: side.coords[body & (side.atlas.labels == k)].mean(axis=0)
        for k, name in side.atlas.names.items()
    }
    assert list(centre) == ["Sub", "CA1", "CA2", "CA3", "CA4"]
    assert centre["Sub"][0] < centre["CA1"][0] > centre["CA4"][0]
    assert centre["Sub"][2] < centre["CA4"][2] < centre["CA2"][2]
