import pytest

from tests.memory.entries.conftest import Shell


@pytest.fixture
def cli(store):
    return Shell(store)
