"""Recording what a session was asked and what it was sent."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from memory import capture, intake, projects
from memory.accounts.actors import Actor
from memory.core import framing, limits
from memory.models import Injection, Prompt
from memory.store.transactions import writing
from memory.transcripts import withholding

# Ten times a stored prompt leaves room for pasted briefings, and bounds the work on a huge one.
SCANNED_CHARS = limits.PROMPT_CHARS * 10


def capture_prompt(
    actor: Actor,
    place: projects.Place,
    typed: str,
    at: datetime | None = None,
    *,
    scripted: bool = False,
) -> Prompt | None:
    if not capture.is_on(place.project.pk, actor.session_id):
        withholding.prompt(actor.session_id, typed)
        return None
    text = intake.excerpt(framing.strip_injected(typed[:SCANNED_CHARS]), limits.PROMPT_CHARS)
    if not text:
        return None
    prompt = Prompt(
        owner_id=actor.user_id,
        session_id=actor.session_id,
        source=actor.agent,
        text=text,
        created_at=at or timezone.now(),
    )
    with writing():
        prompt.project_id = projects.register(place).pk
        prompt.with_new_id().save()
    return prompt


def record_injection(
    actor: Actor, place: projects.Place, trigger: str, **figures: Any
) -> Injection:
    with writing():
        return Injection.objects.create(
            project_id=projects.register(place).pk,
            session_id=actor.session_id,
            trigger=trigger,
            **figures,
        )


def entries_sent(session_id: str, since: datetime) -> set[str]:
    injections = Injection.objects.filter(session_id=session_id, created_at__gte=since)
    own = injections.exclude(trigger="subagent-start")
    return {item["id"] for injection in own for item in injection.entry_items}
