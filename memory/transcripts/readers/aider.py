"""Reads Aider's history: one Markdown file in a project, with every session in it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby, pairwise
from pathlib import Path

from memory.core import caller
from memory.projects import places
from memory.transcripts.models import TurnKind
from memory.transcripts.readers.base import RawSession, RawTurn, Reader, moment
from memory.transcripts.readers.streams import (
    CHUNK_CHARS,
    STRING_CHARS,
    TranscriptFile,
    rest_of_line,
)

FILE_NAME = ".aider.chat.history.md"
OPENING = "# aider chat started at "

_CHAT_COMMAND = re.compile(r"/(?:ask|code|architect)\s+")
_RUN_COMMAND = re.compile(r"(?:/run\s+|/test\s+|!)(.+)", re.DOTALL)
_SLASH_COMMAND = re.compile(r"/[a-z-]+(?:\s|$)")
_ACTION_LINE = re.compile(r"^(Applied edit to|Running) (.+)$", re.MULTILINE)


class AiderReader(Reader):
    agent = "aider"
    shares_files = True

    def usual_files(self, folders: list[Path]) -> Iterable[Path]:
        who = caller.current()
        named = who.env.get("AIDER_CHAT_HISTORY_FILE")
        return [*(folder / FILE_NAME for folder in folders), *([who.path(named)] if named else [])]

    def recognises(self, source: TranscriptFile) -> bool:
        return source.head.lstrip().startswith(OPENING) or source.path.name == FILE_NAME

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        """Yield the sessions. They have no ids, so each is named by its project and start time."""
        parent = source.path.parent
        is_in_project = source.path.name == FILE_NAME or (parent / ".git").exists()
        project_id = places.locate(parent).project.pk
        starts = [start for start, _ in groupby(start for start, _ in _lines(source.reopened()))]
        following = {one: moment(other[0]) for one, other in pairwise(starts)}
        written = datetime.fromtimestamp(source.path.stat().st_mtime, UTC)
        for (started, nth), numbered in groupby(_lines(source), key=lambda pair: pair[0]):
            seed = f"{project_id} {started} {nth}".encode(errors="replace")
            turns = _turns((line for _, line in numbered), moment(started))
            key = f"aider-{hashlib.sha256(seed).hexdigest()[:16]}"
            folder = str(parent) if is_in_project else ""
            ended_by = following.get((started, nth)) or written
            yield RawSession(key, turns, source.stamp, folder=folder, ended_by=ended_by)


def _lines(source: TranscriptFile) -> Iterator[tuple[tuple[str, int], str]]:
    """Yield each line with its session: the start time, and which of those with that time it is."""
    started, seen = "", Counter[str]()
    with source.open() as stream:
        while line := stream.readline(CHUNK_CHARS):
            for _ in rest_of_line(stream, line):
                pass
            if line.startswith(OPENING):
                started = line.removeprefix(OPENING).strip()[:40]
                seen[started] += 1
                source.on_progress(stream.buffer.tell())
            else:
                yield (started, seen[started]), line.rstrip()


def _turns(lines: Iterator[str], at: datetime | None) -> Iterator[RawTurn]:
    for mark, block in groupby(_marked(lines), key=lambda pair: pair[0]):
        kept, size = [], 0
        for _, line in block:
            if size < STRING_CHARS:
                kept.append(line)
                size += len(line) + 1
        body = "\n".join(kept).strip()
        if mark == "####":
            yield from _typed(body, at)
        elif mark == ">":
            for verb, what in _ACTION_LINE.findall(body):
                yield RawTurn(TurnKind.COMMAND if verb == "Running" else TurnKind.EDIT, what, at)
        else:
            yield RawTurn(TurnKind.AGENT, body, at)


def _marked(lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Yield each line with its prefix: "####" for the user, ">" for Aider, "" for the model.

    Prefixes inside the model's code blocks do not count.
    """
    is_code = False
    for line in lines:
        mark, _, rest = line.partition(" ")
        # Aider ends each answer with this line, so it closes a code block that was left open.
        is_code = is_code and not line.startswith("> Tokens: ")
        if mark in ("####", ">") and not is_code:
            yield mark, rest
        else:
            is_code ^= line.startswith("```")
            if is_code or mark != "#":
                yield "", line


def _typed(body: str, at: datetime | None) -> Iterator[RawTurn]:
    if ran := _RUN_COMMAND.match(body):
        yield RawTurn(TurnKind.COMMAND, ran[1], at)
    elif asked := _CHAT_COMMAND.match(body):
        yield RawTurn(TurnKind.USER, body[asked.end() :], at)
    elif not _SLASH_COMMAND.match(body) and body != "<blank>":
        yield RawTurn(TurnKind.USER, body, at)
