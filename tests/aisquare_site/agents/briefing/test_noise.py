import pytest

from bus.distill import batches
from memory.models import Entry
from memory.playbook import filler
from memory.projects import places
from tests.world import CODER, OTHER_CODER, inside

ROLE = {"AISQUARE_ROLE": "coder"}
LESSON = "Sessions vanish when the cookie passes 4k, so keep the basket in Redis."


def finish(cli, title, note):
    task = cli.json("task", "add", title)["id"]
    cli.run("task", "claim", task, env=inside(CODER))
    cli.run("task", "done", task, "--note", note, env=inside(CODER))


@pytest.mark.parametrize(
    ("words", "is_filler"),
    [
        ("Tidied sessions.py", True),
        ("Done. Tests pass.", True),
        ("Changed src/auth/sessions.py, src/auth/views.py and 2 more.", True),
        ("I've refactored the session handling, and all 42 tests are green.", True),
        ("Fertig, Tests laufen.", True),
        (LESSON, False),
        ("会话在 cookie 超过四千字节时丢失", False),
    ],
)
def test_closing_words_are_filler_unless_they_teach_something(words, is_filler):
    assert filler.is_filler(Entry(text=words, chatter=True, action="edited")) is is_filler


def test_a_claim_comes_with_lessons_and_no_filler(cli, store):
    cli.hook("session-start", env=ROLE)
    finish(cli, "Tidy the sessions", "Done. Tests pass.")
    finish(cli, "Shrink the sessions", LESSON)
    cli.run("note", "Tidied sessions.py", env=inside(CODER))
    cli.run("note", "Sessions need Redis", env=inside(CODER))
    list(batches.distil(places.locate(store.repo).project.pk))
    cli.run("task", "add", "Fix sessions")
    advice = cli.json("task", "next", "--claim", env=inside(OTHER_CODER))["advice"]
    assert {one["text"] for one in advice["history"]} == {
        "Sessions need Redis",
        f"Done: Shrink the sessions — {LESSON}",
    }


def test_a_new_coder_is_not_told_that_anothers_tasks_are_its_own(cli):
    cli.hook("session-start", env=ROLE)
    finish(cli, "Wire auth", "JWT in middleware")
    cli.run("remember", "The walrus suite is flaky", "--kind", "history", env=inside(CODER))
    told = cli.hook("session-start", OTHER_CODER, env=ROLE)
    assert "walrus" in told and "Finished task" not in told and "Your own" not in told
    assert "Finished task" in cli.hook("session-start", source="compact")


def test_a_briefing_tells_of_each_task_once(cli):
    titles = ("Wire auth", "Ship it", "Pay the bill")
    held, _, blocked = (cli.json("task", "add", title)["id"] for title in titles)
    cli.hook("session-start", OTHER_CODER)
    cli.run("task", "claim", held, env=inside(OTHER_CODER))
    cli.run("task", "block", blocked, "--reason", "No card")
    cli.run("note", "Freeze on Monday")
    told = cli.hook("session-start", env=ROLE)
    assert [told.count(words) for words in (*titles, "No card", "Freeze on Monday")] == [1] * 5
    assert "Left out" not in told
