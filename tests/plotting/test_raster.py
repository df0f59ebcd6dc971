import numpy as np

from neurosir.plotting.raster import rasterise


def test_agrees_with_testing_every_face_at_every_pixel():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, [39, 29, 10], (60, 3))
    faces = np.arange(60).reshape(20, 3)
    rows, columns = np.indices((30, 40)).reshape(2, -1)
    expected = np.full(1200, -np.inf)
    for corners in points[faces]:
        weights = np.linalg.solve(np.vstack([corners[:, :2].T, np.ones(3)]), [columns, rows, np.ones(1200)])
        expected = np.maximum(
            expected, np.where((weights >= 0).all(axis=0), corners[:, 2] @ weights, -np.inf)
        )
    pixels, corners, weights, nearness = rasterise(points, np.vstack([faces, [0, 0, 1]]), (30, 40))
    np.testing.assert_allclose(nearness.ravel(), expected)
    np.testing.assert_allclose((points[corners, 0] * weights).sum(axis=0), columns[pixels], atol=1e-8)


def test_edges_through_pixel_centres_leave_no_holes():
    points = np.array([[1.0, 1, 0], [8, 1, 0], [8, 8, 0], [1, 8, 0]])
    covered = np.isfinite(rasterise(points, np.array([[0, 1, 2], [0, 3, 2]]), (10, 10))[3])
    assert covered[1:9, 1:9].all() and covered.sum() == 64
