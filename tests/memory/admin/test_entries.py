"""Finding, writing and restoring entries."""

import sqlite3
from contextlib import closing

import pytest
from django.contrib.admin.models import LogEntry
from hypothesis import given
from hypothesis import strategies as st

from memory.admin import filters
from memory.core import worddiff
from memory.entries import edits
from memory.models import Entry, Project
from memory.store.transactions import wait_for_lock
from tests.memory.admin.desk import AGENT, PERSON, SECRET, url


def found(desk, **query):
    return desk.get(url(Entry), **query).rows


def test_an_added_entry_has_a_revision_and_can_be_found(desk):
    form = desk.get(url(Entry, "add"))
    done = desk.submit(
        form, text="Use getUserById\r\nalways", tags="API, , ci", files="a.py\r\nb.py"
    )
    entry = Entry.objects.get()
    assert f"Saved entry {entry.short_id}" in done.text
    assert (entry.text, entry.tags) == ("Use getUserById\nalways", ["API", "ci"])
    assert (entry.files, entry.project) == (["a.py", "b.py"], desk.project)
    assert (entry.source, entry.author, entry.revisions.get().action) == (
        "admin",
        "user",
        "created",
    )
    assert found(desk, q="user") == found(desk, tag="api") == [entry]
    assert "remembered already" in desk.submit(form, text=entry.text).text
    assert Entry.objects.count() == 1


def test_an_edit_writes_a_revision_and_the_index_follows(desk):
    entry = desk.remember("Use npm", tags=["tools, old"])
    desk.submit(desk.get(url(entry)), text="Use yarn", project="", pinned="on")
    entry.refresh_from_db()
    assert (entry.revision, entry.pool, entry.pinned) == (2, "user", True)
    assert entry.tags == ["tools, old"]
    assert (found(desk, q="npm"), found(desk, q="yarn")) == ([], [entry])
    assert LogEntry.objects.get().change_message == "Changed text, project, pinned."


def test_saving_an_untouched_form_changes_nothing(desk):
    entry = desk.remember("Two\nlines", AGENT, tags=["a", "b"], files=["x", "y"], local=True)
    before = Entry.objects.values().get()
    assert "Nothing was changed" in desk.submit(desk.get(url(entry))).text
    assert Entry.objects.values().get() == before


def test_a_stale_form_is_refused_and_keeps_what_was_typed(desk):
    entry = desk.remember("Port 80")
    form = desk.get(url(entry))
    edits.edit(AGENT, entry, edits.EntryChanges(text="Port 8081", tags=["net"]))
    refused = desk.submit(form, text="Port 443")
    assert "was changed meanwhile" in refused.text
    assert refused.values["text"] == ["Port 443"]
    assert "<del>80</del><ins>8081</ins>" in refused.html and "same part" in refused.text
    assert Entry.objects.get().text == "Port 8081"
    assert not LogEntry.objects.exists()
    desk.submit(refused)
    assert (Entry.objects.get().text, Entry.objects.get().tags) == ("Port 443", ["net"])


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"text": "Taken"}, "already holds this text"),
        ({"text": "\u200b"}, "The text is empty"),
        ({"title": "x" * 501}, "the limit is 500"),
        ({"tags": ",".join(map(str, range(51)))}, "the limit is 50"),
    ],
)
def test_what_a_service_refuses_is_a_form_error(desk, typed, said):
    desk.remember("Taken")
    entry = desk.remember("Mine")
    refused = desk.submit(desk.get(url(entry)), **typed)
    assert said in refused.context["adminform"].form.non_field_errors()[0]
    assert entry.revisions.count() == 1


@pytest.mark.sqlite
def test_a_locked_store_can_be_read_and_a_save_says_why_it_failed(desk):
    entry = desk.remember("Mine")
    wait_for_lock(0)
    with closing(sqlite3.connect(desk.world.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        refused = desk.submit(desk.get(url(entry)), text="Changed")
        stopped = [
            desk.client.post(url(Entry), {"action": "pin", "_selected_action": entry.pk}),
            desk.client.post(url(entry, "act"), {"action": "purge", "confirmed": "yes"}),
            desk.client.post(url(entry, "history"), {"revision": 1}),
        ]
    assert all(r.status_code == 503 and "locked. Try again" in r.text for r in stopped)
    assert "locked. Try again" in refused.text
    assert refused.values["text"] == ["Changed"]


def test_secrets_typed_into_any_form_reach_no_file(desk):
    said = f"The token is {SECRET}"
    words = {"text": said, "title": said, "tags": SECRET, "files": SECRET}
    assert "A secret was removed" in desk.submit(desk.get(url(Entry, "add")), **words).text
    first, second = desk.remember("One"), desk.remember("Two")
    desk.submit(desk.get(url(first)), **words | {"text": f"Edited {said}"})
    desk.submit(desk.act("merge", first, second), **words | {"text": f"Merged {said}"})
    desk.submit(desk.get(url(desk.project)), name=said, linked_repos=said)
    task = desk.add_task("Rotate")
    desk.submit(desk.get(url(task)), title=said, detail=said, role=SECRET)
    desk.submit(desk.act("block", task), reason=said)
    task.refresh_from_db()
    stored = [*Entry.objects.active().values_list("text", flat=True), task.blocked_reason]
    stored += [task.title, Project.objects.get().name]
    assert len(stored) == 5 and all("[redacted:" in text for text in stored)
    assert desk.world.files_holding(SECRET) == []


def test_search_is_ranked_and_takes_questions_filters_and_ids(desk):
    best = desk.remember("Deploy to staging with make deploy", kind="decision")
    weak = desk.remember("The staging database is reset each night, and nobody should mind that")
    other = desk.remember("Prices are cents")
    assert found(desk, q="how do we deploy to staging?") == [best, weak]
    assert found(desk, q="deploy staging", kind__exact="note") == [weak]
    assert found(desk, q="deploy staging", o="-1.-7") == [weak, best]
    assert found(desk, q=other.short_id) == found(desk, q=other.uid) == [other]


def test_entries_filter_by_project_pool_kind_tag_author_and_status(desk):
    elsewhere = desk.remember("Elsewhere", place=desk.other_place())
    everywhere = desk.remember("Everywhere", pool="user")
    decided = desk.remember("Decided", kind="decision")
    tagged = desk.remember("Tagged", tags=["CI"])
    learned = desk.remember("Learned", AGENT)
    archived = edits.archive(PERSON, desk.remember("Archived"))
    assert found(desk, project=elsewhere.project_id) == found(desk, project="Blog") == [elsewhere]
    assert found(desk, pool="user") == [everywhere]
    assert found(desk, kind__exact="decision") == [decided]
    assert found(desk, tag="ci") == [tagged]
    assert found(desk, author="claude-code coder") == [learned]
    assert found(desk, status__exact="archived") == [archived]
    assert found(desk, project="no such project") == []


def test_a_filter_offers_few_values_and_takes_any(desk):
    desk.remember("Many", tags=[f"tag{number}" for number in range(40)])
    page = desk.get(url(Entry), pool="project")
    assert page.html.count("tag=tag") == filters.OFFERED
    assert 'aria-label="Another tag"' in page.html
    assert len(found(desk, tag="tag0")) == len(found(desk, tag="tag39")) == 1


def test_history_shows_what_changed_and_restores_a_revision(desk):
    entry = desk.remember("Staging is on port 80 today", tags=["old"])
    edits.edit(AGENT, entry, edits.EntryChanges("Staging is on port 8081 today", tags=["new"]))
    history = desk.get(url(entry, "history"))
    assert "<span>Staging is on port </span><del>80 </del><ins>8081 </ins>" in history.html
    assert "tags old → new" in history.text
    assert "No revision 9" in desk.submit(history, revision=9).text
    assert "Restored revision 1" in desk.submit(history, revision=1).text
    entry.refresh_from_db()
    assert (entry.text, entry.tags, entry.revision) == ("Staging is on port 80 today", ["old"], 3)
    assert found(desk, q="8081") == []


def test_a_later_page_of_history_compares_with_the_revision_before(desk):
    entry = desk.remember("Count 0")
    for number in range(1, 22):
        edits.edit(PERSON, entry, edits.EntryChanges(f"Count {number}"))
    assert "<del>1</del><ins>2</ins>" in desk.get(url(entry, "history")).html
    assert "<del>0</del><ins>1</ins>" in desk.get(url(entry, "history"), p=2).html


@given(st.text("ab \n\t"), st.text("ab \n\t"), st.sampled_from([1, 1, 400]))
def test_a_diff_holds_both_texts_exactly(old, new, times):
    pieces = worddiff.pieces(old * times, new * times)
    assert "".join(piece.text for piece in pieces if piece.tag != "ins") == old * times
    assert "".join(piece.text for piece in pieces if piece.tag != "del") == new * times
