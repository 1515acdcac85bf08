"""Sees from a session's transcript that its vendor's usage limit has stopped it."""

from dataclasses import replace

from bus.models import Session
from memory.core import intake, limits
from memory.transcripts.readers import registry, rows
from memory.transcripts.readers.usage import UsageLimit


def reached(session: Session, screen: str = "") -> UsageLimit | None:
    """Return the limit that stopped the session, until its model answers again.

    `screen` is the text in its terminal, for a client that only shows a dialog.
    """
    reader = None if session.is_elsewhere else registry.of_agent(session.agent)
    limit = (
        reader.usage_limit(rows.latest_rows(session.transcript_path), screen) if reader else None
    )
    return limit and replace(limit, message=intake.excerpt(limit.message, limits.TITLE_CHARS))
