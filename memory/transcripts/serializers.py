"""The JSON of stored sessions and their turns."""

from typing import Any

from memory.core import text
from memory.transcripts import models


def transcript(row: models.Transcript) -> dict[str, Any]:
    return {
        "id": row.uid,
        "project_id": row.project_id,
        "agent": row.agent,
        "session_id": row.session_id,
        "path": row.path,
        "branch": row.branch or None,
        "started_at": text.timestamp(row.started_at),
        "ended_at": text.timestamp(row.ended_at),
        "turns": row.size,
        "diary_id": row.diary.uid if row.diary else None,
        "done": row.mined_at is not None,
    }


def turn(row: models.Turn) -> dict[str, Any]:
    return {
        "number": row.number,
        "voice": row.voice,
        "at": text.timestamp(row.at),
        "text": row.text,
        "failed": row.failed,
        "error": row.error or None,
    }
