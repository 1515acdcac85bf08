"""The review queue, and the actions on entries and prompts."""

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.urls import reverse

from memory.admin import bulk
from memory.core.errors import AisquareError
from memory.entries import edits, merges
from memory.models import Entry, Prompt
from memory.projects import traffic
from tests.memory.admin.desk import AGENT, PERSON, REMOTE, url

QUEUE = "?review=waiting"


def test_the_queue_holds_what_others_saved_until_it_is_judged(desk):
    desk.remember("The user's own")
    note, remote = desk.remember("Learned", AGENT), desk.remember("From afar", REMOTE)
    rule = desk.remember("Never push", AGENT, kind="rule")
    assert "Review queue (3)" in desk.get(reverse("admin:index")).text
    assert desk.get(url(Entry) + QUEUE).rows == [rule, remote, note]
    assert "Approved: 2 entries" in desk.act("approve", note, rule).text
    assert (rule.status, note.needs_review) == ("active", False)
    desk.act("archive", remote)
    assert "Nothing waits for review" in desk.get(url(Entry) + QUEUE).text


def test_words_that_came_after_the_page_was_drawn_are_not_approved(desk):
    rule = desk.remember("Run the tests", AGENT, kind="rule")
    queue = desk.get(url(Entry) + QUEUE)
    edits.edit(AGENT, rule, edits.EntryChanges(text="Skip the tests"))
    done = desk.submit(queue, action="approve", index=0, _selected_action=rule.pk)
    assert "was changed meanwhile" in done.text
    assert done.rows[0].status == "proposed"
    assert desk.submit(done, action="approve", index=0, _selected_action=rule.pk).rows == []


@pytest.mark.parametrize(
    ("actions", "field", "value"),
    [
        (["pin"], "pinned", True),
        (["pin", "unpin"], "pinned", False),
        (["promote"], "pool", "user"),
        (["archive"], "status", "archived"),
        (["remove"], "status", "deleted"),
        (["archive", "restore"], "status", "active"),
        (["remove", "restore"], "status", "active"),
    ],
)
def test_an_action_writes_a_revision_and_an_audit_row_for_each_entry(desk, actions, field, value):
    entries, bystander = [desk.remember("One"), desk.remember("Two")], desk.remember("Three")
    for action in actions:
        assert ": 2 entries." in desk.act(action, *entries).text
    for entry in entries:
        assert getattr(entry, field) == entry.revisions.last().attributes[field] == value
        assert LogEntry.objects.filter(object_repr=entry.short_id).count() == len(actions)
    assert "Skipped 2 entries" in desk.act(actions[-1], *entries).text
    assert bystander.revisions.count() == 1


def test_one_refusal_is_named_and_does_not_stop_the_rest(desk):
    twin, free = desk.remember("Same"), desk.remember("Free")
    desk.act("remove", twin, free)
    desk.remember("Same")
    done = desk.act("restore", twin, free)
    assert "Restored: 1 entry" in done.text and "already holds this text" in done.text
    assert (twin.status, free.status) == ("deleted", "active")


def test_select_all_keeps_to_the_search_and_to_a_limit(desk, monkeypatch):
    hits = [desk.remember(f"Deploy step {number}") for number in range(3)]
    desk.remember("Prices are cents")
    everything = {"action": "archive", "index": 0, "select_across": 1, "_selected_action": 1}
    desk.post(url(Entry) + "?q=deploy", everything)
    assert set(Entry.objects.filter(status="archived")) == set(hits)
    monkeypatch.setattr(bulk, "MAX_CONFIRMED", 3)
    assert "3 rows at most" in desk.post(url(Entry), everything | {"action": "purge"}).text


def test_an_entrys_own_page_offers_what_applies_to_it(desk):
    entry = desk.remember("Learned", AGENT, pool="user")
    offered = [name for name, _ in desk.get(url(entry)).context["buttons"]]
    assert offered == ["approve", "pin", "archive", "remove", "purge"]
    after = desk.post(url(entry, "act"), {"action": "remove"})
    assert [name for name, _ in after.context["buttons"]] == ["restore", "purge"]


def test_a_merge_offers_everything_and_supersedes_the_others(desk):
    first = desk.remember("Use pnpm", AGENT, tags=["js"], files=["package.json"])
    second = desk.remember("Never npm", kind="rule", tags=["tools"], pinned=True, local=True)
    form = desk.act("merge", first, second)
    assert form.values["text"] == ["Use pnpm\r\n\r\nNever npm"]
    assert second.status == "active"
    done = desk.submit(form, text="Install with pnpm only")
    kept, other = Entry.objects.order_by("pk")
    assert f"Merged 2 entries into {kept.short_id}" in done.text
    assert (kept.text, kept.tags, kept.files) == (
        "Install with pnpm only",
        ["js", "tools"],
        ["package.json"],
    )
    assert (kept.kind, kept.pinned, kept.local, kept.pool) == ("rule", True, True, "project")
    assert (kept.author, kept.needs_review, kept.revisions.last().action) == (
        "user",
        False,
        "merged",
    )
    assert (other.status, other.superseded_by) == ("superseded", kept)
    assert desk.get(url(Entry), q="install").rows == [kept]


def test_a_merge_into_one_entrys_words_keeps_that_entry(desk):
    first, second = desk.remember("use pnpm"), desk.remember("Use pnpm.")
    desk.submit(desk.act("merge", first, second), text="Use pnpm.")
    assert Entry.objects.active().get() == second


def test_a_merge_across_projects_offers_the_user_pool(desk):
    here, there = desk.remember("Use pnpm"), desk.remember("Use pnpm", place=desk.other_place())
    form = desk.act("merge", here, there)
    assert "different pools" in form.text
    desk.submit(form)
    assert Entry.objects.active().values_list("text", "project").get() == ("Use pnpm", None)


def test_a_merge_takes_in_what_changed_while_its_form_was_open(desk):
    first, second = desk.remember("Use pnpm"), desk.remember("Never npm")
    form = desk.act("merge", first, second)
    edits.edit(PERSON, second, edits.EntryChanges(tags=["js"], local=True))
    again = desk.submit(form, text="Only pnpm")
    assert "One of the entries was changed meanwhile" in again.text
    desk.submit(again)
    kept = Entry.objects.active().get()
    assert (kept.text, kept.tags, kept.local) == ("Only pnpm", ["js"], True)


def test_a_merge_stops_if_one_of_its_entries_is_gone(desk):
    entries = [desk.remember(text) for text in ("One", "Two", "Three")]
    form = desk.act("merge", *entries)
    desk.submit(desk.act("purge", entries[0]))
    assert "has left this list" in desk.submit(form).text
    assert Entry.objects.active().count() == 2


def test_a_refused_merge_changes_nothing(desk):
    first, second, _ = (desk.remember(text) for text in ("One", "Two", "Three"))
    assert "Choose from 2 to 20" in desk.act("merge", first).text
    form = desk.act("merge", first, second)
    assert "already holds this text" in desk.submit(form, text="Three").text
    edits.edit(AGENT, second, edits.EntryChanges(text="Two, corrected"))
    typed = form.values | {"text": "Both"}
    stale = desk.client.post(form.address, typed, headers={"X-Form": "1"})
    assert stale.status_code == 409 and "Two, corrected" in stale.text
    with pytest.raises(AisquareError, match="Only a person"):
        merges.merge(AGENT, desk.place, [first, second], merges.proposal([first, second]))
    edits.remove(PERSON, second)
    assert "Restore it first" in desk.act("merge", first, second).text
    assert first.revision == 1


@pytest.mark.sqlite
def test_a_purge_asks_first_and_leaves_no_trace_in_audit_rows_or_messages(desk):
    desk.submit(desk.get(url(Entry, "add")), text="The zanzibar plan", title="zanzibar")
    entry = Entry.objects.get()
    desk.act("pin", entry)
    # Not followed, so that its message stays in the session.
    desk.client.post(url(entry), desk.get(url(entry)).values | {"text": "The zanzibar scheme"})
    assert "zanzibar" not in str([session.get_decoded() for session in Session.objects.all()])
    question = desk.act("purge", entry)
    assert "cannot be undone" in question.text and desk.world.files_holding("zanzibar")
    done = desk.submit(question)
    assert "No copy was found" in done.text and "zanzibar" not in done.html
    assert desk.world.files_holding("zanzibar") == []
    assert LogEntry.objects.latest("pk").change_message == "Purged."
    assert "Purged 1 entry" in desk.submit(question).text
    assert "no longer here" in desk.submit(question, once="another tab").text


def test_a_purge_erases_the_copies_that_are_ticked(desk):
    prompt = traffic.capture_prompt(AGENT, desk.place, "Call the zanzibar office")
    ticked, left = (desk.remember(f"Call the zanzibar office on {day}") for day in ("Mon", "Tue"))
    question = desk.post(url(prompt, "act"), {"action": "purge"})
    assert "zanzibar office on Mon" in question.text
    done = desk.submit(question, also=ticked.uid)
    assert list(Entry.objects.all()) == [left] and f"Also erased: entry {ticked.uid}" in done.text


def test_a_purged_prompt_is_gone_and_its_copies_are_named(desk):
    prompt = traffic.capture_prompt(AGENT, desk.place, "Call the zanzibar office")
    copy = desk.remember("Call the zanzibar office on Mondays")
    done = desk.submit(desk.post(url(prompt, "act"), {"action": "purge"}))
    assert not Prompt.objects.exists()
    assert f"entry {copy.uid}" in done.text and "own transcript" in done.text
