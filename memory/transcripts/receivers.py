"""Connects past sessions to the signals of the apps below. Every hook loads this module."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from memory import signals
from memory.access.actors import Actor
from memory.background import wake_worker
from memory.models import Entry, Project, Prompt
from memory.playbook.signals import past_sessions_requested
from memory.transcripts.models import GIT, Scan, Transcript


@receiver(past_sessions_requested)
def search_for_advice(
    actor: Actor, project: Project, subject: str, limit: int, **_: Any
) -> list[Any]:
    from memory.transcripts.retrieval import for_advice

    return for_advice.search(actor, project, subject, limit)


@receiver(signals.prompt_withheld)
def withhold_prompt(session_id: str, text: str, **kwargs: Any) -> None:
    from memory.transcripts.storage import withheld

    withheld.prompt(session_id, text)


@receiver(signals.record_purging)
def erase_turns(row: Entry | Prompt | Transcript, texts: set[str], **kwargs: Any) -> list[str]:
    from memory.transcripts import purges

    return purges.before_purge(row, texts)


@receiver(signals.erasers_requested)
def transcript_eraser(**kwargs: Any) -> list[object]:
    from memory.transcripts.purges import TranscriptEraser

    return [TranscriptEraser()]


@receiver(signals.old_sessions_requested)
def old_transcripts(before: datetime, **kwargs: Any) -> list[QuerySet[Transcript]]:
    # Commit messages are no record of what was typed, and git keeps them anyway.
    return [Transcript.objects.filter(purged=False, ended_at__lt=before).exclude(agent=GIT)]


@receiver(signals.project_joined)
def follow_checkout(left: Project, target: Project, takes_all: bool, **kwargs: Any) -> None:
    if takes_all:
        # Commits stay behind, since the next scan reads them again for the target.
        Transcript.objects.filter(project=left).exclude(agent=GIT).update(project=target)
    # The target has not looked at this folder's older files yet.
    Scan.objects.filter(project=target).update(is_due=True, files_seen_to=0, git_stamp="")
    wake_worker()


@receiver(signals.indexes_rebuilding)
def rebuild_turn_index(**_: Any) -> None:
    from memory.transcripts.index import fulltext

    fulltext.rebuild()
