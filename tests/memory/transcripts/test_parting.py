"""A checkout that changes its project leaves its past with the earlier one."""

import os
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models import Entry
from memory.transcripts import scans
from memory.transcripts.models import Transcript, Turn
from tests.memory.transcripts import writing


def story(client):
    return [("user", f"Bill {client} by the hour"), ("edit", "a.py", ""), ("agent", "It is so.")]


def held(project):
    turns = Turn.objects.filter(transcript__project=project).values_list("text", flat=True)
    return " ".join([*turns, *Entry.objects.filter(scope=project).values_list("text", flat=True)])


def kinds(project, client):
    """How many of a client's session, commit and note the project holds."""
    return sum(f"{words} {client}" in held(project) for words in ("Bill", "invoices of", "at"))


@pytest.fixture
def work_for(store, tell):
    """Leaves a session, a commit and a client's note, `hours` from now."""

    def work(client, hours):
        when = (timezone.now() + timedelta(hours=hours)).isoformat()
        note = tell(client, story(client), when=when).parent / f"memory/{client}.md"
        note.parent.mkdir(exist_ok=True)
        note.write_text(f"The contact at {client} is away on Fridays\n")
        os.utime(note, (time.time() + hours * 3600,) * 2)
        message = f"Round the invoices of {client} to whole euros"
        store.git("commit", "-q", "--allow-empty", "-m", message, "--date", when)

    return work


@pytest.fixture
def first(store, ask):
    """The id of a project whose first checkout is another than the store's."""
    remote = "https://example.com/acme/shop"
    store.git("remote", "add", "origin", remote)
    ask("remember", "Prices are net", cwd=store.new_repo("earlier", remote))
    ask("remember", "Prices are in euros")
    return ask("project", "info")["id"]


def repoint(store):
    store.git("remote", "set-url", "origin", "https://example.com/globex/shop")


@pytest.mark.parametrize("was_read", [True, False])
def test_each_project_has_only_its_own_time(store, ask, told, read_past, first, work_for, was_read):
    work_for("Acme", -1)
    if was_read:
        read_past()
    repoint(store)
    work_for("Globex", 1)
    scans.request_all()
    ask("worker", "--drain")
    ask("learn", "ingest")
    read_past()
    second = ask("project", "info")["id"]
    assert kinds(second, "Globex") == 3 and "Acme" not in held(second)
    assert kinds(first, "Acme") == 3 * was_read and "Globex" not in held(first)
    assert "Acme" not in told("session-start", "new", source="startup")

    ask("project", "join", first)
    ask("worker", "--drain")
    read_past()
    assert kinds(first, "Globex") == kinds(first, "Acme") == 3


@pytest.mark.parametrize("has_file", [True, False])
def test_an_open_session_hands_on_nothing_of_the_earlier_project(
    store, ask, told, tell, first, has_file
):
    file = {"transcript_path": str(tell("open", story("Acme")))} if has_file else {}
    told("session-start", "open", source="startup", **file)
    told("user-prompt-submit", "open", prompt="Bill Acme by the hour", **file)
    told("stop", "open", last_assistant_message="Acme is billed so.", **file)
    repoint(store)
    told("user-prompt-submit", "open", prompt="Now rename the shop", **file)
    told("stop", "open", last_assistant_message="It is renamed.", **file)
    assert "Acme" not in told("session-start", "new", source="startup")
    told("session-end", "open", reason="other", **file)
    ask("worker", "--drain")
    assert "Acme" not in held(ask("project", "info")["id"])


def test_a_join_takes_past_sessions_along_unless_another_checkout_uses_them(
    store, ask, read_past, first, work_for
):
    blog = store.new_repo("blog")
    writing.claude_code(store.home, str(blog), "blog", story("Initech"))
    ask("learn", "ingest", cwd=blog)
    ask("project", "join", first, cwd=blog)
    assert Transcript.objects.get(session_id="blog").project_id == first

    work_for("Acme", -1)
    ask("remember", "Posts are in Markdown", cwd=store.new_repo("wiki"))
    other = ask("project", "join", "wiki")["id"]
    read_past()
    assert held(other) == "Posts are in Markdown"
