"""Each answer's tokens count once, for the session that got it and the task that it held."""

import json
import random
from datetime import UTC, datetime

import pytest

from bus import jobs
from bus.models import Session, Task
from bus.usage import tokens
from bus.usage.tokens import TokenCount
from tests.world import CODER, OTHER_CODER


def now():
    return datetime.now(UTC).isoformat()


def claude(answer, fresh=10, cached=100, output=1, **more):
    counts = {"input_tokens": 1, "cache_creation_input_tokens": fresh - 1}
    counts |= {"cache_read_input_tokens": cached, "output_tokens": output}
    message = {"id": answer, "usage": counts}
    return {"type": "assistant", "sessionId": "s", "timestamp": now(), "message": message, **more}


def codex_counts(times=1):
    counts = {"input_tokens": 110, "cached_input_tokens": 100, "output_tokens": 1}
    return {name: count * times for name, count in counts.items()} | {"reasoning_output_tokens": 1}


def codex_meta(own, **more):
    return {"type": "session_meta", "payload": {"id": own, **more}}


def codex_record(answer):
    payload = {"response_id": answer, "usage": codex_counts()}
    return {"type": "token_usage_record", "timestamp": now(), "payload": payload}


def codex_total(answers):
    info = {"total_token_usage": codex_counts(answers), "last_token_usage": codex_counts()}
    return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


def gemini(answer):
    counts = {"input": 108, "tool": 2, "cached": 100, "output": 0, "thoughts": 1, "total": 111}
    return {"id": answer, "type": "gemini", "timestamp": now(), "tokens": counts}


GEMINI_HEAD = {"sessionId": CODER, "projectHash": "0"}


def answers(count):
    return TokenCount(10 * count, 100 * count, count)


def add(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


@pytest.fixture
def session(store):
    def start(agent, path, session_id=CODER):
        store.start(session_id, "coder")
        Session.objects.filter(pk=session_id).update(agent=agent, transcript_path=str(path))
        return Session.objects.get(pk=session_id)

    return start


INSANE = {"input_tokens": -1, "cache_read_input_tokens": "9", "output_tokens": 2**70}
TWO_ANSWERS = {
    "streamed": ("claude-code", [claude("a", output=0), claude("a"), claude("b"), claude("b")]),
    "forked": (
        "claude-code",
        [
            claude("x", requestSessionId="t"),
            claude("y", forkedFrom={}),
            claude("a"),
            claude("b"),
        ],
    ),
    "damaged": (
        "claude-code",
        [
            claude("a"),
            [1],
            {"type": "assistant", "message": 3},
            {"type": "assistant", "message": {"id": "z", "usage": INSANE}},
            claude("b"),
        ],
    ),
    "records": (
        "codex",
        [codex_meta("c"), codex_record("a"), codex_total(1), codex_record("b"), codex_total(2)],
    ),
    "totals": ("codex", [codex_meta("c"), *map(codex_total, (1, 1, 2, 2))]),
    "inherited": (
        "codex",
        [codex_meta("c", history_base={}), codex_total(7), codex_record("a"), codex_record("b")],
    ),
    "logged again": (
        "gemini",
        [GEMINI_HEAD, gemini("a"), gemini("a"), {"$set": {"messages": [gemini("a"), gemini("b")]}}],
    ),
}


@pytest.mark.parametrize("case", TWO_ANSWERS)
def test_an_answer_counts_once_wherever_the_writer_pauses(session, tmp_path, case):
    agent, rows = TWO_ANSWERS[case]
    whole = add(tmp_path / "whole.jsonl", *rows).read_bytes()
    coder = session(agent, path := tmp_path / "growing.jsonl")
    for cut in sorted(random.Random(case).sample(range(len(whole)), 12)):
        path.write_bytes(whole[:cut])
        assert tokens.of_session(coder).total <= answers(2).total
    path.write_bytes(whole)
    assert tokens.of_session(coder) == answers(2)
    assert coder.cursors.get().offset == len(whole)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_anew_is_read_from_its_start(session, tmp_path, encoding):
    coder = session("claude-code", path := add(tmp_path / "s.jsonl", claude("a")))
    assert tokens.of_session(coder) == answers(1)
    rows = [claude("b"), claude("a"), claude("c")]
    path.write_text("\r\n".join(map(json.dumps, rows)), encoding)
    assert tokens.of_session(coder) == answers(3)


def test_a_copied_history_belongs_to_the_older_session(session, tmp_path):
    history = [codex_meta(CODER), codex_total(1)]
    parent = session("codex", add(tmp_path / "a.jsonl", *history))
    copied = [codex_meta(OTHER_CODER, forked_from_id=CODER), *history, codex_total(2)]
    fork = session("codex", add(tmp_path / "b.jsonl", *copied), OTHER_CODER)
    tokens.update([fork, parent])
    assert tokens.of_sessions([CODER]) == tokens.of_sessions([OTHER_CODER]) == answers(1)


def spawned(own, parent):
    return codex_meta(own, source={"subagent": {"thread_spawn": {"parent_thread_id": parent}}})


FAMILIES = {
    "claude-code": {
        "s.jsonl": [claude("a")],
        "s/subagents/agent-1.jsonl": [claude("b", isSidechain=True)],
        "s/subagents/workflows/agent-2.jsonl": [claude("c", isSidechain=True)],
        "t/subagents/agent-1.jsonl": [claude("other")],
    },
    "codex": {
        "2020/01/31/rollout-1.jsonl": [codex_meta(CODER), codex_record("a")],
        "2020/01/31/rollout-2.jsonl": [spawned("child", CODER), codex_record("b")],
        "2020/02/01/rollout-3.jsonl": [spawned("grandchild", "child"), codex_record("c")],
        "2020/02/01/rollout-4.jsonl": [spawned("stranger", "other"), codex_record("other")],
    },
    "gemini": {
        "session-1.jsonl": [GEMINI_HEAD, gemini("a")],
        f"{CODER}/1.jsonl": [GEMINI_HEAD, gemini("b"), gemini("c")],
        "other/1.jsonl": [GEMINI_HEAD, gemini("other")],
    },
}


@pytest.mark.parametrize("agent", FAMILIES)
def test_subagents_count_for_their_session(session, tmp_path, agent):
    own, *_ = [add(tmp_path / "all" / name, *rows) for name, rows in FAMILIES[agent].items()]
    assert tokens.of_session(session(agent, own)) == answers(3)


def test_a_task_has_what_was_used_while_it_was_held(store, session, tmp_path):
    session("claude-code", path := add(tmp_path / "a.jsonl", claude("before")))
    first, second = store.add_task("Refunds"), store.add_task("Coupons")
    assert "tokens" not in store.run("task", "show", first).stdout
    store.run("task", "claim", first, "--as", CODER)
    add(path, claude("a"))
    store.hook("session-end", CODER, reason="clear")
    path = add(tmp_path / "cleared.jsonl", claude("b"))
    store.hook("session-start", OTHER_CODER, source="clear", transcript_path=str(path))
    store.run("task", "review", first, "--as", OTHER_CODER)
    add(path, claude("between"))
    store.run("task", "claim", second, "--as", OTHER_CODER)
    add(path, claude("c"))
    used = [tokens.of_task(Task.objects.get(uid=uid)) for uid in (first, second)]
    assert used == [answers(2), answers(1)]
    assert tokens.of_sessions([CODER, OTHER_CODER]) == answers(5)
    assert store.json("task", "show", first)["tokens"] == answers(2).as_json()
    assert "222 (20 input, 200 cached, 2 output)" in store.run("task", "show", first).stdout


def test_an_ended_session_is_counted_before_its_client_deletes_the_file(store, session, tmp_path):
    session("claude-code", path := add(tmp_path / "a.jsonl", claude("a")))
    session("claude-code", tmp_path / "gone.jsonl", OTHER_CODER)
    Session.objects.update(ended_at=datetime.now(UTC))
    assert tokens.uncounted().count() == 2
    jobs.count_tokens()
    path.unlink()
    assert not tokens.uncounted()
    assert tokens.of_session(Session.objects.get(pk=CODER)) == answers(1)
