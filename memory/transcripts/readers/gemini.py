"""Reads Gemini CLI's sessions: a JSON Lines log of changes, or in older versions one document."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory.core import limits, textfiles
from memory.core.errors import AisquareError
from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers import usage
from memory.transcripts.readers.base import (
    RawSession,
    RawTurn,
    Reader,
    finished,
    moment,
    turns_of_tool_call,
)
from memory.transcripts.readers.rows import Row, latest_rows, parse, string, table, tables, words

if TYPE_CHECKING:
    from memory.transcripts.readers.streams import TranscriptFile

VOICES = {"user": TurnKind.USER, "gemini": TurnKind.AGENT}
# The file is a log of changes. Messages are held until this much later text has been read.
HELD_CHARS = 8 << 20
# The message that ended a turn is among this many last rows.
LATEST_ROWS = 10

_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_LIMIT = re.compile(r"exhausted your|quota exceeded|exceeded your current quota", re.IGNORECASE)
_LIMIT_DIALOG = re.compile(
    r"^[│ ]{0,9}(Usage limit reached for [^│\n]{1,200})[│\s]{0,999}(Access resets [^│\n]{1,60})?",
    re.MULTILINE,
)
_WRAPPING = re.compile(r"^(?:</?untrusted_context>|Process Group PGID:.*|Output: )", re.MULTILINE)


class GeminiReader(Reader):
    agent = "gemini"

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        return clientpaths.gemini().glob("tmp/*/chats/session-*.json*")

    def recognises(self, source: TranscriptFile) -> bool:
        return bool(source.head_field("sessionId") and source.head_field("projectHash"))

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        if source.head_field("kind") != "subagent":
            session_id = source.head_field("sessionId")
            yield RawSession(session_id, _turns(source), source.stamp, folder=_folder(source))

    def usages(self, source: TranscriptFile, state: Row) -> Iterator[usage.RawUsage]:
        """Yield a usage each time that an answer is logged. Its input includes what was cached."""
        for row in source.rows() if _is_log(source) else source.items():
            for message in _messages(row):
                counts = table(message, "tokens")
                cached = usage.tokens(counts, "cached")
                yield usage.RawUsage(
                    string(message, "id"),
                    moment(message.get("timestamp")),
                    max(usage.tokens(counts, "input", "tool") - cached, 0),
                    cached,
                    usage.tokens(counts, "output", "thoughts"),
                )

    def subagent_files(self, path: Path, session_id: str) -> Iterable[Path]:
        return (path.parent / Path(session_id).name).glob("*.json*")

    def usage_limit(self, newest_first: Iterable[Row], screen: str) -> usage.UsageLimit | None:
        """Return the limit. While its dialog is open, the file says nothing of it."""
        rows = [row for row in newest_first if "timestamp" in row]
        if dialog := _LIMIT_DIALOG.search(screen):
            at = moment(rows[0]["timestamp"]) if rows else None
            return usage.limit(" ".join(filter(None, dialog.groups())), at)
        last = next((row for row in rows if row.get("type") in ("gemini", "error")), {})
        if last.get("type") == "error" and _LIMIT.search(said := _text(last.get("content"))):
            return usage.limit(said, moment(last["timestamp"]))
        return None


def last_message(path: str) -> str:
    """Return the model's last message, if it is at the very end of the file."""
    rows = islice(latest_rows(path), LATEST_ROWS)
    return next((_text(row.get("content")) for row in rows if row.get("type") == "gemini"), "")


def project_folder(top: Path) -> Path | None:
    """Return the folder in which Gemini CLI keeps a checkout's sessions and notes."""
    name = string(parse(_read(clientpaths.gemini() / "projects.json")), "projects", str(top))
    return clientpaths.gemini() / "tmp" / Path(name).name if name else None


def _folder(source: TranscriptFile) -> str:
    """Return the session's folder, of whose path the file holds only a hash."""
    own = source.path.parent.parent
    homes_of_map = (own.parent.parent, clientpaths.gemini())
    maps = [table(parse(_read(home / "projects.json")), "projects") for home in homes_of_map]
    marked = _read(own / ".project_root").strip()
    wanted = source.head_field("projectHash")
    for folder in (marked, *maps[0], *maps[1], *map(str, source.folders)):
        if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == wanted:
            return folder
    return marked or next((folder for folder, name in maps[0].items() if name == own.name), "")


def _read(path: Path) -> str:
    with suppress(AisquareError, OSError):
        return textfiles.read(path, limits.CONFIG_BYTES).text
    return ""


def _turns(source: TranscriptFile) -> Iterator[RawTurn]:
    """Yield the turns, after applying the later rows that amend or rewind them."""
    held: dict[str, list[RawTurn]] = {}
    size = 0
    for number, row in enumerate(source.rows() if _is_log(source) else source.items()):
        _amend(held, row)
        for message in _messages(row):
            if string(message, "type") in VOICES:
                key = string(message, "id") or str(number)
                size -= _size(held[key]) if key in held else 0
                held[key] = list(_message(message))
                size += _size(held[key])
        while size > HELD_CHARS and held:
            oldest = held.pop(next(iter(held)))
            size -= _size(oldest)
            yield from oldest
    for turns in held.values():
        yield from turns


def _is_log(source: TranscriptFile) -> bool:
    return any("projectHash" in row and "messages" not in row for row in source.first_rows)


def _messages(row: Row) -> list[Row]:
    return [row, *tables(table(row, "$set").get("messages"))]


def _size(turns: list[RawTurn]) -> int:
    return sum(500 + len(said.text) + len(said.output) + len(said.written) for said in turns)


def _amend(held: dict[str, list[RawTurn]], row: Row) -> None:
    """Apply a patch or a rewind to the held messages.

    `removeIds` is ignored: it only trims the model's context, and resuming lists real prompts in
    it.
    """
    for update in tables(table(row, "$patch").get("updates")):
        if (turns := held.get(string(update, "id"))) and (said := _text(update.get("content"))):
            turns[0].text = said
    while string(row, "$rewindTo") in held:
        held.popitem()


def _message(message: Row) -> Iterator[RawTurn]:
    at = moment(message.get("timestamp"))
    content = message.get("displayContent") or message.get("content")
    yield RawTurn(VOICES[message["type"]], _text(content), at)
    for call in tables(message.get("toolCalls")):
        results = [table(r, "functionResponse", "response") for r in tables(call.get("result"))]
        output = "\n".join(string(r, "output") or string(r, "error") for r in results)
        # A command that fails still has the status `success`.
        codes = _EXIT_CODE.findall(output)
        failed = False if call.get("status") == "success" else None
        if codes:
            failed = int(codes[-1]) != 0
        turns = turns_of_tool_call(string(call, "name"), table(call, "args"), at)
        yield from finished(turns, failed, _WRAPPING.sub("", _EXIT_CODE.sub("", output)))


def _text(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return words([part for part in parts if not table(part).get("thought")])
