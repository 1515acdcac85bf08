"""The job that looks for a project's new sessions, commits and clients' notes."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from django.utils import timezone

from memory.core import caller, config, git
from memory.core.gitcommand import GitFailed
from memory.entries import retention
from memory.models.projects import storable
from memory.projects import capture, places
from memory.projects.places import Place
from memory.store.transactions import writing
from memory.transcripts import clientpaths, scans
from memory.transcripts.ingest import client_notes, commits, placement, session_files
from memory.transcripts.models import EndedSession, Scan, Transcript
from memory.transcripts.readers import registry
from memory.transcripts.readers.streams import TranscriptFile
from memory.transcripts.storage import tenures

SLICE_S = 20


def scan(pk: int) -> int:
    """Queue the project's changed sessions, and read its commits. Return how many were queued."""
    if (state := Scan.objects.select_related("project").filter(pk=pk).first()) is None:
        return 0
    with writing():
        # Cleared first, so that a request made during the scan is not lost.
        Scan.objects.filter(pk=pk).update(is_due=False)
    place = places.place_of(state.project)
    folders = [Path(one.path) for one in state.project.checkouts.all() if one.is_here]
    # A changed remote may not be on record yet.
    folders = [top for top in folders if not places.has_left(state.project_id, top)]
    try:
        files: set[Path] = set()
        for who in _callers(state):
            with caller.serving(who):
                files.update(file.path for file in session_files.usual_files(folders))
                _read_notes(state, place, folders)
        # With one caller, the settings are read once and not for each commit.
        with caller.serving(caller.current()):
            queued = _queue(state, place, folders, files)
            _read_commits(state, folders)
    except BaseException:
        with writing():
            Scan.objects.filter(pk=pk).update(is_due=True)
        raise
    with writing():
        Scan.objects.filter(pk=pk).update(scanned_at=timezone.now(), git_stamp=state.git_stamp)
    return queued


def _callers(state: Scan) -> Iterator[caller.Caller]:
    """Yield the caller with each recorded client variable in turn, since a worker has none set."""
    who = caller.current()
    for variables in [{}, *({name: value} for name, value in state.client_variables)]:
        yield replace(who, env={**who.env, **variables}, state=caller.CallState())


def _queue(state: Scan, place: Place, folders: list[Path], files: set[Path]) -> int:
    """Queue the changed files, going through them oldest first for one slice of time."""
    seen_to = time.time_ns() - capture.TIME_ROUNDING.seconds * 10**9
    deadline = time.monotonic() + SLICE_S
    changed = sorted(
        (at, file) for file in files if (at := _changed_at(file)) >= state.files_seen_to
    )
    placer, ours, is_cut = placement.Placer(place), [], False
    for at, file in changed:
        if is_cut := time.monotonic() > deadline and at > state.files_seen_to:
            seen_to = at
            break
        try:
            if _has_unread_session(state, placer, TranscriptFile(file, folders)):
                ours.append(file)
        except session_files.READ_ERRORS as problem:
            _warn(state, file, f"Cannot read {file}: {problem}.")
    with writing():
        own = {"owner_id": state.owner_id, "project_id": state.project_id}
        waiting = set(EndedSession.objects.filter(**own).values_list("path", flat=True))
        # The newest first, since a hand-off needs those.
        paths = [storable(file) for file in sorted(ours, key=_modified_at, reverse=True)]
        EndedSession.objects.bulk_create(
            EndedSession(**own, path=path) for path in paths if path not in waiting
        )
        # If a rescan was requested meanwhile, keep that request.
        unchanged = Scan.objects.filter(pk=state.pk, files_seen_to=state.files_seen_to)
        unchanged.filter(is_due=False).update(files_seen_to=seen_to, is_due=is_cut)
    return len(paths)


def _has_unread_session(state: Scan, placer: placement.Placer, source: TranscriptFile) -> bool:
    """Return whether the file has an unread session of this project, by its first rows only."""
    days = config.get(retention.PROMPTS)
    if days and _modified_at(source.path) < time.time() - days * 86_400:
        return False
    if not (reader := registry.recognise(source)):
        is_ours = source.path.parent in map(clientpaths.claude_project, source.folders)
        if is_ours and source.head.strip() and not source.first_rows:
            _warn(state, source.path, f"Cannot read {source.path}: it is not JSON Lines.")
        return False
    stored = Transcript.objects.filter(owner=state.owner_id, agent=reader.agent)
    return any(
        not stored.filter(session_id=session.id, stamp=session_files.stamp_of(session)).exists()
        for session in reader.sessions(source)
        if placer.own_place(session)
    )


def _read_commits(state: Scan, folders: list[Path]) -> None:
    tops = [top for top in folders if (found := git.find(top)) and found.principal == top]
    problem = ""
    try:
        state.git_stamp = commits.read(state, tops)
    except GitFailed as failure:
        problem = failure.message
    _warn(state, Path(state.project.root), problem)


def _read_notes(state: Scan, place: Place, folders: list[Path]) -> None:
    def has_changed(file: Path, top: Path) -> bool:
        written = datetime.fromtimestamp(_modified_at(file), UTC)
        if not tenures.of(state.project_id, top).covers(written):
            return False
        is_captured = capture.was_on(written, state.project_id)
        return is_captured and _changed_at(file) >= state.files_seen_to

    for file, problem in client_notes.mirror(state.owner_id, place, folders, has_changed):
        _warn(state, file, problem)


def _warn(state: Scan, path: Path, problem: str) -> None:
    scans.note_problem(state.owner_id, state.project_id, path, problem)


def _changed_at(file: Path) -> int:
    """Return when a file last changed, in nanoseconds.

    A copied file keeps its old mtime, and a database is written through its WAL file.
    """
    times = [-1]
    for name in [str(file), f"{file}-wal"] if file.suffix == ".db" else [str(file)]:
        with suppress(OSError):
            status = os.stat(name)
            times += [status.st_mtime_ns, status.st_ctime_ns]
    return max(times)


def _modified_at(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0
