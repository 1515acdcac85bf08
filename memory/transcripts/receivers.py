"""Connects past sessions to the signals of the apps below. Every hook loads this module."""

from typing import Any

from django.dispatch import receiver

from memory.access.actors import Actor
from memory.models import Project
from memory.playbook.signals import past_sessions_requested


@receiver(past_sessions_requested)
def search_for_advice(
    actor: Actor, project: Project, subject: str, limit: int, **_: Any
) -> list[Any]:
    from memory.transcripts.retrieval import for_advice

    return for_advice.search(actor, project, subject, limit)
