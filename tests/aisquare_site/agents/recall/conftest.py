import copy
from unittest import mock

import pytest

from memory.access.actors import Actor
from memory.embeddings import cache, loader, services, vectors
from tests import outside, pretrained
from tests.aisquare_site.agents.recall.asking import Memory


@pytest.fixture
def memory(store):
    return Memory(store)


@pytest.fixture(scope="session")
def model_folder():
    try:
        return pretrained.folder()
    except pretrained.Unavailable as problem:
        required = outside.ENVIRON.get("AISQUARE_TEST_REQUIRE_CLIENTS") == "1"
        (pytest.fail if required else pytest.skip)(str(problem))


@pytest.fixture(scope="module")
def load_once():
    """Loading the model costs more than most tests, so their set-ups share one copy."""
    load, loaded = loader.load, []

    def load_again(model, folder=None):
        loaded[:] = loaded or [load(model, folder)]
        encoder = copy.copy(loaded[0])
        encoder.model = model
        return encoder

    return load_again


@pytest.fixture
def brainy(memory, model_folder, load_once):
    """A small memory, embedded, with the model loaded as it is in a resident."""
    memory.fill()
    with mock.patch.object(loader, "load", load_once):
        services.enable(Actor(), str(model_folder))
        vectors.embed_batch()
        cache.loaded()
    return memory
