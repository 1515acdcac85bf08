import io
import json
from dataclasses import replace

import pytest

from aisquare_site.cli import dispatch
from memory.core import caller


class Commands:
    """The commands and the hooks, run in this process."""

    def __init__(self, world):
        self.world, self.repo, self.sessions = world, world.repo, 0
        self.folder = world.repo / ".aisquare/memory"

    def run(self, *words, code=0, env=None, stdin=b"", cwd=None):
        who = caller.Caller.of_this_process()
        streams = {"stdout": io.StringIO(), "stderr": io.StringIO(), "stdin": stdin}
        who = replace(who, env={**who.env, **(env or {})}, cwd=cwd or self.repo, **streams)
        with caller.serving(who):
            ended = dispatch.run(words[0], list(map(str, words[1:])))
        assert ended == code, (who.stdout.getvalue(), who.stderr.getvalue())
        return who.stdout.getvalue()

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options))

    def remember(self, text, *flags, **options):
        return self.json("remember", text, *flags, **options)["id"]

    def entry(self, uid):
        return self.json("context", "show", uid)

    def entries(self, *flags):
        return self.json("context", "list", *flags)

    def texts(self, *flags):
        return sorted(entry["text"] for entry in self.entries(*flags))

    def write(self, name, content):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.repo / name).read_text()

    def briefing(self, agent, **options):
        return self.run("context", "preview", "--agent", agent, **options)

    def hook(self, name, **payload):
        """In a new session of Claude Code that has had no briefing."""
        self.sessions += 1
        payload = {"session_id": f"session-{self.sessions}", "cwd": str(self.repo), **payload}
        return self.run("hook", name, stdin=json.dumps(payload).encode())

    def export_store(self, *flags, **options):
        return self.json("export", "--targets", "store", *flags, **options)

    def import_store(self, *flags, **options):
        return self.json("import", self.folder, *flags, **options)

    def sheet(self, uid):
        return next(self.folder.rglob(f"*{uid[-8:]}.md"), None)


@pytest.fixture
def asq(store):
    return Commands(store)
