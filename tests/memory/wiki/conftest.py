import io
import json
from dataclasses import replace

import pytest

from aisquare_site.cli import dispatch
from memory.access.actors import Actor
from memory.core import caller
from memory.projects import places
from memory.wiki import services
from memory.wiki.lookup import Wiki


@pytest.fixture
def wiki(store):
    return Wiki(Actor(), places.locate(store.repo))


@pytest.fixture
def new(wiki):
    return lambda title, text="", **more: services.create(
        wiki.actor, wiki.place, services.PageDraft(title, text, **more)
    )


@pytest.fixture
def run(store):
    """The command, in this process. It gives the JSON answer, or with `raw` what was printed."""

    def run(*words, stdin=b"", raw=False, command="wiki"):
        streams = {"stdout": io.StringIO(), "stderr": io.StringIO(), "stdin": stdin}
        who = replace(caller.Caller.of_this_process(), **streams)
        with caller.serving(who):
            dispatch.run(command, [*map(str, words), *["--json"] * (not raw)])
        return who.stdout.getvalue() if raw else json.loads(who.stdout.getvalue())

    return run
