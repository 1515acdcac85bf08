"""A usage limit is seen, with its reset, in what each client writes or shows."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bus.models import Session
from bus.usage import quotas
from memory.core import timezones
from memory.transcripts.readers import usage
from tests.bus.usage.test_tokens import add, claude, codex_record, gemini

AT = "2026-12-31T15:01:00+00:00"
RESET = datetime.fromisoformat("2026-12-31T17:01:02+00:00")


def refusal(said, **more):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": said}]}
    row = {"type": "assistant", "isApiErrorMessage": True, "timestamp": AT}
    return row | {"message": message, **more}


def codex_event(kind, **more):
    return {"type": "event_msg", "timestamp": AT, "payload": {"type": kind, **more}}


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    monkeypatch.setattr(timezones, "local", lambda: ZoneInfo("Europe/Berlin"))


WINDOWS = {
    "primary": {"used_percent": 100.0, "resets_at": RESET.timestamp()},
    "secondary": {"used_percent": 40.0, "resets_at": RESET.timestamp() + 86_400},
}
SPENT = {"message": "Try again at 6:01 PM.", "codex_error_info": "usage_limit_exceeded"}
STOPPED = {
    "claude-code": (
        [refusal("No more.", error="rate_limit", quotaLimits={"resetsAt": RESET.timestamp()})],
        claude("a"),
    ),
    "codex": (
        [
            codex_event("token_count", rate_limits=WINDOWS),
            codex_event("task_complete", error=SPENT),
        ],
        codex_record("a"),
    ),
    "gemini": (
        [{"type": "error", "timestamp": AT, "content": "Quota exceeded; will reset after 2h0m2s."}],
        gemini("a"),
    ),
}


@pytest.mark.parametrize("agent", STOPPED)
def test_a_limit_stands_until_the_model_answers(tmp_path, agent):
    refused, answer = STOPPED[agent]
    session = Session(agent=agent, transcript_path=str(path := tmp_path / "s.jsonl"))
    assert quotas.reached(session) is None
    add(path, answer, *refused, {"type": "user", "timestamp": AT})
    assert quotas.reached(session).resets_at == RESET
    add(path, answer)
    assert quotas.reached(session) is None


@pytest.mark.parametrize(
    "row",
    [
        refusal("API Error: 500", error="server_error"),
        refusal("You've hit your limit", error="rate_limit", isSidechain=True),
        {"type": "assistant", "message": {"content": "You've hit your limit · resets 3pm"}},
    ],
)
def test_other_errors_and_quoted_words_are_no_limit(tmp_path, row):
    path = add(tmp_path / "s.jsonl", row)
    assert quotas.reached(Session(agent="claude-code", transcript_path=str(path))) is None


def test_geminis_dialog_is_a_limit(tmp_path):
    path = add(tmp_path / "s.jsonl", {"type": "user", "timestamp": AT})
    session = Session(agent="gemini", transcript_path=str(path))
    screen = "│ Usage limit reached for all Pro models.  │\n│ Access resets at 6:01 PM GMT+1.  │\n"
    assert quotas.reached(session, screen).resets_at == RESET.replace(second=0)
    assert quotas.reached(session, '│ print("Usage limit reached for you") │') is None


@pytest.mark.parametrize(
    ("said", "reset"),
    [
        ("5-hour limit · resets 6:01pm (Europe/Berlin)", "2026-12-31T17:01Z"),
        ("resets 1:30am (Asia/Dhaka)", "2026-12-31T19:30Z"),
        ("Your limit will reset at 10am (America/Lima).", "2027-01-01T15:00Z"),
        ("weekly limit · resets Jan 5, 12pm (UTC)", "2027-01-05T12:00Z"),
        ("Claude AI usage limit reached|1798736462", "2026-12-31T17:01:02Z"),
        ("or try again at Jan 2nd, 2027 12:04 AM.", "2027-01-01T23:04Z"),
        ("or try again at 4:01 PM.", "2026-12-31T15:01Z"),
        ("try again in 2 days 3 hours 4 minutes.", "2027-01-02T18:05Z"),
        ("resets 3pm (No/Where)", None),
        ("resets Feb 31, 3:99pm", None),
        ("Credit balance is too low", None),
    ],
)
def test_the_time_of_the_reset(said, reset):
    found = usage.reset_time(said, datetime.fromisoformat(AT))
    assert found == (reset and datetime.fromisoformat(reset))
