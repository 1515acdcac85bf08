import pytest

from tests.aisquare_site.agents.recall.asking import Memory


@pytest.fixture
def cli(store):
    return Memory(store)
