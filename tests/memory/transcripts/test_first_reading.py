"""`init` and `agents connect` have the worker read a project's past, and it then keeps up."""

import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models import Entry, Pause, Project
from memory.transcripts.models import Episode, Scan, Transcript
from memory.transcripts.readers.streams import zstd
from tests.memory.transcripts import writing
from tests.memory.transcripts.writing import STORY

EXPLAINED = "Keep coupons in Postgres because the reports join them"


@pytest.fixture
def drain(ask):
    def run():
        assert ask("worker", "--drain")["failures"] == []
        return ask("status")["past_work"]

    return run


def sessions():
    return set(Transcript.objects.exclude(agent="git").values_list("session_id", flat=True))


@pytest.mark.parametrize("words", [["init", "-y"], ["agents", "connect", "claude-code"]])
def test_it_says_so_returns_and_shows_its_progress(store, ask, tell, drain, words):
    tell("ours", STORY)
    tell("too", STORY, writing.codex)
    writing.claude_code(store.home, str(store.new_repo("blog")), "theirs", STORY)
    store.git("commit", "-q", "--allow-empty", "-m", EXPLAINED)
    assert "Reading this project's past" in ask(*words, as_json=False)
    assert ask("status")["past_work"]["state"] == "reading" and sessions() == set()
    done = {"state": "current", "sessions": 2, "commits": 1, "waiting": 0, "problems": []}
    assert drain() == done
    assert sessions() == {"ours", "too"} and Project.objects.count() == 1
    assert ask("learn", "status")["sessions"] == 2
    assert EXPLAINED in ask("recall", "why are coupons in Postgres for the reports")["output"]


def test_a_handoff_right_after_init_says_that_more_will_come(store, tell):
    tell("ours", STORY)
    store.run("init", "-y")
    assert "still being read: 0 sessions" in store.run("context", "handoff").stderr
    store.run("worker", "--drain")
    assert store.run("context", "handoff").stderr == ""


def test_no_onboard_leaves_the_past_alone_until_it_is_asked_for(ask, tell, told, drain):
    tell("old", STORY)
    ask("init", "-y", "--no-onboard", "--agent", "claude-code")
    told("session-start", "new", source="startup")
    assert drain()["state"] == "off" and sessions() == set()
    ask("init", "-y")
    assert drain()["sessions"] == 1


def test_a_sessions_start_has_it_keep_up_wherever_the_client_keeps_its_files(store, told, drain):
    told("session-start", "one", source="startup")
    drain()
    Scan.objects.update(scanned_at=timezone.now() - timedelta(minutes=2))
    told("session-start", "two", source="startup")
    assert Scan.objects.get().is_due
    writing.claude_code(store.home / "work", str(store.repo), "moved", STORY)
    moved = {"CLAUDE_CONFIG_DIR": str(store.home / "work/.claude")}
    told("session-start", "three", source="startup", env=moved)
    assert drain()["sessions"] == 1


def test_a_worktrees_sessions_are_the_projects(store, read_past):
    store.git("worktree", "add", "-q", store.home / "side")
    writing.claude_code(store.home, str(store.home / "side"), "beside", STORY)
    read_past()
    assert sessions() == {"beside"}


def test_nothing_is_read_while_capture_is_paused_nor_later_of_that_time(store, ask, tell, drain):
    tell("before", STORY)
    ask("capture", "pause")
    assert "Capture is off" in ask("init", "-y", as_json=False)
    soon = timezone.now() + timedelta(seconds=1)
    tell("during", STORY, when=timezone.now().isoformat())
    store.git("commit", "-q", "--allow-empty", "-m", EXPLAINED, "--date", soon.isoformat())
    assert drain()["state"] == "paused" and sessions() == set()
    ask("capture", "resume")
    Pause.objects.update(ends_at=soon + timedelta(seconds=1))
    Pause.objects.update(began_at=timezone.now() - timedelta(hours=1))
    later = soon + timedelta(minutes=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "now", lambda: later)
        assert drain()["commits"] == 0 and sessions() == {"before"}


def test_a_time_that_was_rounded_down_does_not_escape_a_pause(store, ask, tell, drain):
    notes = tell("before", STORY).parent / "memory/MEMORY.md"
    ask("capture", "pause")
    rounded = int(Pause.objects.get().began_at.timestamp())
    store.git("commit", "-q", "--allow-empty", "-m", EXPLAINED, "--date", f"@{rounded}")
    notes.parent.mkdir()
    notes.write_text("- My zeppelin is private\n")
    os.utime(notes, (rounded, rounded))
    ask("capture", "resume")
    ask("init", "-y")
    assert drain()["commits"] == 0 and sessions() == {"before"}
    assert not Entry.objects.filter(text__contains="zeppelin")


def test_what_cannot_be_read_costs_one_warning_each(store, ask, tell, told, drain):
    good = tell("good", STORY)
    good.with_name("bad.jsonl").write_bytes(b"\x89PNG not a transcript\n")
    tell("cut", STORY, writing.codex).with_suffix(".jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfdxx")
    ask("init", "-y")
    (store.repo / ".git/refs/heads/main").write_text("1" * 40 + "\n")
    drain()
    progress = drain()
    assert progress["state"] == "current" and progress["sessions"] == 2
    assert sorted(problem.split()[0] for problem in progress["problems"]) == [
        "Cannot",
        "Cannot",
        "git",
    ]
    assert "coupon" in told("session-start", "new", source="startup")


def test_a_compressed_codex_session_is_read(ask, tell):
    plain = tell("aged", STORY, writing.codex)
    plain.with_suffix(".jsonl.zst").write_bytes(zstd.compress(plain.read_bytes()))
    plain.unlink()
    assert ask("learn", "ingest")["turns"] == len(STORY)


def test_clients_own_notes_reach_the_other_clients_only(store, ask, tell, told, drain):
    notes = tell("any", STORY).parent / "memory"
    notes.mkdir()
    (notes / "MEMORY.md").write_text("- [Deploys](deploys.md) — when\n- The staging host is slow\n")
    (notes / "deploys.md").write_text("---\nname: deploys\n---\nDeploys need the release flag.\n")
    (store.home / ".gemini/tmp/shop/memory").mkdir(parents=True)
    (store.home / ".gemini/projects.json").write_text(
        json.dumps({"projects": {str(store.repo): "shop"}})
    )
    (store.home / ".gemini/tmp/shop/memory/MEMORY.md").write_text("- Fixtures live in S3\n")
    ask("init", "-y")
    drain()
    to_codex = told("session-start", "a", agent="codex", source="startup")
    assert (
        "release flag" in to_codex and "staging host" in to_codex and "deploys.md" not in to_codex
    )
    assert "(user" not in to_codex
    to_claude = told("session-start", "b", source="startup")
    assert "release flag" not in to_claude and "staging" not in to_claude and "S3" in to_claude
    assert all(entry["local"] for entry in ask("context", "search", "release flag"))

    (notes / "deploys.md").unlink()
    drain()
    assert "release flag" not in told("session-start", "c", agent="codex", source="startup")


def test_sessions_that_an_earlier_release_read_are_indexed_though_their_files_are_gone(
    ask, tell, drain
):
    file = tell("old", STORY)
    ask("learn", "ingest")
    file.unlink()
    Episode.objects.all().delete()
    Transcript.objects.update(indexed_for="")
    drain()
    assert Episode.objects.count() == 1


def test_the_users_words_are_kept_however_they_were_given(ask, tell):
    answered = (
        'User has answered your questions: "Which queue?"="Redis, not SQS". You can now go on.'
    )
    refused = "The user doesn't want to proceed. To tell you how, the user said:\nuse a lock file"
    slash = "<command-name>/review</command-name>\n<command-args>the login form</command-args>"
    story = [
        ("user", slash),
        ("tool", "AskUserQuestion", {}, answered),
        ("tool", "Edit", {"file_path": "a.py"}, refused),
        ("user", "the <command-palette> element flickers"),
        ("run", "git commit -m x", 0, "[main 1a2b3c4] Stop the flicker\n 1 file changed"),
    ]
    ask("learn", "ingest", tell("ways", story))
    assert [(turn["voice"], turn["text"]) for turn in ask("learn", "read", "ways")["page"]] == [
        ("user", "/review the login form"),
        ("agent", "Which queue?"),
        ("user", "Redis, not SQS"),
        ("user", "use a lock file"),
        ("user", "the <command-palette> element flickers"),
        ("command", "git commit -m x"),
        ("commit", "1a2b3c4 Stop the flicker"),
    ]


def test_a_turn_that_answers_a_question_comes_before_entries_that_share_a_word(ask, tell):
    ask("rule", "add", "Never log an API key")
    ask("rule", "add", "Use the id as the cache key")
    answer = "The deploy key is in the team vault, under infra."
    ask("learn", "ingest", tell("s", [("user", "I cannot ship"), ("agent", answer)]))
    assert ask("recall", "where is the deploy key")["results"][0]["text"] == answer
