import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bus.tui import transcript
from memory.core.errors import AisquareError
from memory.transcripts.readers.claude_code import ShownTurn, shown_turns
from tests import outside

SAMPLES = outside.SHARED / "clients" / "claude-code" / "transcripts"


def row(content, kind="user", **more):
    return json.dumps({"type": kind, "message": {"content": content}, **more}, ensure_ascii=False)


def read(home, *rows):
    (home / "t.jsonl").write_text("\n".join(rows))
    return transcript.read(str(home / "t.jsonl"))


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the recorded transcripts are not here")
def test_real_transcripts_show_only_what_the_user_typed_as_the_users():
    turns, is_cut = transcript.read(str(SAMPLES / "print-mode.jsonl"))
    assert [turn.said[:14] for turn in turns if turn.voice == "user"] == [
        "Add a discount",
        "Now round down",
    ]
    assert {ShownTurn("tool", "Bash ls"), ShownTurn("error", "Exit code 3\n1 test failed")} < set(
        turns
    )
    assert not is_cut
    turns, _ = transcript.read(str(SAMPLES / "interactive.jsonl"))
    assert sum(turn.voice == "user" for turn in turns) == 3


def test_a_bom_crlf_junk_and_a_half_written_row_hide_nothing(home):
    rows = (
        "\ufeff" + row("one\u2028line") + "\r",
        "",
        "[" * 100_000,
        "7",
        row("two"),
        '{"type": "us',
    )
    assert read(home, *rows)[0] == [ShownTurn("user", "one\nline"), ShownTurn("user", "two")]


def test_secrets_are_removed_even_where_the_text_is_cut(home):
    key = "ghp_" + "aB3dE6gH9" * 4
    result = [{"type": "tool_result", "content": "x " * 140 + key}]
    turns, _ = read(home, row(f"use {key}"), row(result))
    assert len(turns) == 2
    assert "aB3dE" not in repr(turns)


def test_a_long_transcript_gives_its_end_and_says_so(home, monkeypatch):
    rows = [row(f"turn {n}") for n in range(400)]
    turns, is_cut = read(home, *rows)
    assert (len(turns), turns[-1].said, is_cut) == (300, "turn 399", True)
    monkeypatch.setattr(transcript, "TAIL_BYTES", len(rows[-1]) + 10)
    assert read(home, *rows) == ([ShownTurn("user", "turn 399")], True)


def test_the_board_and_the_store_agree_on_what_the_user_typed(home):
    queued = {"type": "queued_command", "prompt": "and the docs"}
    peer = row("from another agent", origin={"kind": "peer"})
    turns, _ = read(home, json.dumps({"type": "attachment", "attachment": queued}), peer)
    assert turns == [("user", "and the docs"), ("client", "from another agent")]


def test_another_kind_of_file_shows_nothing(home):
    assert read(home, "my diary", '{"name": "settings"}') == ([], False)


def test_a_pipe_a_folder_or_a_relative_path_is_refused_unopened(home):
    os.mkfifo(home / "pipe")
    (home / "t.jsonl").write_text(row("hello"))
    for path in (home / "pipe", home, "t.jsonl", "/nul\0"):
        with pytest.raises(AisquareError):
            transcript.read(str(path))


WORDS = st.sampled_from(["user", "assistant", "text", "tool_use", "tool_result", "attachment", ""])
KEYS = st.sampled_from(["type", "content", "text", "input", "name", "command"])
ANYTHING = st.recursive(
    WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(WORDS, WORDS, ANYTHING, ANYTHING)
def test_rows_of_any_shape_give_only_text(kind, block_kind, value, content):
    block = {"type": block_kind} | dict.fromkeys(("text", "content", "input", "name"), value)
    for line in (row([block, content], kind), row(content, kind, attachment=value)):
        assert all(isinstance(turn.said, str) for turn in shown_turns(json.loads(line)))
