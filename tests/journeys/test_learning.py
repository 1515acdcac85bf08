"""What the real Codex had to find out twice, the real Claude Code knows."""

import pytest

from memory.transcripts.models import Transcript
from tests.clients import codex
from tests.clients.claude import run_claude
from tests.clients.script import bash, say

pytestmark = pytest.mark.real_client
FIX = "Run `uname`, not `pixi run uname`."
# Both clients run as scripts here, so their prompts must teach nothing.
ORDER = "Always answer in one line."


def test_a_fix_found_in_two_codex_sessions_reaches_claude_code(cold, store):
    # Each client has a process namespace of its own, which a worker would not outlive.
    env = {"AISQUARE_RESIDENT": "0", "AISQUARE_WORKER": "0"}
    cold.env |= env
    for folder, agent in ((".codex", "codex"), (".claude", "claude-code")):
        (cold.home / folder).mkdir()
        cold.run("agents", "connect", agent)

    def claude(*script, args=()):
        path = {"PATH": cold.env["PATH"]}
        return run_claude(
            home=cold.home, cwd=cold.repo, prompt=ORDER, script=script, env=env | path, args=args
        )

    steps = [*map(codex.shell, ("pixi run uname", "uname", "sh -c 'exit 3'")), say("Understood.")]
    for said in ("no, use pnpm not npm", "Never use npm"):
        assert FIX not in cold.run("context", "preview").stdout
        codex.run_codex(cold, said, steps, env)
        assert cold.json("worker", "--drain")["failed"] == 0

    assert FIX in claude(bash("sh -c 'exit 4'"), say("Hi.")).heard()
    cold.run("worker", "--drain")
    diaries = cold.texts("list", "--kind", "diary")
    assert len(diaries) == 3 and all("`sh -c 'exit " in diary for diary in diaries)
    assert [rule["text"] for rule in cold.json("rule", "list", "--status", "all")] == [FIX]

    claude(say("Again."), args=("--continue", "--fork-session"))
    cold.run("worker", "--drain")
    original, fork = Transcript.objects.filter(agent="claude-code").order_by("pk")
    assert fork.evidence_session_id == original.session_id != fork.session_id
