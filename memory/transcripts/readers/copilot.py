"""Reads the event logs of Copilot CLI and VS Code: one JSON Lines file for each session."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from memory.core import textfiles
from memory.core.errors import AisquareError
from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers.base import (
    PendingCalls,
    RawSession,
    RawTurn,
    Reader,
    moment,
    turns_of_tool_call,
)
from memory.transcripts.readers.rows import Row, latest_rows, parse, string, table

if TYPE_CHECKING:
    from memory.transcripts.readers.streams import TranscriptFile

_EXIT_CODE = re.compile(r"<[^<>\n]{0,80}with exit code (-?\d{1,10})>")


class CopilotReader(Reader):
    agent = "copilot"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        return chain(
            clientpaths.copilot().glob("*/events.jsonl"), clientpaths.copilot().glob("*.jsonl")
        )

    def recognises(self, source: TranscriptFile) -> bool:
        kinds = ("session.start", "user.message")
        return any(row.get("type") in kinds for row in source.first_rows)

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        rows, path = source.first_rows, source.path
        start = next((table(r, "data") for r in rows if r.get("type") == "session.start"), {})
        yield RawSession(
            string(start, "sessionId")
            or (path.parent.name if path.stem == "events" else path.stem),
            _turns(source),
            source.stamp,
            folder=string(start, "context", "cwd") or self._folder(path),
        )

    def _folder(self, path: Path) -> str:
        """Return the folder of a session whose log does not name it."""
        return ""


class VSCodeReader(CopilotReader):
    agent = "vscode"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        pattern = "workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl"
        return chain(*(folder.glob(pattern) for folder in clientpaths.vscode()))

    def recognises(self, source: TranscriptFile) -> bool:
        return any(string(row, "data", "vscodeVersion") for row in source.first_rows)

    def _folder(self, path: Path) -> str:
        with suppress(AisquareError, IndexError):
            workspace = parse(textfiles.read(path.parents[2] / "workspace.json").text)
            uri = string(workspace or {}, "folder")
            return clientpaths.native(uri) if uri.startswith("file:") else ""
        return ""


def closing_words(path: str) -> str:
    """Return the agent's last message since the last prompt."""
    for row in latest_rows(path):
        if _is_subagents(row):
            continue
        if row.get("type") == "user.message":
            break
        if row.get("type") == "assistant.message" and (said := string(row, "data", "content")):
            return said
    return ""


def _is_subagents(row: Row) -> bool:
    return bool(row.get("agentId") or table(row, "data").get("parentToolCallId"))


def _turns(source: TranscriptFile) -> Iterator[RawTurn]:
    calls = PendingCalls()
    for row in source.rows():
        kind, data, at = row.get("type"), table(row, "data"), moment(row.get("timestamp"))
        if _is_subagents(row):
            continue
        if kind == "user.message" and string(data, "source") in ("", "user"):
            yield RawTurn(TurnKind.USER, string(data, "content"), at)
        elif kind == "assistant.message":
            yield RawTurn(TurnKind.AGENT, string(data, "content"), at)
        elif kind == "tool.execution_start":
            turns = turns_of_tool_call(string(data, "toolName"), _arguments(data), at)
            yield from calls.start(string(data, "toolCallId"), turns)
        elif kind == "tool.execution_complete":
            output = string(data, "result", "content") or string(data, "error", "message")
            codes = _EXIT_CODE.findall(output[-200:])
            failed = int(codes[-1]) != 0 if codes else data.get("success") is False
            turns = calls.finish(string(data, "toolCallId"), failed, _EXIT_CODE.sub("", output))
            for turn in turns:
                # VS Code logs no result, and calls every command that ran a success.
                if turn.voice == TurnKind.COMMAND and not (failed or "result" in data):
                    turn.failed = None
                yield turn


def _arguments(data: Row) -> Row:
    """Return a call's arguments, which may be an object, JSON in a string, or a bare patch."""
    said = string(data, "arguments")
    return table(data, "arguments") or parse(said) or {"patch": said}
