"""Reads files of past sessions into the store."""

import os
import sqlite3
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from memory.access.actors import Actor
from memory.core import text
from memory.core.errors import AisquareError
from memory.models import Checkout
from memory.models.projects import storable
from memory.projects import places
from memory.projects.places import Place
from memory.store.transactions import writing
from memory.transcripts import purges
from memory.transcripts.analysis import session_review
from memory.transcripts.ingest import placement
from memory.transcripts.models import Transcript, Turn
from memory.transcripts.readers import registry
from memory.transcripts.readers.base import RawSession, Reader
from memory.transcripts.readers.streams import TranscriptFile, ZstdError
from memory.transcripts.storage import tenures, turn_store
from memory.transcripts.storage.withheld import TurnFilter

SUFFIXES = (".jsonl", ".jsonl.zst", ".json", ".md", ".db", ".zip")
# Raise it when the readers keep more, so that every file is read again.
READERS_VERSION = 2
SKIPPED_FOLDERS = frozenset({".git", "node_modules", ".venv"})
CLIENTS = "Claude Code, Codex, Gemini CLI, opencode, Kilo, Cursor, Copilot, Aider or ChatGPT"
# The last two are how `zipfile` refuses a password, and a compression that it does not know.
READ_ERRORS = (
    *(OSError, EOFError, sqlite3.Error, zipfile.BadZipFile, zlib.error, ZstdError),
    *(RuntimeError, NotImplementedError),
)


@dataclass(frozen=True)
class SessionFile:
    """A file to read, and how the user pointed at it."""

    path: Path
    # The user named this file, or the folder that holds it.
    is_named: bool = False
    is_in_named_folder: bool = False

    @property
    def size(self) -> int:
        with suppress(OSError):
            return self.path.stat().st_size
        return 0


@dataclass
class IngestReport:
    """The totals of one run, for `learn` to print."""

    files: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    turns: int = 0
    withheld: int = 0
    unreadable_rows: int = 0
    # Sessions that were purged, or whose folder nothing tells.
    purged: int = 0
    unplaced: int = 0
    agents: Counter[str] = field(default_factory=Counter)
    projects: Counter[str] = field(default_factory=Counter)
    gone_folders: set[str] = field(default_factory=set)
    rules: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        lists = {"gone_folders": sorted(self.gone_folders), "rules": sorted(self.rules)}
        return {"sessions": self.added + self.updated} | vars(self) | lists


def usual_files(folders: list[Path]) -> list[SessionFile]:
    """Return the session files in every client's usual folders."""
    paths = chain(*(reader.usual_files(folders) for reader in registry.READERS))
    real = {Path(os.path.realpath(path)) for path in paths if os.path.isfile(path)}
    return [SessionFile(path) for path in sorted(real)]


def named_files(path: Path) -> list[SessionFile]:
    """Return the file that the user named, or the possible transcripts in that folder."""
    real = Path(os.path.realpath(path))
    if os.path.isfile(real):
        return [SessionFile(real, is_named=True)]
    if os.path.isdir(real):
        return [SessionFile(found, is_in_named_folder=True) for found in sorted(_walk(real))]
    if os.path.exists(real):
        raise AisquareError("invalid_file", f"{path} is not a file. Save it to one first.")
    raise AisquareError(
        "file_not_found", f"There is no file or folder {path}. Check the path.", str(path)
    )


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        paths = (Path(parent, name) for name in names if name.endswith(SUFFIXES))
        yield from filter(os.path.isfile, paths)


@dataclass
class Ingest:
    """One run over some files. A file that cannot be read stops no other."""

    actor: Actor
    placer: placement.Placer
    this_project_only: bool = False
    advance: Callable[[int], None] = lambda _: None
    report: IngestReport = field(default_factory=IngestReport)

    def read(self, files: list[SessionFile]) -> IngestReport:
        folders = placement.known_folders(self.placer.here)
        for file in files:
            done = 0

            def advance_to(position: int, size: int = file.size) -> None:
                nonlocal done
                if (position := min(position, size)) > done:
                    self.advance(position - done)
                    done = position

            try:
                self._read_file(file, TranscriptFile(file.path, folders, advance_to))
            except READ_ERRORS as problem:
                self.report.problems.append(f"Cannot read {file.path}: {problem}.")
            advance_to(file.size)
        return self.report

    def _read_file(self, file: SessionFile, source: TranscriptFile) -> None:
        if not (reader := registry.recognise(source)):
            if file.is_named:
                self.report.problems.append(f"{file.path} is not a transcript of {CLIENTS}.")
            return
        self.report.files += 1
        for session in reader.sessions(source):
            # In a named folder there may be many projects' sessions, so only ours by name count.
            is_ours = not session.folder or Path(session.folder).name == self.placer.here.top.name
            is_named = file.is_named or (file.is_in_named_folder and is_ours)
            if place := self.placer.place(session, is_named=is_named):
                self.session(reader, source, session, place)
            else:
                self.report.unplaced += 1
        self.report.unreadable_rows += source.unreadable_rows

    def session(
        self,
        reader: Reader,
        source: TranscriptFile,
        session: RawSession,
        place: Place,
        known_as: str = "",
    ) -> None:
        """Store one session, if it has changed. `known_as` is the id that it had in our hooks."""
        transcript = self._get_or_build(reader, source, session, place)
        if self.this_project_only and transcript.project_id != self.placer.here.project.pk:
            return
        if transcript.purged:
            self.report.purged += 1
        elif _is_current(transcript, source, session):
            self.report.unchanged += 1
        else:
            with suppress(turn_store.TranscriptPurged):
                self._update(transcript, reader, source, session, place, known_as)

    def _get_or_build(
        self, reader: Reader, source: TranscriptFile, session: RawSession, place: Place
    ) -> Transcript:
        """Return the session's stored transcript, or a new one that is not saved yet."""
        key = {
            "owner_id": self.actor.user_id,
            "agent": reader.agent,
            "session_id": _short_line(session.id or source.path.stem),
        }
        stored = Transcript.objects.filter(**key).first()
        if stored is None:
            return Transcript(**key, project_id=place.project.pk).with_new_id()
        if self.placer.adopts(session.folder) and stored.project_id != place.project.pk:
            purges.move(stored, places.register(place))
        return stored

    def _update(
        self,
        transcript: Transcript,
        reader: Reader,
        source: TranscriptFile,
        session: RawSession,
        place: Place,
        known_as: str,
    ) -> None:
        names = transcript.session_id, _short_line(session.forked_from), known_as
        last = transcript.turns.order_by("number").last() if transcript.pk else None
        turn_filter = TurnFilter(
            transcript.project_id, names, session.ended_by, last.number + 1 if last else 0
        )
        if place.unsaved and Checkout.objects.filter(path=place.unsaved.path).exists():
            # If it has left its project, that is on record before anything is read.
            places.register(place)
        reading = _session_turns(
            source, session, turn_filter, transcript.project_id, str(place.top)
        )
        batches, is_new = reading.batches(), transcript.pk is None
        if is_new and (first := next(batches, None)):
            transcript, batches = (
                _insert(transcript, source, session, place),
                chain([first], batches),
            )
        if transcript.pk:
            written, removed = turn_store.store(transcript, batches)
            transcript.path, transcript.stamp = storable(source.path), stamp_of(session)
            self.report.rules |= session_review.review(
                self.actor, transcript, reading, teaches=reader.teaches
            )
            self._count(transcript, written, is_new=is_new, is_changed=bool(written or removed))
        self.report.withheld += reading.withheld

    def _count(self, transcript: Transcript, turns: int, *, is_new: bool, is_changed: bool) -> None:
        report = self.report
        if not is_changed:
            report.unchanged += 1
            return
        report.added += is_new
        report.updated += not is_new
        report.turns += turns
        report.agents[transcript.agent] += 1
        report.projects[transcript.project_id] += 1
        if not os.path.isdir(transcript.project.root):
            report.gone_folders.add(transcript.project.root)


def peek(file: Path, project_id: str, session_id: str, top: str) -> list[Turn]:
    """Return a session's turns as they would be stored, without storing them.

    Of a long file only the start and the end are read. One that cannot be read gives none.
    """
    source = TranscriptFile(file, [Path(top)], only_ends=True)
    with suppress(*READ_ERRORS):
        reader = registry.recognise(source)
        for session in reader.sessions(source) if reader else ():
            if session.id == session_id or not (reader and reader.shares_files):
                names = session_id, _short_line(session.id), _short_line(session.forked_from)
                turn_filter = TurnFilter(project_id, names, session.ended_by)
                return list(_session_turns(source, session, turn_filter, project_id, top).turns())
    return []


def _session_turns(
    source: TranscriptFile, session: RawSession, turn_filter: TurnFilter, project_id: str, top: str
) -> turn_store.SessionTurns:
    tenure = tenures.of(project_id, Path("/", placement.stored_folder(session) or top))
    written_at = datetime.fromtimestamp(source.path.stat().st_mtime, UTC)
    return turn_store.SessionTurns(session, turn_filter, top, tenure, written_at)


def stamp_of(session: RawSession) -> str:
    return _short_line(f"{READERS_VERSION}:{session.stamp}")


def _is_current(transcript: Transcript, source: TranscriptFile, session: RawSession) -> bool:
    """Return whether the stored copy is current. Of two files of one session, the larger wins."""
    if transcript.stamp == stamp_of(session):
        return True
    is_elsewhere = transcript.stamp and transcript.path != storable(source.path)
    return (
        bool(is_elsewhere)
        and SessionFile(Path(transcript.path)).size > SessionFile(source.path).size
    )


def _insert(
    new: Transcript, source: TranscriptFile, session: RawSession, place: Place
) -> Transcript:
    """Insert a transcript without its stamp. That is set last, so an interrupted run is resumed."""
    new.path, new.folder = storable(source.path), placement.stored_folder(session)
    new.forked_from = _short_line(session.forked_from)
    new.started_at = new.ended_at = datetime.fromtimestamp(source.path.stat().st_mtime, UTC)
    with writing():
        places.register(place)
        twins = Transcript.objects.filter(
            owner_id=new.owner_id, agent=new.agent, session_id=new.session_id
        )
        if twin := twins.first():
            return twin
        new.save()
    return new


def _short_line(value: str) -> str:
    return text.one_line(value[:255])
