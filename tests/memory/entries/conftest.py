import io
import json
from dataclasses import replace

import pytest

from aisquare_site.cli import dispatch
from memory.core import caller
from tests.world import CODER


class Shell:
    """Commands and hooks, run in this process."""

    def __init__(self, world):
        self.world = world

    def text(self, *words, env=None, stdin=b"", cwd=None, code=0):
        who = caller.Caller.of_this_process()
        who = replace(who, stdout=io.StringIO(), stdin=stdin, env={**who.env, **(env or {})})
        who.cwd = cwd or who.cwd
        with caller.serving(who):
            assert dispatch.run(words[0], list(map(str, words[1:]))) == code, who.stdout.getvalue()
        return who.stdout.getvalue()

    def __call__(self, *words, **options):
        return json.loads(self.text(*words, "--json", **options))

    def error(self, *words, **options):
        return self(*words, code=1, **options)["error"]

    def listed(self, *flags, **options):
        return [entry["text"] for entry in self("context", "list", *flags, **options)]

    def hook(self, name, session=CODER, cwd=None, **payload):
        payload = {"session_id": session, "cwd": str(cwd or self.world.repo), **payload}
        said = self.text("hook", name, stdin=json.dumps(payload).encode())
        assert not (self.world.data / "log/hooks.log").exists()
        return said

    def edit(self, file, session=CODER, **more):
        self.hook(
            "post-tool-use", session, tool_name="Edit", tool_input={"file_path": file}, **more
        )

    def turn(self, said, *files, session=CODER, cwd=None):
        self.hook("user-prompt-submit", session, cwd, prompt=f"Asked: {said}")
        for file in files:
            self.edit(file, session, cwd=cwd)
        self.hook("stop", session, cwd, last_assistant_message=said)


@pytest.fixture
def asq(store):
    return Shell(store)
