import pytest


def pytest_itemcollected(item):
    """The chains of these tests are kept short on purpose."""
    item.add_marker(pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"))
