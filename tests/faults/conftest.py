import pytest


@pytest.fixture
def here(store):
    # Django is not yet loaded when pytest reads this file.
    from tests.inprocess import InProcess

    return InProcess(store)
