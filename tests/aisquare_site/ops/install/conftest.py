import pytest

from tests.inprocess import InProcess


@pytest.fixture
def here(store):
    return InProcess(store)
