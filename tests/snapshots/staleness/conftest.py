import io
import json
from dataclasses import replace

import pytest

from aisquare_site.cli import dispatch
from memory.core import caller
from snapshots.staleness import checker
from tests.world import CODER

CART = '''\
"""Baskets."""

LIMIT = 30


class Cart:
    def total(self, items):
        return sum(item.price for item in items)

    def label(self):
        return 'A cart'


def ship(order, address):
    if order.paid:
        send(order, address)
    return order
'''


class Shop:
    """A repository with some code, and the commands run in this process."""

    def __init__(self, world):
        self.world, self.repo, self.git = world, world.repo, world.git
        self.write("src/cart.py", CART)
        self.commit()

    def write(self, path, words, top=None):
        file = (top or self.repo) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(words.encode() if isinstance(words, str) else words)

    def change(self, old, new, path="src/cart.py", top=None):
        words = ((top or self.repo) / path).read_text()
        assert old in words
        self.write(path, words.replace(old, new), top)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")

    def run(self, *words, stdin="", cwd=None, code=0, env=None):
        who = caller.Caller.of_this_process()
        who = replace(who, stdout=io.StringIO(), stderr=io.StringIO(), stdin=stdin.encode())
        with caller.serving(replace(who, cwd=cwd or self.repo, env=who.env | (env or {}))):
            assert dispatch.run(words[0], list(words[1:])) == code, who.stderr.getvalue()
        self.warned = who.stderr.getvalue()
        return who.stdout.getvalue()

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options))

    def remember(self, words, *files, flags=(), **options):
        named = [part for file in files for part in ("--file", file)]
        return self.json("remember", words, *named, *flags, **options)["id"]

    def reason(self, uid, **options):
        shown = self.json("context", "show", uid, **options)
        assert shown["stale"] is bool(shown["stale_reason"])
        return shown["stale_reason"]

    def hook(self, name, session=CODER, agent="claude-code", **payload):
        payload = json.dumps({"session_id": session, "cwd": str(self.repo), **payload})
        said = self.run("hook", name, "--agent", agent, stdin=payload)
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    def about_to_edit(self, path="src/cart.py", **options):
        given = {"file_path": str(self.repo / path)}
        return self.hook("pre-tool-use", tool_name="Edit", tool_input=given, **options)


@pytest.fixture
def shop(store, monkeypatch):
    # In this process, one run of the garbage collector can use up a hook's time.
    monkeypatch.setattr(checker, "HURRIED_S", 30)
    return Shop(store)
