from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.core.parsers import dateparse
from memory.entries import activity
from memory.models import Entry
from memory.projects import places
from memory.search import indexes
from tests.world import CODER, RUNNER, inside

ACTIVITY = ("--kind", "activity")
MOVED = (
    *("remember", "Moved JWT validation", "--agent", "Codex", "--action", "refactored"),
    *("--why", "Authentication belongs in middleware", "--outcome", "success"),
    *("--file", "src/auth.ts", "--tag", "auth"),
)


def test_a_logged_entry_keeps_its_facts_and_is_found_by_each(asq):
    asq("remember", "Prices are cents", "--tag", "author")
    entry = asq(*MOVED)
    facts = [entry[key] for key in ("kind", "agent", "action", "outcome", "author_kind")]
    assert facts == ["activity", "codex", "refactored", "success", "agent"]
    assert asq.listed() == ["Prices are cents"]
    for flags in (
        ACTIVITY,
        ("--tag", "auth"),
        ("--agent", "CODEX"),
        ("--file", "src/auth.ts"),
        ("--action", "refactored"),
        ("--outcome", "success"),
    ):
        assert asq.listed(*flags) == ["Moved JWT validation"], flags
    assert asq.listed("--agent", "code") == []
    assert asq("recall", "authentication changes")["results"][0]["entry_why"] == entry["why"]


def test_the_same_words_are_two_occasions_but_one_fact(asq):
    fact = asq("remember", "Ran the migration")
    for outcome in ("failed", "success"):
        assert asq("remember", "Ran the migration", "--outcome", outcome)["created"]
    assert [e["outcome"] for e in asq("context", "list", *ACTIVITY)] == ["failed", "success"]
    again = asq("remember", "Ran the migration", "--why", "For the new column")
    assert (again["id"], again["why"]) == (fact["id"], "For the new column")


def test_a_failed_attempt_is_shown_as_that_and_never_as_current(asq):
    tried = ("remember", "Cache in Redis", "--outcome", "failed")
    ref = asq(*tried, "--kind", "decision")["id"]
    asq("context", "remove", ref)
    assert asq("context", "restore", ref)["outcome"] == "failed"
    assert "FAILED ATTEMPT" in asq.text("context", "list")
    assert "FAILED ATTEMPT" in asq("recall", "redis")["output"]
    assert "Redis" not in asq.hook("session-start")
    summary = asq("context", "summary")
    assert (summary["decisions"], [e["id"] for e in summary["failed"]]) == ([], [ref])
    assert asq.error(*tried, "--pin") == asq.error(*tried, "--kind", "rule") == "invalid_value"


def test_naming_an_agent_gains_no_rights(asq):
    assert asq.error("remember", "x", "--agent", "User", env=inside(CODER)) == "invalid_value"
    assert asq.error("remember", "x", env={"AISQUARE_AGENT": "user"}) == "invalid_value"
    assert asq.error("remember", "x", "--agent", "aider", "--pin") == "not_allowed"
    entry = asq("remember", "x", "--agent", "codex", env=inside(CODER))
    assert (entry["agent"], entry["author"]) == ("codex", "claude-code")


def test_a_secret_in_the_reason_is_not_stored(asq):
    token = "ghp_" + "a1B2" * 9
    assert token not in asq("remember", "Pushed", "--why", f"with {token}")["why"]
    assert asq.world.files_holding(token) == []


def test_lists_go_by_time(asq):
    for days, said in ((9, "old"), (3, "middle"), (0, "new")):
        made = Entry.objects.filter(uid=asq("remember", said)["id"])
        made.update(created_at=datetime.now(UTC) - timedelta(days))
    day = (datetime.now(UTC) - timedelta(3)).date()
    assert asq.listed() == ["old", "middle", "new"]
    assert asq.listed("--limit", 2) == ["new", "middle"]
    assert asq.listed("--since", "7d", "--until", "2h") == ["middle"]
    assert asq.listed("--since", day, "--until", day) == ["middle"]
    assert asq.error("context", "list", "--since", "soon") == "invalid_value"


@given(
    st.text() | st.from_regex(r"[0-9]{1,9}(\.[0-9])? ?[a-z]{1,2}|[-0-9T:+Z]{8,25}", fullmatch=True)
)
def test_any_time_is_read_or_refused(typed):
    try:
        assert dateparse.moment(typed) <= dateparse.moment(typed, end_of_day=True)
    except AisquareError as problem:
        assert problem.code == "invalid_value"


def test_the_longest_span_is_still_a_time():
    assert dateparse.moment("999999y").year > 1900


@pytest.mark.parametrize("name", ["log.md", "log.json"])
def test_the_log_survives_an_export(asq, name):
    asq(*MOVED)
    for _ in range(2):
        asq("remember", "Tried Redis", "--outcome", "failed")
    file, other = asq.world.home / name, asq.world.new_repo("other")
    asq("context", "export", file)
    assert asq("context", "import", file)["imported"] == 0
    asq("context", "import", file, cwd=other)
    keys = ("text", "agent", "action", "why", "outcome", "created_at")
    here, there = (
        [[entry[key] for key in keys] for entry in asq("context", "list", *ACTIVITY, cwd=cwd)]
        for cwd in (None, other)
    )
    assert len(here) == 3 and here == there


def test_a_turn_that_changed_files_is_one_entry_off_the_bus_too(asq):
    asq.turn("Only read")
    asq.turn("Fixed the cart", "cart.py", "tax.py", "cart.py", "/nowhere/scratch.py")
    asq.hook("stop", last_assistant_message="Said again")
    asq.turn("Fixed the cart", "cart.py")
    entries = asq("context", "list", *ACTIVITY)
    assert [(e["text"], e["agent"], e["files"]) for e in entries] == [
        ("Fixed the cart", "claude-code", ["cart.py", "tax.py"]),
        ("Fixed the cart", "claude-code", ["cart.py"]),
    ]
    assert asq.listed() == [] and not any(entry["needs_review"] for entry in entries)


def test_a_turn_keeps_its_ending_and_names_its_task(asq):
    asq.hook("session-start")
    task = asq("task", "add", "Wire auth")["id"]
    asq("task", "claim", task, "--as", CODER)
    asq.edit("auth.py")
    asq("task", "review", task, "--as", CODER)
    asq.hook("stop", last_assistant_message="word " * 5_000 + "but only after the backup.")
    [entry] = asq("context", "list", "--action", "edited")
    assert entry["task_id"] == task and len(entry["text"]) < 6_100
    assert entry["text"].endswith("but only after the backup.")


@pytest.mark.parametrize("hook", ["user-prompt-submit", "session-end"])
def test_an_interrupted_turn_is_recorded_by_its_files(asq, hook):
    asq.hook("session-start")
    asq.edit("cart.py")
    asq.hook(hook, prompt="No, stop")
    assert asq.listed(*ACTIVITY) == ["Changed cart.py."]


def test_activity_crowds_nothing_out(asq):
    for number in range(60):
        asq("remember", f"Fact number {number} is about something else " + "and more " * 9)
    asq("remember", "Staging deploys go through Capistrano", "--kind", "decision")
    place, agent = places.locate(asq.world.repo), Actor("agent", "hook", "codex")
    for number in range(100):
        activity.record(agent, place, f"Capistrano staging deploys {number}", action="edited")
    for found in (asq("recall", "staging deploys")["results"], asq("context", "search", "deploys")):
        assert [entry["kind"] for entry in found[:2]] == ["decision", "activity"]
    told = asq.hook("session-start", RUNNER)
    assert "go through Capistrano" in told and told.count("Capistrano staging") <= 2
    asq.hook("user-prompt-submit", "unbriefed", prompt="ok")
    picked = asq.hook("user-prompt-submit", "unbriefed", prompt="capistrano staging deploys")
    assert "go through Capistrano" in picked and "Capistrano staging" not in picked


def test_a_turn_is_found_once_before_and_after_it_is_pinned(asq):
    asq.turn("Fixed the rounding", "cart.py")
    [found] = asq("recall", "rounding in cart.py")["results"]
    asq("context", "edit", found["id"], "--pin")
    assert [entry["id"] for entry in asq("context", "search", "round")] == [found["id"]]
    assert indexes.of_entries().size() == 1


def test_a_new_session_hears_what_was_last_logged_on_purpose(asq):
    for number in range(3):
        asq("remember", f"Step {number}", "--action", "moved")
    asq.turn("Tidied the cart", "cart.py")
    told = asq.hook("session-start", RUNNER).partition("Last done here")[2].partition("Where")[0]
    assert ["Step 0" in told, "Step 1" in told, "Step 2" in told] == [False, True, True]
    assert "Tidied" not in told


def test_the_summary_is_bounded(asq):
    asq("remember", "Many tags", *(f"--tag=t{number}" for number in range(40)))
    asq(*MOVED)
    asq.turn("Fixed the cart", "cart.py")
    summary = asq("context", "summary")
    assert (summary["total"], summary["kinds"]) == (3, {"activity": 2, "note": 1})
    assert summary["agents"] == {"claude-code": 1, "codex": 1}
    assert summary["files"] == ["cart.py", "src/auth.ts"] and len(summary["tags"]) == 10
    assert "Fixed the cart" in asq.text("context", "summary")
