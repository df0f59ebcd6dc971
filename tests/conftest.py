import gc
import os
import re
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


THOROUGH = [
    r"exactness/.*_fails",  # broken samplers test the checks themselves
    r"exactness/(?!.*forest).*(logit|ordinal)|exactness/.*ordinal-logit",  # the forest checks these families
    r"test_partition_priors.py::test_geweke.*(logit|ordinal|counts|-py|-mfm)",  # enumeration checks these
    # To segment, these priors compile their regression's moves again.
    r"test_each_partition_prior_.*\[(potts|epa|tloho)|test_classes_that_share|test_a_prior_that_allows",
    r"test_tutorial\[(?!01)",
    # Other cases of these tests remain.
    r"test_frequencies_match_the_posterior\[round-[12]|test_a_killed_run_resumes.*\[(0|150)\]",
    r"test_units_and_the_order_of_rows\[(True-None|False-24)|test_refining_a_mesh\[None",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(re.search(pattern, item.nodeid) for pattern in THOROUGH):
            item.add_marker(pytest.mark.thorough)


def pytest_collection_finish():
    gc.freeze()  # or each collection goes through all that was imported
