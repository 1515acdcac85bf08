import pytest
from django.test import Client

from tests import postgres
from tests.aisquare_site.server.api.calling import Api
from tests.serving import serving
from tests.world import World


@pytest.fixture
def api(store):
    """The API in this process, over an empty store."""
    # Django is not yet loaded when pytest reads this file.
    from memory.accounts import keys
    from tests.inprocess import InProcess

    client = Client(headers={"Host": "127.0.0.1"})

    def send(method, path, body, headers):
        reply = client.generic(method, path, body or b"", "application/json", headers=headers)
        return reply.status_code, reply.headers, reply.content.decode()

    return Api(send, InProcess(store), keys.owner_token())


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, empty_store):
    world = World(tmp_path_factory.mktemp("api").resolve())
    world.env["AISQUARE_RESIDENT"] = "0"
    postgres.furnish(world, empty_store)
    with serving(world) as server:
        yield server
        assert "Traceback" not in server.log.read_text()
