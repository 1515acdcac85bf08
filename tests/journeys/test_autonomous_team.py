"""Real Claude Code sessions that work together with nobody passing messages."""

import json

import pytest

from tests.clients import roles
from tests.clients.claude import run_claude
from tests.clients.roles import follows, read, write
from tests.clients.script import bash, say, tool
from tests.clients.stage import play

pytestmark = pytest.mark.real_client

PROMPT = "Plan the shop"
WAKE_UP = "<task-notification>"
CLAIM = "aisquare task next --role coder --claim"


@pytest.fixture
def shop(cold):
    """Connected, with no resident yet: it must start among the clients to see their processes."""
    (cold.home / ".claude").mkdir()
    alone = {"AISQUARE_RESIDENT": "0"}
    cold.run("init", env=alone)
    cold.run("agents", "connect", "claude-code", "--allow", env=alone)
    (cold.repo / ".claude").mkdir()
    allowed = {"permissions": {"allow": ["Write", f"Bash({roles.CHECK})"]}}
    (cold.repo / ".claude/settings.json").write_text(json.dumps(allowed))
    return cold


def sessions(stage):
    return stage.world.json("board")["sessions"]


def team_log(stage):
    return stage.world.json("team", "log", "-n", "500")


def says(stage, player, line, turns):
    """Types the line, and waits until the model has had that many turns in all."""
    stage.type(player, line)
    stage.wait_for(f"turn {turns} of {player.name}", lambda: len(player.turns) >= turns)


def comes_to_rest(stage):
    def is_at_rest():
        return all(session["state"] != "working" for session in sessions(stage))

    stage.wait_for("every turn to end", is_at_rest)


def whole_plan(stage):
    world, accident = stage.world, roles.Accident()
    for name in ("first", "second"):
        stage.start(name, "coder", roles.coder(name, world.repo, accident))
    stage.start("runner", "runner", roles.runner(world.repo))
    planner = stage.start("planner", "planner", roles.planner())
    stage.wait_for("four sessions", lambda: len(sessions(stage)) == 4)

    stage.type(planner, PROMPT)
    stage.wait_for("a coder to hang", accident.is_due.is_set)
    stage.players[accident.victim].kill()

    def is_finished():
        return len(world.json("task", "list", "--status", "done")) == len(roles.PLAN)

    stage.wait_for("six finished tasks", is_finished, pause=0.5)
    stage.wait_for("the planner to hear of it", lambda: len(planner.turns) > len(roles.PLAN) + 1)
    turns = {name: player.turns for name, player in stage.players.items()}
    return turns, accident.victim, world.json("task", "list"), team_log(stage), world.json("log")


def test_a_team_finishes_a_plan_through_a_reopen_and_a_killed_coder(shop):
    turns, victim, tasks, log, prompts = play(whole_plan, shop)

    assert {task["title"]: task["status"] for task in tasks} == dict.fromkeys(roles.PLAN, "done")
    assert [prompt["text"] for prompt in prompts] == [PROMPT]
    assert not any(event["payload"]["forced"] for event in log)
    assert not (shop.data / "log/hooks.log").exists()

    # Each claim is ended before the next begins, and begins after all that the task needs.
    moves = [event for event in log if event["kind"].startswith("team.task_")]
    story = [(event["payload"]["task_id"], event["kind"][10:]) for event in moves]
    attempt = ["claimed", "review", "claimed"]
    detours = {roles.REOPENED: [*attempt, "reopened"], roles.DOOMED: ["claimed", "released"]}
    for task in tasks:
        proof = ["checked"] * (task["title"] == roles.CHECKED)
        expected = ["added", *detours.get(task["title"], []), *attempt, *proof, "done"]
        assert [move for uid, move in story if uid == task["id"]] == expected
        for need in task["needs"]:
            assert story.index((need, "done")) < story.index((task["id"], "claimed"))
    assert sorted(len(task["needs"]) for task in tasks) == [0, 1, 1, 1, 2, 2]

    def results(title, *names):
        given = (turn.result for name in names for turn in turns[name])
        return [result for result in given if title in result.partition("\n")[0]]

    [survivor] = {"first", "second"} - {victim}
    assert roles.LEFTOVER in results(roles.DOOMED, survivor)[0]
    assert any(roles.FEEDBACK in result for result in results(roles.REOPENED, victim, survivor))
    assert "cents" in (shop.repo / "prices.py").read_text()

    given = [turn.result for turn in turns["runner"]]
    [refused] = [n for n, text in enumerate(given) if text.startswith("Exit code")]
    assert roles.CHECK in given[refused]
    assert given[refused + 2].split()[1:4] == ["done", *roles.CHECKED.split()]
    commit = shop.git("rev-parse", "--short", "HEAD").strip()
    proven = [event["kind"][10:] for event in moves if commit in event["payload"]["text"]]
    assert proven == ["checked", "done"]

    # The runner had no prompt, so its first turn can only have come from a waiter.
    assert WAKE_UP in turns["runner"][0].news
    [last] = turns["planner"][len(roles.PLAN) + 1 :]
    assert WAKE_UP in last.news and "finished" in last.news


def test_a_headless_session_with_a_role_is_not_held_up_by_a_waiter(shop):
    env = {"PATH": shop.env["PATH"], "AISQUARE_ROLE": "coder"}

    talk = run_claude(home=shop.home, cwd=shop.repo, prompt="Hello", script=[say("Hi.")], env=env)

    assert (talk.exit_code, talk.stdout, len(talk.requests)) == (0, "Hi.\n", 1)
    assert "role coder" in talk.heard()


def interrupted(stage):
    def busy():
        yield
        stage.world.run("note", "Stop: the schema changed", "--to", "coder")
        yield bash("echo one")
        yield bash("echo two")

    coder = stage.start("coder", "coder", busy())
    says(stage, coder, "Count to two", turns=3)
    comes_to_rest(stage)
    return coder.turns


def test_a_note_arrives_once_in_the_middle_of_a_turn(shop):
    turns = play(interrupted, shop)

    assert [turn.result.split()[:1] for turn in turns] == [[], ["one"], ["two"]]
    assert [turn.news.count("Stop: the schema changed") for turn in turns] == [0, 1, 0]


def stopping(stage):
    def busy():
        yield
        stage.world.add_task("Wire auth", "--role", "coder")
        yield say("Hi.")

    coder = stage.start("coder", "coder", busy())
    says(stage, coder, "Hello", turns=3)
    comes_to_rest(stage)
    return coder.turns


def test_a_session_that_would_stop_is_offered_ready_work_twice_at_most(shop):
    turns = play(stopping, shop)

    assert [roles.OFFER.findall(turn.news) for turn in turns] == [[], [CLAIM], [CLAIM]]
    assert not any("error" in turn.news or WAKE_UP in turn.news for turn in turns[1:])


def collision(stage):
    world, file = stage.world, stage.world.repo / "prices.py"
    task = world.add_task("Round the prices", "--role", "pricer")
    steps = bash(f"aisquare task claim {task}"), write(file, "one\n")
    first = stage.start("first", "pricer", follows(*steps))
    stage.wait_for("the first edit", lambda: len(first.turns) >= 3)
    [holder] = sessions(stage)
    second = stage.start(
        "second", "coder", follows(read(file), write(file, "two\n"), write(file, "three\n"))
    )
    says(stage, second, "Change the prices", turns=4)
    return holder["id"], task, second.turns


def test_an_edit_of_a_teammates_file_is_warned_of_once_and_goes_through(shop):
    holder, task, turns = play(collision, shop)

    for words in (holder[:8], task[-8:], "prices.py", "checkout"):
        assert words in turns[2].news
    assert holder[:8] not in turns[1].news + turns[3].news
    assert (shop.repo / "prices.py").read_text() == "three\n"


def delegation(stage):
    stage.world.add_task("Wire auth", "--role", "coder")
    errand = {"description": "Look", "prompt": "Count the files", "subagent_type": "Explore"}
    coder = stage.start("coder", "coder", follows(bash(CLAIM), tool("Agent", errand)))

    def subagents_turns():
        return [turn for turn in coder.turns[2:] if not turn.result and "Count the" in turn.news]

    return stage.wait_for("the subagent", subagents_turns)[0]


def test_a_subagent_gets_a_short_briefing(shop):
    turn = play(delegation, shop)

    assert "You work for team session" in turn.news and "Wire auth" in turn.news
    assert "Your cycle" not in turn.heard


def clearing(stage):
    task = stage.world.add_task("Wire auth", "--role", "coder")
    # The role is set by a command, since one from the environment would come back anyway.
    steps = [bash("aisquare team role coder"), bash(CLAIM), say("Claimed.")]
    coder = stage.start("coder", "", follows(*steps, bash(f"aisquare task review {task}")))
    says(stage, coder, "Take a task", turns=3)
    comes_to_rest(stage)
    [before] = sessions(stage)
    stage.type(coder, "/clear")
    stage.wait_for("a new session", lambda: {s["id"] for s in sessions(stage)} - {before["id"]})
    says(stage, coder, "Go on", turns=5)
    return before["id"], coder.turns, team_log(stage)


def test_role_and_claim_carry_over_a_clear(shop):
    before, turns, log = play(clearing, shop)

    assert "Take a task" not in turns[3].heard
    assert "role coder" in turns[3].news and "Wire auth" in turns[3].news
    moves = [event for event in log if event["kind"].startswith("team.task_")]
    assert [event["kind"][10:] for event in moves] == ["added", "claimed", "review"]
    assert moves[1]["source"] == before != moves[2]["source"]


def asking(stage):
    question = 'aisquare note "Cents or euros?" --kind question --to human'
    coder = stage.start("coder", "coder", follows(bash(question)))
    says(stage, coder, "Price the goods", turns=2)
    comes_to_rest(stage)
    board = stage.world.run("board").stdout
    [asker] = sessions(stage)
    stage.world.run("note", "Cents, always", "--to", asker["id"][:8])
    stage.wait_for("the asker to wake", lambda: len(coder.turns) >= 3)
    comes_to_rest(stage)
    return coder.turns, board, stage.world.run("board").stdout


def test_a_persons_answer_wakes_the_session_that_asked(shop):
    turns, board_before, board_after = play(asking, shop)

    assert "NEEDS YOU" in board_before and "NEEDS YOU" not in board_after
    assert [turn.news.count("Cents, always") for turn in turns] == [0, 0, 1]
    assert WAKE_UP in turns[2].news
