"""Says which events are worth keeping, and builds the entry for each."""

from dataclasses import dataclass

from bus.models import Event
from bus.models import EventKind as K
from memory.access import signatures
from memory.access.actors import JOB, Actor, ActorKind
from memory.core import limits, text
from memory.entries import storage
from memory.models import Entry, Kind
from memory.models.entries import Outcome, scope_of

SOURCE = "bus"


@dataclass(frozen=True)
class Recipe:
    """How one kind of event becomes an entry."""

    kind: str
    lead: str = ""
    tag: str = ""
    outcome: str = ""
    # Without a remark, such an event says nothing that the task's outcome will not.
    needs_remark: bool = False
    has_page: bool = True


RECIPES: dict[str, Recipe] = {
    K.DECISION: Recipe(Kind.DECISION),
    K.RESULT: Recipe(Kind.RESULT),
    K.NOTE: Recipe(Kind.ACTIVITY),
    K.QUESTION: Recipe(Kind.ACTIVITY, tag="question", has_page=False),
    K.TASK_REOPENED: Recipe(Kind.RESULT, "Reopened", "lesson"),
    K.TASK_DONE: Recipe(Kind.ACTIVITY, "Done", outcome=Outcome.SUCCESS),
    K.TASK_BLOCKED: Recipe(Kind.ACTIVITY, "Blocked", outcome=Outcome.PARTIAL),
    K.TASK_DROPPED: Recipe(Kind.ACTIVITY, "Dropped"),
    K.TASK_REVIEW: Recipe(Kind.ACTIVITY, "Sent to review", needs_remark=True, has_page=False),
    K.TASK_RELEASED: Recipe(Kind.ACTIVITY, "Released", needs_remark=True, has_page=False),
}


def is_durable(event: Event) -> bool:
    """Return whether the event becomes an entry."""
    if event.surface == JOB.surface:
        # The merge queue and the supervisor say what to do now, which would mislead later.
        return False
    recipe = RECIPES.get(event.kind)
    if recipe and recipe.needs_remark:
        # A hook's remark, such as "its session ended", was written by us and says nothing new.
        return bool(event.note) and event.surface != "hook" and event.actor_kind != ActorKind.SYSTEM
    return recipe is not None


def words_of(event: Event) -> str:
    lead = RECIPES[event.kind].lead
    said = " — ".join(filter(None, [event.title, event.note]))
    words = f"{lead}: {said}" if lead else said
    is_long = len(words) > limits.TEXT_CHARS
    return words[: limits.TEXT_CHARS - 1] + text.ELLIPSIS if is_long else words


def entry_of(event: Event, author: Actor) -> Entry:
    """Return the event's entry, unsaved.

    Its text was checked and redacted when the event was saved.
    """
    recipe, task, words = RECIPES[event.kind], event.task or event.held_task, words_of(event)
    entry = Entry(
        owner_id=author.user_id,
        project_id=event.bus_id,
        scope=scope_of(author.user_id, event.bus_id),
        text=words,
        fingerprint=storage.fingerprint(words),
        kind=recipe.kind,
        tags=[recipe.tag] if recipe.tag else [],
        source=SOURCE,
        task_uid=task.uid if task else "",
        event_uid=event.uid,
        outcome=recipe.outcome,
        agent=author.agent.lower(),
        chatter=recipe.kind != Kind.DECISION,
        created_at=event.created_at,
        updated_at=event.created_at,
    )
    storage.sign(entry, author)
    # Sign by name: in a mirror, other users have no row.
    entry.teammate, entry.author = event.teammate, signatures.signed(author.name, event.teammate)
    entry.needs_review &= not entry.chatter
    return entry
