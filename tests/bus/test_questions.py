"""A question stays open until it is answered, and whoever holds a task hears what becomes of it."""

import pytest

from tests.world import CODER, OTHER_CODER, RUNNER

CLEARED = "c1ea4ed0-0000-4000-8000-000000000000"


@pytest.fixture
def team(store):
    for session, role in ((CODER, "coder"), (OTHER_CODER, "coder"), (RUNNER, "runner")):
        store.start(session, role)
    return store


def ask(team, text, *flags, session=CODER):
    sent = team.json("note", text, "--kind=question", "--to=human", "--as", session, *flags)
    return sent["payload"]["id"]


def waiting(team, session=CODER):
    [found] = [one for one in team.json("board")["sessions"] if one["id"] == session]
    asked = [question["payload"]["text"] for question in found["questions"]]
    assert (found["state"] == "attention") == bool(asked)
    return asked


def heard(team, session):
    return team.hook("post-tool-use", session, tool_name="Bash", tool_input={"command": "ls"})


def test_only_an_answer_closes_a_question(team):
    ask(team, "Which database?")
    task = team.add_task("Wire auth")
    team.run("task", "claim", task, "--as", CODER)
    for note in (
        ("Lunch at noon", "--to", "coder"),
        ("Mind the tests", "--task", task),
        ("Mind the docs", "--task", task, "--to", CODER),
        ("How far are you?", "--to", CODER, "--kind", "question"),
        ("MySQL, I guess", "--to", CODER, "--as", OTHER_CODER),
    ):
        team.run("note", *note)
        assert waiting(team) == ["Which database?"]


def test_each_question_takes_its_own_answer(team):
    _, second, _ = (ask(team, text) for text in ("Which database?", "Drop it?", "Which port?"))
    team.run("note", "Yes", "--to", second[-8:])
    team.run("note", "After the backup", "--to", second)
    assert waiting(team) == ["Which database?", "Which port?"]
    assert "in answer to “Drop it?”: Yes" in heard(team, CODER)

    assert "Still open" in team.run("note", "PostgreSQL", "--to", CODER[:8]).stderr
    assert waiting(team) == ["Which port?"]
    team.run("note", "5432", "--to", CODER[:8])
    assert waiting(team) == []


def test_a_prompt_answers_one_question(team):
    ask(team, "Which database?")
    ask(team, "Which port?")
    team.prompt(CODER, "PostgreSQL")
    assert waiting(team) == ["Which port?"]
    team.prompt(CODER, "5432")
    assert waiting(team) == []


def test_a_question_outlasts_a_resume_and_a_clear(team):
    ask(team, "Which database?")
    team.hook("session-end", CODER, reason="other")
    team.hook("session-start", CODER, source="resume")
    assert waiting(team) == ["Which database?"]

    team.hook("session-end", CODER, reason="clear")
    assert "no answer yet: Which database?" in team.hook("session-start", CLEARED, source="clear")
    assert waiting(team, CLEARED) == ["Which database?"]
    team.run("note", "PostgreSQL", "--to", CODER[:8])
    assert waiting(team, CLEARED) == []
    assert "PostgreSQL" in heard(team, CLEARED)


def test_a_runner_hears_that_its_task_was_reopened(team):
    task = team.add_task("Wire auth")
    for verb, session in (("claim", CODER), ("review", CODER), ("claim", RUNNER)):
        team.run("task", verb, task, "--as", session)
    team.run("task", "reopen", task, "--reason", "The spec changed")
    assert "reopened" in heard(team, RUNNER)
    assert "The spec changed" in heard(team, CODER)
