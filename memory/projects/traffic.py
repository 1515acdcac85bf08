"""Records the prompts that a session was given, its answers, and the context that it was sent."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory import signals
from memory.access import viewers
from memory.access.actors import Actor
from memory.core import frames, intake, limits
from memory.models import Entry, Injection, Project, Prompt
from memory.models.prepared import Prepared, Slot
from memory.models.traffic import LOOKUP
from memory.projects import capture, places, sent_texts
from memory.projects.scope import Scope
from memory.store import busy, failures
from memory.store.transactions import committing_at_once, writing

# Ten times a stored prompt leaves room for pasted briefings, and bounds the work on a huge one.
SCANNED_CHARS = limits.PROMPT_CHARS * 10
# One in this many injections erases the old texts. A job would not do: the worker may never run.
PRUNE_EVERY = 200


def capture_prompt(
    actor: Actor,
    place: places.Place,
    typed: str,
    at: datetime | None = None,
    *,
    scripted: bool = False,
) -> Prompt | None:
    """Store a prompt, redacted and cut to length. Return None if capture is off or it is empty."""
    if not capture.is_on(place.project.pk, actor.session_id):
        signals.prompt_withheld.send(Prompt, session_id=actor.session_id, text=typed)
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


def capture_answer(actor: Actor, place: places.Place, answer: str, asked_at: datetime) -> None:
    """Store the agent's last message with its prompt. The message must be redacted already."""
    if capture.is_on(place.project.pk, actor.session_id):
        with writing():
            _asked_since.update({"answer": answer}, session=actor.session_id, since=asked_at)


@Prepared
def _asked_since() -> QuerySet[Prompt]:
    return Prompt.objects.filter(session_id=Slot("session"), created_at__gte=Slot("since"))


def record_injection(
    actor: Actor, place: places.Place, trigger: str, said: str = "", **figures: Any
) -> None:
    """Record what a hook or command sent to a session."""
    with writing():
        sent = Injection.objects.create(
            project_id=places.register(place).pk,
            session_id=actor.session_id,
            trigger=trigger,
            # The host reads this table, and a guest's text may hold their private entries.
            text="" if viewers.is_guest() else said,
            **figures,
        )
        if sent.pk % PRUNE_EVERY == 0:
            sent_texts.erase_old()


def record_lookup(here: Scope, how: str, found: Iterable[Entry]) -> None:
    """Record which entries an agent's own search or read gave it. The query is not kept.

    A lookup must answer even if the store is locked or read-only, and then goes uncounted.
    """
    if here.actor.is_person or viewers.is_guest():
        return
    items = [
        {"id": entry.uid, "why": how, "bytes": len(entry.words.encode()), "shortened": False}
        for entry in found
        if entry.uid.startswith(Entry.ID_TYPE)
    ]
    if Project.objects.filter(pk=here.place.project.pk).exists():
        # Committed at once, it needs no receipt, which would hold the answer's text.
        with (
            suppress(*failures.STORE_ERRORS),
            committing_at_once(),
            busy.writing_if_free() as is_free,
        ):
            if is_free:
                record_injection(here.actor, here.place, LOOKUP, size=0, budget=0, items=items)
