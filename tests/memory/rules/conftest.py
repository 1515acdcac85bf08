import io
import json
from dataclasses import replace

import pytest

from aisquare_site.cli import dispatch
from memory.core import caller
from tests.world import CODER


class Here:
    """The commands and the hooks, run in this process."""

    def __init__(self, world):
        self.repo = world.repo

    def run(self, *words, env=None, stdin=b""):
        who = caller.Caller.of_this_process()
        streams = {"stdout": io.StringIO(), "stderr": io.StringIO(), "stdin": stdin}
        who = replace(who, env={**who.env, **(env or {})}, **streams)
        with caller.serving(who):
            dispatch.run(words[0], list(words[1:]))
        return who.stdout.getvalue()

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options))

    def rule(self, text, *flags, **options):
        return self.json("rule", "add", text, *flags, **options)["id"]

    def rules(self, *flags):
        return [rule["text"] for rule in self.json("rule", "list", *flags)]

    def answer(self, name, session=CODER, agent="claude-code", **payload):
        payload = {"session_id": session, "cwd": str(self.repo), **payload}
        said = self.run("hook", name, "--agent", agent, stdin=json.dumps(payload).encode())
        return json.loads(said or "{}")

    def hook(self, name, session=CODER, **payload):
        output = self.answer(name, session, **payload).get("hookSpecificOutput", {})
        return output.get("additionalContext", "")

    def prompt(self, prompt, session=CODER):
        return self.hook("user-prompt-submit", session, prompt=prompt)


@pytest.fixture
def here(store):
    return Here(store)
