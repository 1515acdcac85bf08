import pytest

from tests.memory.accounts.cast import Team


@pytest.fixture
def team(store):
    return Team(store)
