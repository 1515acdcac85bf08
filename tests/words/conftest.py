import pytest

from tests.recall.asking import Memory


@pytest.fixture
def cli(store):
    return Memory(store)
