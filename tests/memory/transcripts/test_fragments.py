"""What past sessions teach makes sense alone, stays private, and corrects our guesses."""

import json

import pytest

from memory.playbook import fragments
from memory.projects import places
from tests.memory.playbook import people
from tests.memory.transcripts import writing

FRAGMENTS = [
    *("We follow the next pattern:.", "do not ask anymore.", "Use it for the tests."),
    *("let's drop the dash before each commit", 'always write "total_count" now'),
    *("Use the same format.", "Always follow the steps below.", "Don't use the.", "Don't push."),
]
WHOLE = [
    *("Use pnpm.", "No semicolons.", "Run `python3`, not `python`.", "From now on use tabs"),
    *("Don't put tests in src/, put them in spec/.", "We don't use npm in this project."),
]


@pytest.mark.parametrize("rule", FRAGMENTS + WHOLE)
def test_what_makes_no_sense_alone(rule):
    assert fragments.is_fragment(rule) == (rule in FRAGMENTS)


def test_a_stored_fragment_is_sent_to_nobody(hook, store):
    for rule in ("We follow the next pattern:.", "We follow the repository pattern."):
        people.observe(places.locate(store.repo), rule, "a", "b")
    told = hook("session-start", "c")
    assert "repository pattern" in told
    told += hook("user-prompt-submit", "d", prompt="which next pattern do we follow?")
    assert "next pattern" not in told


def test_fragments_and_retracted_rules_teach_nothing_and_the_rest_is_private(ask, tell):
    said = ["we follow the next pattern:\nfoo()", "always use single quotes", "scratch that"]
    for session in "ab":
        turns = [("user", one) for one in [*said, "no, use pnpm not npm"]]
        tell(session, [turn for one in turns for turn in (("agent", "Done."), one)])
    ask("learn", "ingest")
    [rule] = ask("rule", "list", "--status", "all")
    assert (rule["text"], rule["local"]) == ("Use pnpm not npm.", True)


def test_a_guessed_command_gives_way_to_the_one_that_worked(ask, tell, hook, store):
    (store.repo / "pyproject.toml").write_text("[tool.pytest.ini_options]\n")
    (store.repo / "uv.lock").touch()
    ask("project", "onboard")
    assert "Test: `uv run pytest`" in hook("session-start", "first")
    for session, worked in (("a", "pytest -q"), ("b", "pytest tests/test_cart.py")):
        failure = ("run", "uv run pytest", 127, "bash: uv: command not found")
        tell(session, [("user", "Run the tests"), failure, ("run", worked, 0, "3 passed")])
    ask("learn", "ingest")
    assert "Test: `pytest`" in hook("session-start", "second")
    ask("project", "onboard", "--refresh")
    assert "Test: `pytest`" in hook("session-start", "third")


def test_a_scripts_session_teaches_no_rule(ask, tell):
    for session in "ab":
        file = tell(session, [("user", "Always answer in one line."), ("agent", "Done.")])
        rows = [json.loads(line) for line in file.read_text().splitlines()]
        writing.put(file, [row | {"entrypoint": "sdk-cli"} for row in rows])
    assert ask("learn", "ingest")["sessions"] == 2
    assert ask("rule", "list", "--status", "all") == []
