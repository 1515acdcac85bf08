"""Memory and the bus, inside the real opencode and the real Kilo."""

import pytest

from tests.clients.opencode import bash, run_opencode, serve_opencode
from tests.clients.script import say, tool
from tests.world import OTHER_CODER, wait_until

pytestmark = pytest.mark.real_client

CODING = {"AISQUARE_ROLE": "coder"}


@pytest.fixture(params=["opencode", "kilo"])
def client(request):
    return request.param


@pytest.fixture
def shop(cold, client):
    # The client has a process namespace of its own, whose resident ends with it.
    cold.env["AISQUARE_RESIDENT"] = "0"
    (cold.home / ".config" / client).mkdir(parents=True)
    cold.run("agents", "connect", client)
    cold.remember("Staging moved to Lisbon")
    return cold


def test_a_run_is_briefed_and_known_and_its_prompt_is_stored_as_typed(shop, client):
    shop.start(OTHER_CODER, "coder")
    edit = {"tool_name": "Write", "tool_input": {"file_path": "auth.py"}}
    shop.hook("post-tool-use", OTHER_CODER, **edit)
    task = shop.add_task("Wire auth", "--check", "test -f auth.py")
    shop.add_task("Write the docs")
    shop.run("rule", "add", "No releases by hand", "--on-command", "touch released", "--block")
    shop.run("enforce", "enable")
    release = {"action": "start", "command": "touch released", "description": "Release"}
    script = [
        bash(f"aisquare task claim {task}"),
        tool("write", {"filePath": str(shop.repo / "auth.py"), "content": "pass\n"}),
        tool("aisquare_recall", {"query": "staging"}),
        tool("task", {"description": "Look", "prompt": "Look around", "subagent_type": "general"}),
        bash("echo session $AISQUARE_SESSION"),
        say("Nothing here."),
        bash("test -f auth.py"),
        bash(f"aisquare task done {task}"),
        tool("background_process", release) if client == "kilo" else bash("touch released"),
    ]
    talk = run_opencode(shop, ['Add the "login" page', "now"], script, CODING, client)

    for words in ("Staging moved to Lisbon", "Wire auth", "role coder"):
        assert words in talk.heard()
    # Once in the briefing, and once in the answer of the MCP tool.
    assert talk.heard(-1).count("Staging moved to Lisbon") == 2
    assert "Lisbon" in talk.tool_results[2]
    assert "changed auth.py" in talk.tool_results[1]
    [prompt] = shop.json("log")
    assert (prompt["text"], prompt["source"]) == ('Add the "login" page now', client)
    assert "You work for team session" in talk.heard(4)
    assert f"session {prompt['session_id']}" in talk.heard(5)
    board = shop.json("board")
    [done] = [event for event in board["events"] if event["kind"].endswith("task_done")]
    assert done["source"] == prompt["session_id"]
    ended = {member["id"]: bool(member["ended_at"]) for member in board["sessions"]}
    assert ended == {OTHER_CODER: False, prompt["session_id"]: True}
    assert "No releases by hand" in talk.tool_results[-1]
    settings = (shop.home / ".config" / client).glob("*.json*")
    assert not any("permission" in file.read_text() for file in settings)
    shop.run("learn", "ingest")
    assert "test -f auth.py" in shop.run("learn", "read", prompt["session_id"]).stdout
    assert shop.git("status", "--ignored", "--porcelain") == "?? auth.py\n"


def plan_then_rest(world, server):
    session = server.ask("/session", {})["id"]
    server.say(session, "Wait for work", agent="plan")
    wait_until(lambda: [one["state"] for one in world.json("board")["sessions"]] == ["waiting"])
    world.add_task("Wire auth")
    # It ignores the task, which is offered once more when it stops.
    woken, _ = server.heard(1), server.heard(2)
    wait_until(lambda: not server.ask("/session/status"))
    messages = server.ask(f"/session/{session}/message")
    server.ask(f"/session/{session}/summarize", {"providerID": "local", "modelID": "script"})
    turns = len(server.turns)
    server.say(session, "Go on")
    return woken, {message["info"]["agent"] for message in messages}, turns, server.heard(turns)


def test_an_idle_session_is_woken_in_its_own_mode_and_briefed_again_after_compaction(shop, client):
    woken, modes, turns, after = serve_opencode(shop, plan_then_rest, [], CODING, client)
    assert "is ready: Wire auth" in woken
    assert (modes, turns) == ({"plan"}, 3)
    assert after.count("Staging moved to Lisbon") == 1
    assert [prompt["text"] for prompt in shop.json("log")] == ["Go on", "Wait for work"]
