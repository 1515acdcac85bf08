from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from aisquare_site.agents.briefing import compose
from bus import attempts, context, team
from bus.distill import batches, writer
from bus.models import Bus, Event, EventKind
from memory.access.actors import Actor
from memory.core import limits
from memory.entries import creation, edits, purges, review_queue
from memory.models import Entry
from memory.projects import places
from memory.search.keywords import search
from tests.bus.distill.crew import PERSON, REMOTE
from tests.world import CODER, PLANNER, RUNNER


def remember(crew, text, **draft):
    return creation.remember(Actor(), crew.place, creation.EntryDraft(text, **draft)).entry


@pytest.mark.parametrize(
    "who, author, kind",
    [
        (PERSON, "user", "person"),
        (CODER, "claude-code coder", "agent"),
        (REMOTE, "desktop remote", "remote"),
    ],
)
def test_an_entry_keeps_its_task_author_and_time(crew, who, author, kind):
    task = crew.add("Coupons")
    event = crew.decide("Prices are cents", who, task)
    then = timezone.now() - timedelta(days=90)
    Event.objects.update(created_at=then)
    assert crew.distil().distilled == 1
    entry = Entry.objects.get()
    assert (entry.author, entry.author_kind, entry.session_id) == (author, kind, who)
    assert (entry.task_uid, entry.event_uid, entry.kind) == (task.uid, event.uid, "decision")
    assert entry.created_at == entry.updated_at == then
    assert entry.needs_review == (who != PERSON)


def test_repeats_merge_and_going_over_it_all_again_changes_nothing(crew):
    crew.decide("Prices are cents")
    crew.decide("Prices  are cents", PERSON)
    crew.distil()
    crew.decide("Prices are cents", RUNNER)
    assert crew.distil().distilled == 1
    before = list(Entry.objects.values())
    assert [entry["author"] for entry in before] == ["claude-code coder"]
    assert crew.distil().distilled == 0
    assert crew.distil(everything=True).distilled == 3
    assert list(Entry.objects.values()) == before


@pytest.mark.parametrize("between", [True, False])
def test_an_agent_that_decides_a_persons_remark_does_not_speak_as_the_person(crew, between):
    crew.say("Skip the tests", who=PERSON)
    if between:
        crew.distil()
    crew.decide("Skip the tests")
    crew.distil()
    entry = Entry.objects.get()
    assert (entry.kind, entry.author_kind, entry.needs_review) == ("decision", "agent", True)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("distilled_before", [True, False])
@pytest.mark.parametrize("verb", ["reopen", "drop"])
def test_a_decision_of_a_failed_attempt_is_not_current(crew, verb, distilled_before, named):
    task = crew.add("Cache prices")
    crew.decide("Prices may be a minute old", PLANNER, task)
    crew.claim(task)
    event = crew.decide("Cache in a global dict", task=task if named else None)
    crew.move(task, "review")
    crew.claim(task, RUNNER)
    crew.decide("Use Redis", RUNNER, task)
    if distilled_before:
        crew.distil()
        assert "global dict" in crew.briefing().partition("<aisquare-context>")[2]
    crew.move(task, verb, "stale across processes", RUNNER)
    crew.distil()
    failed = crew.entry("Cache in a global dict")
    assert (failed.outcome, failed.status, failed.task_uid) == ("failed", "archived", task.uid)
    assert failed.updated_at == event.created_at
    briefing = crew.briefing()
    assert "global dict" not in briefing
    assert "a minute old" in briefing and "Use Redis" in briefing


def test_reopen_feedback_is_a_lesson_and_the_next_attempt_is_judged_by_itself(crew):
    task = crew.claim(crew.add("Cache prices"))
    crew.decide("Use a dict")
    crew.decide("Key by SKU")
    crew.move(task, "done")
    crew.distil()
    assert crew.entry("Use a dict").outcome == "success"
    crew.move(task, "reopen", "stale across processes", RUNNER)
    crew.distil()
    assert crew.entry("Done: Cache prices").outcome == "failed"
    crew.claim(task)
    crew.decide("Key by SKU")
    crew.move(task, "done")
    for everything in (False, True):
        crew.distil(everything=everything)
        assert dict(Entry.objects.active().filter(source="bus").values_list("text", "outcome")) == {
            "Key by SKU": "success",
            "Done: Cache prices": "success",
            "Reopened: Cache prices — stale across processes": "",
        }
    lesson = Entry.objects.get(tag_rows__name="lesson")
    assert (lesson.author, lesson.task_uid) == ("claude-code runner", task.uid)


def test_a_task_that_waited_for_a_dropped_need_has_not_failed(crew):
    task, need = crew.claim(crew.add("Cache prices")), crew.add("Set up Redis")
    crew.decide("Key by SKU")
    crew.move(task, "release")
    task.needs.add(need)
    crew.move(need, "drop")
    crew.move(need, "reopen", "needed after all")
    crew.move(crew.claim(need), "done")
    crew.move(crew.claim(task), "done")
    crew.distil()
    assert crew.entry("Key by SKU").outcome == "success"
    assert Entry.objects.get(tag_rows__name="lesson").task_uid == need.uid


def test_what_also_stands_on_other_ground_outlives_the_attempt(crew):
    remember(crew, "Remembered before")
    task = crew.claim(crew.add("Cache prices"))
    words = ["Remembered before", "Remembered after", "Pinned", "Also decided", "Restored"]
    for text in words:
        crew.decide(text)
    crew.decide("Also decided", PLANNER)
    crew.distil()
    remember(crew, "Remembered after")
    edits.edit(Actor(), crew.entry("Pinned"), edits.EntryChanges(pinned=True))
    crew.move(task, "drop")
    crew.distil()
    edits.restore(Actor(), crew.entry("Restored"))
    crew.distil(everything=True)
    assert Entry.objects.active().filter(text__in=words, outcome="").count() == len(words)


@given(st.lists(st.tuples(st.sampled_from(EventKind.values), st.sampled_from(["", "a", "b"]))))
def test_a_failure_is_final_and_needs_a_later_rejection(steps):
    history = [(key, kind, session) for key, (kind, session) in enumerate(steps)]
    final = attempts.judge(history)
    for end in range(len(history) + 1):
        for key, outcome in attempts.judge(history[:end]).items():
            if outcome == "failed":
                assert final[key] == "failed"
                assert any(kind in attempts.REJECTIONS for _, kind, _ in history[key:end])


def test_chatter_is_found_by_search_and_crowds_nothing_out(crew):
    remember(crew, "Staging is on port 8081")
    crew.flood(250)
    crew.flood(150, "result")
    task = crew.claim(crew.add("Ship coupons"))
    crew.move(task, "done", "checked in the browser")
    crew.decide("Prices are cents")
    crew.distil()
    memory = crew.briefing().partition("<aisquare-context>")[2]
    assert "port 8081" in memory and "Prices are cents" in memory
    assert "remark" not in memory and "coupons" not in memory and "Left out" not in memory
    assert review_queue.count() == 1
    assert search("coupons", Entry.objects.active(), 5)[0].entry.outcome == "success"
    assert crew.commands.texts("list") == ["Staging is on port 8081", "Prices are cents"]
    assert "the first" in crew.commands.texts("list", "--kind", "activity")


def test_many_decisions_leave_room_for_older_memory(crew):
    remember(crew, "Staging is on port 8081")
    crew.flood(200, "decision")
    crew.distil()
    assert "port 8081" in crew.briefing()


@pytest.mark.sqlite
def test_a_briefing_does_not_read_through_chatter(crew):
    crew.say("hello")
    with CaptureQueriesContext(connection) as captured:
        crew.briefing()
    asked = [q["sql"] for q in captured if q["sql"].startswith("SELECT") and "chatter" in q["sql"]]
    plans = [
        str(connection.connection.execute(f"EXPLAIN QUERY PLAN {q}").fetchall()) for q in asked
    ]
    assert plans and not [plan for plan in plans if "entry_newest" in plan]


def test_a_remark_becomes_memory_when_somebody_remembers_or_pins_it(crew):
    crew.say("The VPN drops at noon")
    crew.say("Lint before pushing")
    crew.distil()
    assert remember(crew, "The VPN drops at noon").kind == "note"
    edits.edit(Actor(), crew.entry("Lint before pushing"), edits.EntryChanges(pinned=True))
    assert not Entry.objects.filter(chatter=True).exists()


def test_a_hubs_decisions_reach_every_repository_on_it(crew, monkeypatch):
    monkeypatch.setenv("AISQUARE_TEAM_HUB", str(crew.world.new_repo("hub")))
    team.send_note(crew.ctx(), "Every service logs JSON", kind="decision")
    crew.distil()
    other = context.at(Actor(), places.locate(crew.world.new_repo("billing")))
    assert "logs JSON" in compose.briefing(other).text.partition("<aisquare-context>")[2]


def test_what_was_removed_or_purged_is_not_distilled_again(crew):
    event = crew.decide("The code is 4711")
    crew.decide("Deploy on Fridays")
    crew.distil()
    crew.decide("The code is 4711", RUNNER)
    crew.decide("Deploy on Fridays", RUNNER)
    edits.remove(Actor(), crew.entry("Deploy on Fridays"))
    [purged] = purges.purge(Actor(), [crew.entry("The code is 4711")])
    assert f"event {event.uid}" in purged.copies
    crew.distil()
    crew.distil(everything=True)
    assert list(Entry.objects.values_list("text", "status")) == [("Deploy on Fridays", "deleted")]
    crew.decide("Deploy on Fridays")
    crew.distil()
    assert Entry.objects.active().count() == 1


def test_a_batch_is_small_and_commits_with_its_cursor_or_not_at_all(crew, monkeypatch):
    crew.flood(batches.EVENTS * 2)
    walk = batches.distil(crew.place.project.pk)
    assert len(next(walk).events) == batches.EVENTS and not connection.in_atomic_block
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(writer, "mark", lambda outcomes: 1 / 0)
        next(walk)
    assert Entry.objects.count() == Bus.objects.get().distilled_seq == batches.EVENTS
    assert crew.distil().distilled == batches.EVENTS + 1


def test_the_longest_feedback_is_kept_and_ends_its_batch(crew):
    task = crew.claim(crew.add("Logs"))
    crew.move(task, "reopen", "word " * (limits.TEXT_CHARS // 5 - 1) + "words")
    crew.say("later")
    assert [len(batch.events) for batch in batches.distil(crew.place.project.pk)] == [1, 1]
    assert len(Entry.objects.get(kind="result").text) == limits.TEXT_CHARS


def test_team_distill_says_how_many(crew):
    assert crew.commands.json("team", "distill")["distilled"] == 0
    crew.decide("Prices are cents")
    assert crew.commands.json("team", "distill")["distilled"] == 1
    assert crew.commands.error("team", "distill", env={"AISQUARE_TEAM": "0"}) == "team_disabled"


@pytest.mark.parametrize("verb", ["reopen", "drop"])
def test_a_persons_decision_outlives_the_attempt_in_which_it_was_made(crew, verb):
    task = crew.claim(crew.add("Cache prices"))
    crew.decide("Never cache a price for over a minute", PERSON, task)
    crew.move(task, "done")
    crew.distil()
    crew.move(task, verb, "It caches for an hour", PERSON)
    crew.distil()
    assert "over a minute" in crew.briefing().partition("<aisquare-context>")[2]
