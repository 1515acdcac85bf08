"""Reads Codex's rollouts: one JSON Lines file for each session, compressed once it is old."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers import base, usage
from memory.transcripts.readers.base import VOICES, PendingCalls, RawSession, RawTurn, Reader
from memory.transcripts.readers.rows import (
    TAIL_BYTES,
    Row,
    first_row,
    latest_rows,
    parse,
    string,
    table,
    tables,
    words,
)

if TYPE_CHECKING:
    from memory.transcripts.readers.streams import TranscriptFile

ITEM_VOICES = {"UserMessage": TurnKind.USER, "AgentMessage": TurnKind.AGENT}
EVENT_VOICES = {"user_message": TurnKind.USER, "agent_message": TurnKind.AGENT}
# The ways of starting a session in which a program gives the prompts.
SCRIPTED_SOURCES = ("exec", "mcp")
# A command that has just ended is among this many last rows.
LATEST_ROWS = 40
LINEAGES_KEPT = 2_000

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)


class CodexReader(Reader):
    agent = "codex"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        kept = ("sessions", "archived_sessions")
        return chain(*((clientpaths.codex() / name).rglob("rollout-*.jsonl*") for name in kept))

    def recognises(self, source: TranscriptFile) -> bool:
        return bool(_session_meta(source))

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        meta = _session_meta(source)
        # A subagent's user is another agent.
        if "subagent" not in table(meta, "source") and meta.get("thread_source") != "subagent":
            yield RawSession(
                string(meta, "id") or string(meta, "session_id"),
                _turns(source),
                source.stamp,
                folder=string(meta, "cwd"),
                remote=string(meta, "git", "repository_url"),
                forked_from=string(meta, "forked_from_id"),
                branch=string(meta, "git", "branch"),
                scripted=string(meta, "source") in SCRIPTED_SOURCES,
            )

    def usages(self, source: TranscriptFile, state: Row) -> Iterator[usage.RawUsage]:
        """Yield the answers' own records or, for versions that write none, each new total's step.

        A total is repeated when nothing was used, and a fork begins with its parent's totals.
        """
        for row in source.rows():
            kind, payload = row.get("type"), table(row, "payload")
            if kind == "session_meta":
                # A fork that copies its history also copies this row, so the oldest comes last.
                state["origin"] = string(payload, "forked_from_id") or string(payload, "id")
                state["inherits"] = "history_base" in payload
            elif kind == "response_item" and payload.get("role") not in ("user", "developer"):
                state["inherits"] = False
            elif kind == "token_usage_record":
                state["has_records"] = True
                key = string(payload, "response_id") or _total_key(payload, "thread", state)
                yield _usage(key, row, table(payload, "usage"))
            elif payload.get("type") == "token_count" and not (
                state.get("has_records") or state.get("inherits")
            ):
                info = table(payload, "info")
                yield _usage(_total_key(info, "total", state), row, table(info, "last_token_usage"))

    def subagent_files(self, path: Path, session_id: str) -> Iterator[Path]:
        """Yield the rollouts that descend from a session's. They lie in a folder for each day."""
        family = {session_id}
        last = datetime.fromtimestamp(path.stat().st_mtime) + timedelta(days=1)
        days = path.parent.parent.parent.parent.glob("[0-9]*/[0-9]*/[0-9]*")
        for day in sorted(days if path.parent.name.isdigit() else ()):
            if path.parent <= day and "".join(day.parts[-3:]) <= f"{last:%Y%m%d}":
                for other in sorted(day.glob("rollout-*.jsonl")):
                    own, parent = _lineage(other, min(other.stat().st_size, TAIL_BYTES))
                    if parent in family:
                        family.add(own)
                        yield other

    def usage_limit(self, newest_first: Iterable[Row], screen: str) -> usage.UsageLimit | None:
        rows = iter(newest_first)
        for row in rows:
            payload = table(row, "payload")
            error = table(payload, "error") or payload
            if error.get("codex_error_info") == "usage_limit_exceeded":
                at = base.moment(row.get("timestamp"))
                return usage.limit(string(error, "message"), at, _reset_of_spent_window(rows, at))
            is_answer = (
                row.get("type") == "token_usage_record" or payload.get("role") == "assistant"
            )
            if is_answer or payload.get("type") in ("task_complete", "function_call"):
                break
        return None


def _usage(key: str, row: Row, counts: Row) -> usage.RawUsage:
    """Build a usage. Codex's input includes what was cached, and its output the reasoning."""
    cached = usage.tokens(counts, "cached_input_tokens")
    fresh = max(usage.tokens(counts, "input_tokens") - cached, 0)
    at = base.moment(row.get("timestamp"))
    return usage.RawUsage(key, at, fresh, cached, usage.tokens(counts, "output_tokens"))


def _total_key(counts: Row, name: str, state: Row) -> str:
    total = table(counts, f"{name}_token_usage")
    return f"{state.get('origin')}:{total.get('input_tokens')}:{total.get('output_tokens')}"


@lru_cache(LINEAGES_KEPT)
def _lineage(path: Path, size: int) -> tuple[str, str]:
    """Return a rollout's id and, for a subagent, its parent's. `size` only outdates the cache."""
    meta = table(first_row(str(path)), "payload")
    parent = string(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
    root = string(meta, "session_id") if meta.get("session_id") != meta.get("id") else ""
    return string(meta, "id"), parent or string(meta, "parent_thread_id") or root


def _reset_of_spent_window(newest_first: Iterator[Row], at: datetime | None) -> datetime | None:
    """Return when the quotas that are used up have all reset. The message gives only the minute."""
    reports = (table(row, "payload", "rate_limits") for row in islice(newest_first, LATEST_ROWS))
    windows = tables(list(next(filter(None, reports), {}).values()))
    used = ((window.get("used_percent"), window.get("resets_at")) for window in windows)
    spent = (
        base.moment(end) for share, end in used if isinstance(share, int | float) and share >= 100
    )
    return max((reset for reset in spent if reset and at and reset > at), default=None)


def is_scripted(path: str) -> bool | None:
    """Return whether a program started the session, or None if its file does not say."""
    source = string(first_row(path), "payload", "source")
    return source in SCRIPTED_SOURCES if source else None


def command_succeeded(path: str, call_id: str) -> bool | None:
    """Return whether a command that has just ended succeeded, or None if that is not recorded."""
    for row in islice(latest_rows(path), LATEST_ROWS):
        item = table(row, "payload", "item")
        if item.get("type") == "CommandExecution" and item.get("id") == call_id:
            failed = _has_failed(item)
            return None if failed is None else not failed
    return None


def _has_failed(command: Row) -> bool | None:
    declined = command.get("status") == "declined"
    return None if declined else base.has_failed(command.get("exit_code"))


def _session_meta(source: TranscriptFile) -> Row:
    rows = (row for row in source.first_rows if row.get("type") == "session_meta")
    return table(next(rows, None), "payload")


def _turns(source: TranscriptFile) -> Iterator[RawTurn]:
    """Yield the turns. A rollout may record each in three forms, and only the best is read."""
    form, calls = _best_form(source), PendingCalls()
    for row in source.rows():
        payload, at = table(row, "payload"), base.moment(row.get("timestamp"))
        kind = string(payload, "type")
        if row.get("type") == "compacted":
            yield RawTurn(TurnKind.SUMMARY, _without_preamble(string(payload, "message")), at)
        elif form == "items":
            if kind == "item_completed":
                yield from _turns_of_item(table(payload, "item"), at)
            elif string(payload, "name") == "update_plan":
                yield from _turns_of_call(payload, at, calls)
        elif kind in EVENT_VOICES and row.get("type") == "event_msg":
            yield RawTurn(EVENT_VOICES[kind], string(payload, "message"), at)
        elif kind == "message" and form == "responses":
            if voice := VOICES.get(string(payload, "role")):
                yield RawTurn(voice, words(payload.get("content")), at)
        elif row.get("type") == "response_item":
            yield from _turns_of_call(payload, at, calls)


def _without_preamble(summary: str) -> str:
    first, _, rest = summary.partition("\n")
    return rest if first.startswith("Another language model") else summary


def _best_form(source: TranscriptFile) -> str:
    for row in source.reopened().rows():
        if string(row, "payload", "item", "type") in ITEM_VOICES:
            return "items"
        if string(row, "payload", "type") == "user_message":
            return "events"
    return "responses"


def _turns_of_item(item: Row, at: datetime | None) -> Iterator[RawTurn]:
    kind = string(item, "type")
    if kind in ITEM_VOICES:
        yield RawTurn(ITEM_VOICES[kind], words(item.get("content")), at)
    elif kind == "Plan":
        yield RawTurn(TurnKind.PLAN, string(item, "text"), at)
    elif kind == "CommandExecution":
        ran = RawTurn(TurnKind.COMMAND, base.command_line(item.get("command")), at)
        yield from base.finished([ran], _has_failed(item), string(item, "aggregated_output"))
    elif kind == "FileChange" and item.get("status") not in ("failed", "declined"):
        for path, change in table(item, "changes").items():
            added = string(change, "content") if string(change, "type") == "add" else ""
            written = added or base.added_lines(string(change, "unified_diff"))
            yield RawTurn(TurnKind.EDIT, path, at, written=written)


def _turns_of_call(payload: Row, at: datetime | None, calls: PendingCalls) -> Iterator[RawTurn]:
    kind, call_id = string(payload, "type"), string(payload, "call_id")
    if kind in ("function_call", "custom_tool_call"):
        given = parse(string(payload, "arguments")) or {"input": string(payload, "input")}
        yield from calls.start(call_id, base.turns_of_tool_call(string(payload, "name"), given, at))
    elif kind.endswith("_call_output"):
        output = words(payload.get("output"))
        if wrapped := parse(output):
            code, output = table(wrapped, "metadata").get("exit_code"), string(wrapped, "output")
        else:
            before, _, output = output.partition("Output:\n")
            code = int(found[1]) if (found := _EXIT_CODE.search(before)) else None
        yield from calls.finish(call_id, base.has_failed(code), output)
