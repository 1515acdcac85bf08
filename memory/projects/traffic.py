"""Recording what a session was asked and what it was sent."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory.access.actors import Actor
from memory.core import frames, intake, limits
from memory.models import Injection, Prompt
from memory.models.prepared import Prepared, Slot
from memory.projects import capture, places
from memory.store.transactions import writing
from memory.transcripts.models import TurnKind
from memory.transcripts.storage import turntext, withheld

# Ten times a stored prompt leaves room for pasted briefings, and bounds the work on a huge one.
SCANNED_CHARS = limits.PROMPT_CHARS * 10


def capture_prompt(
    actor: Actor,
    place: places.Place,
    typed: str,
    at: datetime | None = None,
    *,
    scripted: bool = False,
) -> Prompt | None:
    if not capture.is_on(place.project.pk, actor.session_id):
        withheld.prompt(actor.session_id, typed)
        return None
    text = intake.excerpt(frames.strip_injected(typed[:SCANNED_CHARS]), limits.PROMPT_CHARS)
    if not text:
        return None
    prompt = Prompt(
        owner_id=actor.user_id,
        session_id=actor.session_id,
        source=actor.agent,
        text=text,
        scripted=scripted,
        created_at=at or timezone.now(),
    )
    with writing():
        prompt.project_id = places.register(place).pk
        prompt.with_new_id().save()
    return prompt


def capture_answer(actor: Actor, place: places.Place, said: str, asked_at: datetime) -> None:
    """Keep the agent's last message with its prompt. One that was not captured has none kept."""
    if capture.is_on(place.project.pk, actor.session_id):
        answer = turntext.kept(TurnKind.AGENT, said)
        with writing():
            _asked_since.update({"answer": answer}, session=actor.session_id, since=asked_at)


@Prepared
def _asked_since() -> QuerySet[Prompt]:
    return Prompt.objects.filter(session_id=Slot("session"), created_at__gte=Slot("since"))


def record_injection(actor: Actor, place: places.Place, trigger: str, **figures: Any) -> Injection:
    with writing():
        return Injection.objects.create(
            project_id=places.register(place).pk,
            session_id=actor.session_id,
            trigger=trigger,
            **figures,
        )
