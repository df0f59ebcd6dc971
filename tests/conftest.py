import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data that is not part of the project; tests that need it skip without it."""
    folder = Path(os.environ.get("NEUROSIR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data here; set NEUROSIR_TEST_DATA")
    return folder


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The forest checks all families. Probit and counts check the rest under latents and weights."""
    for item in items:
        shared = ("logit" in item.name or "ordinal" in item.name) and "forest" not in item.name
        if item.path.parent.name == "exactness" and shared:
            item.add_marker(pytest.mark.thorough)
