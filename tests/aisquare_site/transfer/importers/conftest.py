import pytest

from aisquare_site.transfer.importers import services
from memory.access.actors import Actor
from memory.projects import places
from tests.outside import SHARED


@pytest.fixture
def place(store):
    return places.locate(store.repo)


@pytest.fixture
def bring(place):
    """Imports a path, and gives the report."""
    return lambda path, actor=None, **how: services.import_path(
        actor or Actor(), place, path, **how
    )


@pytest.fixture
def peers():
    if not (SHARED / "peers").is_dir():
        pytest.skip("the sample stores are not beside this checkout")
    return SHARED / "peers"
