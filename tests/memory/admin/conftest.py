import pytest

from tests.browser import browser, page  # noqa: F401


@pytest.fixture
def desk(store):
    # pytest may load this file before Django is set up.
    from tests.memory.admin.desk import Desk

    return Desk(store)
