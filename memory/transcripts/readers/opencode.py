"""Reads opencode and its fork Kilo: a SQLite database, or what `opencode export` prints."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from memory.transcripts import clientpaths
from memory.transcripts.models import TurnKind
from memory.transcripts.readers import base
from memory.transcripts.readers.base import VOICES, RawSession, RawTurn, Reader
from memory.transcripts.readers.rows import Row, parse, string, table, tables
from memory.transcripts.readers.streams import ROW_CHARS, TranscriptFile

# Other tables hold the user's account, and are never read.
SESSIONS = """
    SELECT session.id, directory, session.time_updated, parts, changed FROM session JOIN (
        SELECT session_id, count(*) AS parts, max(time_updated) AS changed
        FROM part GROUP BY session_id
    ) ON session_id = session.id WHERE parent_id IS NULL ORDER BY time_created
"""
MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
PARTS = "SELECT data FROM part WHERE message_id = ? AND length(data) <= ? ORDER BY id"

_EXPORT = re.compile(r'\s*(?:Exporting session[^\n{]*+\s*+)?\{\s*"info"\s*:\s*\{')


class OpencodeReader(Reader):
    agent = "opencode"
    shares_files = True

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        database = clientpaths.database(self.agent)
        # Each release channel has a database of its own.
        return [database, *database.parent.glob(f"{self.agent}-*.db")]

    def recognises(self, source: TranscriptFile) -> bool:
        if not _is_database(source):
            return bool(_EXPORT.match(source.head) and source.head_field("directory"))
        with closing(_open(source.path)) as database:
            names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        return names >= {"session", "message", "part"}

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        if _is_database(source):
            with closing(_open(source.path)) as database:
                for key, folder, *stamp in database.execute(SESSIONS).fetchall():
                    turns = _stored_turns(database, key)
                    yield RawSession(str(key), turns, str(stamp), str(folder))
        elif '"parentID"' not in source.head.partition('"messages"')[0]:
            key, folder = source.head_field("id"), source.head_field("directory")
            yield RawSession(key, _exported_turns(source), source.stamp, folder)


class KiloReader(OpencodeReader):
    agent = "kilo"

    def recognises(self, source: TranscriptFile) -> bool:
        is_named_so = source.path.name.startswith("kilo") or source.path.parent.name == "kilo"
        return is_named_so and super().recognises(source)


def _is_database(source: TranscriptFile) -> bool:
    return source.magic.startswith(b"SQLite format 3")


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=5)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _stored_turns(database: sqlite3.Connection, session_id: str) -> Iterator[RawTurn]:
    for key, created, data in database.execute(MESSAGES, [session_id]):
        info = {"time": {"created": created}} | (parse(str(data)) or {})
        for (part,) in database.execute(PARTS, [key, ROW_CHARS]):
            yield from _part(info, parse(str(part)) or {})


def _exported_turns(source: TranscriptFile) -> Iterator[RawTurn]:
    for message in source.items():
        for part in tables(message.get("parts")):
            yield from _part(table(message, "info"), part)


def _part(info: Row, part: Row) -> Iterator[RawTurn]:
    voice, at = VOICES.get(string(info, "role")), base.moment(table(info, "time").get("created"))
    if not voice or part.get("synthetic") or part.get("ignored"):
        return
    if info.get("summary") is True:
        voice = TurnKind.SUMMARY
    if part.get("type") == "text":
        yield RawTurn(voice, _unquoted(string(part, "text")), at)
    elif part.get("type") == "tool":
        state = table(part, "state")
        failed = base.has_failed(table(state, "metadata").get("exit"))
        if failed is None and state.get("status") == "completed":
            failed = False
        turns = base.turns_of_tool_call(string(part, "tool"), table(state, "input"), at)
        yield from base.finished(turns, failed, string(state, "output"))


def _unquoted(said: str) -> str:
    """Remove the quotes that `opencode run` puts around its argument."""
    inner = said[1:-1]
    is_quoted = said[:1] == said[-1:] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else said
