"""Stored sessions, commits and injections, made without files."""

from datetime import timedelta

from django.utils import timezone

from memory.models import Injection
from memory.store.transactions import writing
from memory.transcripts.index import fulltext
from memory.transcripts.models import GIT, Transcript, Turn


def session(project_id, session_id, *turns, agent="codex", branch="main", days=0.0, **fields):
    """Each turn is a voice and a text."""
    at = timezone.now() - timedelta(days)
    fields = {"owner_id": 1, "started_at": at, "ended_at": at, "size": len(turns)} | fields
    stored = Transcript(
        project_id=project_id, session_id=session_id, agent=agent, branch=branch, **fields
    )
    with writing():
        stored.with_new_id().save()
        rows = (
            Turn(transcript=stored, number=n, voice=voice, text=said, branch=branch, at=at)
            for n, (voice, said) in enumerate(turns)
        )
        fulltext.backend().index(Turn.objects.bulk_create(rows))
    return stored


def commit(project_id, sha, message, **fields):
    return session(project_id, f"commit-{sha}", ("commit", message), agent=GIT, stamp=sha, **fields)


def sent(project_id, session_id, *entries, trigger="session-start", size=500, days=0):
    items = [{"id": e.uid, "why": "newest", "bytes": 40, "shortened": False} for e in entries]
    return Injection.objects.create(
        project_id=project_id,
        session_id=session_id,
        trigger=trigger,
        size=size,
        budget=6_000,
        items=items,
        created_at=timezone.now() - timedelta(days),
    )
