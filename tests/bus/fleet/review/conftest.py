import pytest

from tests.bus.fleet.merging.shop import Shop


@pytest.fixture
def shop(store, sit):
    return Shop(store, sit)
