import io
import json
import os

import pytest

from aisquare_site.cli import dispatch
from memory.core import caller
from memory.projects import scope
from memory.transcripts import scans
from tests.memory.transcripts import writing


@pytest.fixture
def ask(store):
    """Runs a command in this process, and gives its JSON."""

    def run(*words, code=0, cwd=None, env=None, stdin=None, as_json=True):
        out, err = io.StringIO(), io.StringIO()
        who = caller.Caller(os.environ | (env or {}), cwd or store.repo, out, err, stdin)
        with caller.serving(who):
            rest = [*map(str, words[1:]), *["--json"] * as_json]
            assert dispatch.run(words[0], rest) == code, out.getvalue() + err.getvalue()
        return json.loads(out.getvalue()) if as_json else out.getvalue()

    return run


@pytest.fixture
def hook(ask, store):
    def fire(name, session, **payload):
        stdin = json.dumps({"session_id": session, "cwd": str(store.repo), **payload}).encode()
        return ask("hook", name, stdin=stdin, env={"CLAUDECODE": "1"}, as_json=False)

    return fire


@pytest.fixture
def tell(store):
    """Writes a session of the scratch repository."""

    def write(session, story, writer=writing.claude_code, **options):
        return writer(store.home, str(store.repo), session, story, **options)

    return write


@pytest.fixture
def told(ask, store):
    """Fires a hook of Claude Code, or of `agent`, and gives what the model would be told."""

    def fire(name, session, *, agent="claude-code", env=None, **payload):
        stdin = json.dumps({"session_id": session, "cwd": str(store.repo), **payload}).encode()
        said = ask("hook", name, "--agent", agent, stdin=stdin, env=env, as_json=False)
        assert not (log := store.data / "log/hooks.log").exists(), log.read_text()
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    return fire


@pytest.fixture
def read_past(ask):
    """Does what `init` has the worker do."""

    def read():
        here = scope.resolve()
        scans.start(here.actor.user_id, here.place)
        assert ask("worker", "--drain")["failures"] == []

    return read
