import gc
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


def repeats_another_check(name):
    """Broken samplers test the checks themselves. Probit and counts check latents and weights for all."""
    rare = ("logit" in name or "ordinal" in name) and "forest" not in name
    return "_fails" in name or "ordinal-logit" in name or rare


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "exactness" and repeats_another_check(item.name):
            item.add_marker(pytest.mark.thorough)


def pytest_collection_finish():
    gc.freeze()  # or each collection goes through all that was imported
