import numpy as np
import pytest

from neurosir.errors import InputError
from neurosir.simulate import scenario


def test_scenario_1_is_the_published_design():
    data = scenario(1, n_test=4000, random_state=0)
    position = np.indices((10, 10)).reshape(2, -1) + 1
    np.testing.assert_array_equal(
        data.coef, np.where(((position >= 4) & (position <= 8)).all(axis=0), 0, 3.5)
    )
    assert data.X.shape == (300, 100)
    np.testing.assert_allclose(data.X_test.mean(axis=0), 3.5, atol=0.56)
    np.testing.assert_allclose(np.cov(data.X_test.T)[0, :5], np.exp(-(np.arange(5) ** 2) / 10), atol=0.07)
    assert (data.y_test - data.X_test @ data.coef).std() == pytest.approx(2, rel=0.05)


def test_scenario_2_has_four_separate_shapes():
    data = scenario(2, random_state=0)
    assert [np.unique(data.coef[data.partition == m]).item() for m in range(5)] == [0, 1, -2, 2, -1]
    assert data.space.graph.subgraph(data.coef != 0).pieces.max() == 3


@pytest.mark.parametrize(("number", "n", "r2"), [(3, 250, 0.978), (4, 1250, 0.993)])
def test_the_large_scenarios_have_their_size_and_signal(number, n, r2):
    data = scenario(number, random_state=0)
    signal = data.X_test @ data.coef
    assert data.X.shape == (n, 2500)
    assert signal.var() == pytest.approx(r2 / (1 - r2), rel=0.15)
    assert np.mean((signal > 0) == (data.y_test > 0)) > 0.9
    assert (data.kind == "binary") == (set(data.y) == {0, 1}) == (number == 4)


def test_there_is_no_scenario_5():
    with pytest.raises(InputError, match="1, 2, 3, 4"):
        scenario(5)
