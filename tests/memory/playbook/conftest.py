import pytest

from memory.projects import places
from tests.aisquare_site.agents.recall.asking import Memory


@pytest.fixture
def place(store):
    return places.locate(store.repo)


@pytest.fixture
def cli(store):
    return Memory(store)
