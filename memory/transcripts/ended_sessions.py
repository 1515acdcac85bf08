"""Queues a session's file for the worker, which reads it in `ingest.queued`."""

import os
from pathlib import Path

from memory.background import wake_worker
from memory.models.projects import storable
from memory.projects import capture
from memory.store.transactions import writing
from memory.transcripts import clientpaths
from memory.transcripts.models import EndedSession


def request(owner_id: int, project_id: str, agent: str, session_id: str, path: str) -> None:
    """Queue a session's file for the worker.

    Its path is worked out here, because the worker lacks the client's environment variables.
    """
    path = path or storable(clientpaths.of_session(agent, session_id) or Path())
    if os.path.isabs(path) and capture.is_on(project_id, session_id):
        with writing():
            EndedSession.objects.create(
                owner_id=owner_id, project_id=project_id, session_id=session_id, path=path
            )
        wake_worker()
