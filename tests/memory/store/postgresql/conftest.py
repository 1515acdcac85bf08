"""What is PostgreSQL's own. These run under `make test-postgres`."""

import pytest

from tests import postgres
from tests.world import World


@pytest.fixture
def neighbour(cold, home):
    """Another home with the same database, in the same checkout."""
    other = World(home / "neighbour")
    other.env |= {postgres.URL: cold.env[postgres.URL], "AISQUARE_RESIDENT": "0"}
    other.repo = cold.repo
    return other
