"""Which events are worth keeping, and the entry that each one makes."""

from dataclasses import dataclass

from bus.models import Event
from bus.models import EventKind as K
from memory.access import signatures
from memory.access.actors import Actor, ActorKind
from memory.core import limits, text
from memory.entries import storage
from memory.models import Entry, Kind
from memory.models.entries import Outcome, scope_of

SOURCE = "bus"


@dataclass(frozen=True)
class Recipe:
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
    recipe = RECIPES.get(event.kind)
    if recipe and recipe.needs_remark:
        # A hook's remark is our own: "its session ended".
        return bool(event.note) and event.surface != "hook" and event.actor_kind != ActorKind.SYSTEM
    return recipe is not None


def words_of(event: Event) -> str:
    lead = RECIPES[event.kind].lead
    said = " — ".join(filter(None, [event.title, event.note]))
    words = f"{lead}: {said}" if lead else said
    is_long = len(words) > limits.TEXT_CHARS
    return words[: limits.TEXT_CHARS - 1] + text.ELLIPSIS if is_long else words


def entry_of(event: Event, author: Actor) -> Entry:
    """Not yet saved. The event's words were checked and redacted when it was."""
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
    # In a copy of a server's bus, other users are only names.
    entry.teammate, entry.author = event.teammate, signatures.signed(author.name, event.teammate)
    entry.needs_review &= not entry.chatter
    return entry
