import pytest

from tests.access.cast import Team


@pytest.fixture
def team(store):
    return Team(store)
