import os

import pytest


@pytest.fixture
def crew(store):
    # pytest may load this file before Django is set up.
    from tests.bus.distill.crew import Crew, stop_workers

    yield Crew(store)
    stop_workers(store)


@pytest.fixture
def tool(store, monkeypatch):
    """A stand-in gbrain on PATH."""
    from tests.bus.distill.crew import StandIn

    stand_in = StandIn(store)
    store.env["PATH"] = f"{stand_in.folder}{os.pathsep}{store.env['PATH']}"
    monkeypatch.setenv("PATH", store.env["PATH"])
    return stand_in
