"""The job that reads a queued session's file."""

import os
from pathlib import Path

from memory.access.actors import Actor, ActorKind
from memory.core import caller
from memory.projects import places
from memory.store.transactions import writing
from memory.transcripts import scans
from memory.transcripts.ingest import placement, session_files
from memory.transcripts.models import EndedSession
from memory.transcripts.readers import registry
from memory.transcripts.readers.streams import TranscriptFile


def ingest(pk: int) -> int:
    """Read one queued file, and return the number of new turns. A non-transcript has none."""
    if (ended := EndedSession.objects.filter(pk=pk).first()) is None:
        return 0
    turns = read(ended)
    with writing():
        ended.delete()
    return turns


def read(ended: EndedSession) -> int:
    """Store the turns of a session's file, and return the number of new ones."""
    place = places.place_of(ended.project)
    actor = Actor(ActorKind.SYSTEM, "job", user_id=ended.owner_id)
    run = session_files.Ingest(actor, placement.Placer(place))
    source, problem = TranscriptFile(Path(os.path.realpath(ended.path)), [place.top]), ""
    try:
        # The path came in a hook's payload, and opening a pipe or a device may block.
        if os.path.isfile(source.path) and (reader := registry.recognise(source)):
            # With one caller for the whole job, the settings are read once and not for each turn.
            with caller.serving(caller.current()):
                for session in reader.sessions(source):
                    if not ended.session_id:
                        if found := run.placer.own_place(session):
                            run.session(reader, source, session, found)
                    elif session.id == ended.session_id or not reader.shares_files:
                        run.session(reader, source, session, place, known_as=ended.session_id)
    except session_files.READ_ERRORS as fault:
        problem = f"Cannot read {source.path}: {fault}."
    scans.note_problem(ended.owner_id, ended.project_id, source.path, problem)
    return run.report.turns
