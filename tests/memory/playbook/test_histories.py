from django.apps import apps
from django.db.migrations import RunPython
from django.db.migrations.loader import MigrationLoader
from hypothesis import given
from hypothesis import strategies as st

from memory.background import registry
from memory.entries import purges
from memory.histories import digest
from memory.models import Entry
from tests.memory.playbook.people import PERSON, days_ago
from tests.world import CODER, OTHER_CODER, RUNNER, inside

KANE = {"AISQUARE_NAME": "Kane", "AISQUARE_ROLE": "coder"}
LESSON = "The zebra gateway drops refresh tokens after midnight"


def keep(cli, words, **env):
    return cli.json("remember", words, "--kind", "history", env=env or KANE)["id"]


def history(cli, *flags):
    return cli.json("context", "list", "--kind", "history", *flags)


def test_only_its_own_agent_is_told_a_history(cli):
    cli.hook("session-start", CODER, env=KANE)
    # The session's name holds where its shell has lost the variable.
    keep(cli, LESSON, **inside(CODER))
    keep(cli, "The walrus suite is flaky", AISQUARE_ROLE="coder")
    again = cli.hook("session-start", "later", env={"AISQUARE_NAME": "kane"})
    assert LESSON in again and "walrus" not in again
    assert "walrus" in cli.run("context", "preview", "--role", "coder")
    for number, env in enumerate(({"AISQUARE_ROLE": "coder"}, KANE | {"AISQUARE_NAME": "Ash"}, {})):
        told = cli.hook("session-start", f"s{number}", env=env)
        told += cli.prompt(LESSON, f"s{number}", env=env) + cli.hook("subagent-start", f"s{number}")
        assert "zebra" not in told and "Left out" not in told
        assert ("walrus" in told) == (number == 0)


def test_two_agents_may_learn_the_same_and_an_export_keeps_whose_it_is(cli, store):
    assert keep(cli, LESSON) == keep(cli, LESSON) != keep(cli, LESSON, AISQUARE_NAME="Ash Two")
    cli.run("context", "export", store.home / "out.md")
    Entry.objects.all().delete()
    cli.run("context", "import", store.home / "out.md")
    assert sorted(Entry.objects.values_list("keeper", flat=True)) == ["ash-two", "kane"]
    cli.run("remember", "Nobody's", "--kind", "history")
    assert "AISQUARE_NAME" in cli.stderr


def test_a_finished_task_goes_to_the_worker_until_it_is_reopened(cli):
    cli.hook("session-start", CODER, env=KANE)
    cli.hook("session-start", RUNNER, env={"AISQUARE_ROLE": "runner"})
    task = cli.json("task", "add", "Wire auth")["id"]
    cli.run("task", "claim", task, env=inside(CODER))
    cli.run("task", "review", task, "--note", "JWT in middleware", env=inside(CODER))
    cli.run("task", "done", task, env=inside(RUNNER))
    (entry,) = history(cli)
    assert entry["tags"] == ["agent:kane"] and "Wire auth — JWT in middleware" in entry["text"]
    assert entry["text"] in cli.hook("session-start", OTHER_CODER, env=KANE)
    assert cli.json("context", "list") == []
    cli.run("task", "reopen", task, "--reason", "It fails")
    assert history(cli) == []


def test_a_long_history_is_condensed_and_the_originals_are_still_found(cli, store):
    first, second = keep(cli, LESSON), keep(cli, "The walrus suite needs a warm cache")
    for number in range(20):
        keep(cli, f"Lesson {number} is about module m{number}. " + "It goes on. " * 80)
    assert sum(len(entry["text"]) for entry in history(cli)) <= 12_000
    told = cli.hook("session-start", env=KANE)
    assert "Lesson 19" in told and "Condensed from" in told
    assert first in [hit["id"] for hit in cli.json("context", "search", "zebra")]
    assert first in [hit["id"] for hit in cli.results("zebra gateway")]

    def summary():
        return Entry.objects.get(source="condensed").text

    assert "zebra" in summary() and "walrus" in summary()
    cli.run("context", "remove", second)
    assert "walrus" not in summary()
    purges.purge(PERSON, [Entry.objects.get(uid=first)])
    assert store.files_holding("zebra") == [] and "Lesson 0" in summary()


@given(st.lists(st.text(max_size=300), max_size=20), st.integers(0, 600))
def test_a_digest_fits_and_invents_nothing(texts, room):
    lines = digest.choose(texts, room)
    assert len("".join(f"\n- {line}" for line in lines).encode()) <= room
    assert len(set(lines)) == len(lines) and set(lines) <= set(map(digest.lead, texts))


def test_a_digest_covers_each_subject_before_it_repeats_one():
    texts = [f"The cart total rounds half up, case {n}" for n in range(9)] + [LESSON]
    assert set(digest.choose(texts, 105)) == {texts[0], LESSON}


def test_no_decision_is_archived_for_its_age(cli):
    decisions = ["The fiscal year starts in April", "Skip it for now", "Preise sind in Cent"]
    for words in decisions:
        cli.remember(words, "--kind", "decision")
    Entry.objects.update(updated_at=days_ago(4_000))
    assert not list(registry.due())
    assert all(words in cli.hook("session-start") for words in decisions)


def test_an_upgrade_brings_back_the_decisions_that_aged(cli):
    aged = cli.remember("The fiscal year starts in April", "--kind", "decision")
    by_hand = cli.remember("Invoices go out on Mondays", "--kind", "decision")
    Entry.objects.update(status="archived")
    Entry.objects.filter(uid=aged).update(aged=True)
    steps = (
        step
        for migration in MigrationLoader(None).disk_migrations.values()
        for step in migration.operations
        if isinstance(step, RunPython)
    )
    [restore] = [step.code for step in steps if step.code.__name__ == "restore_aged_decisions"]
    restore(apps, None)
    assert dict(Entry.objects.values_list("uid", "status")) == {aged: "active", by_hand: "archived"}
    assert "starts in April" in cli.prompt("When does the fiscal year start?")


def test_decisions_written_in_parallel_are_all_kept(world):
    own = [f"決定 {number}" for number in range(8)]
    flags = ("--kind", "decision", "--title", "One title")
    writers = [
        world.spawn("remember", words, *flags, "--tag", f"t{number}", env=inside(f"s{number}"))
        for number, words in enumerate([*own, *["Shared by four"] * 4])
    ]
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    tags = {entry["text"]: entry["tags"] for entry in world.json("context", "list")}
    assert sorted(tags.pop("Shared by four")) == ["t10", "t11", "t8", "t9"]
    assert sorted(tags) == own
