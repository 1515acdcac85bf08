"""Works out how each attempt at a task ended, and which decisions and results belong to it.

An attempt runs from a claim until the task is done, reopened or dropped. A release, a block or the
merge queue's reopening only pauses it. What was said before it, or by a reviewer after it, is not
part of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from django.db.models import Q

from bus.models import Event
from bus.models import EventKind as K
from memory.access.actors import JOB
from memory.models.entries import Outcome

STATEMENTS = (K.DECISION, K.RESULT)
HAND_INS = (K.TASK_REVIEW, K.TASK_DONE)
PAUSES = (K.TASK_RELEASED, K.TASK_BLOCKED)
REJECTIONS = (K.TASK_REOPENED, K.TASK_DROPPED)
VERDICTS = (K.TASK_DONE, *REJECTIONS)

# An event's primary key, kind and session id.
Step = tuple[int, str, str]


class AttemptStage(Enum):
    WAITING = auto()
    WORKING = auto()
    HANDED_IN = auto()
    DONE = auto()


@dataclass
class Attempt:
    """The state of one attempt, built by reading its task's events in order."""

    stage: AttemptStage = AttemptStage.WAITING
    workers: set[str] = field(default_factory=set)
    events: list[int] = field(default_factory=list)
    # Statements made before any claim. They count if a person finishes the task without claiming
    # it.
    unclaimed: list[int] = field(default_factory=list)

    def follow(self, key: int, kind: str, session: str) -> None:
        """Advance the attempt by one event."""
        if kind == K.TASK_CLAIMED and self.stage is not AttemptStage.HANDED_IN:
            self.stage, self.unclaimed = AttemptStage.WORKING, []
            self.workers.add(session)
        elif kind == K.TASK_BLOCKED or (
            kind == K.TASK_RELEASED and self.stage is AttemptStage.WORKING
        ):
            self.stage = AttemptStage.WAITING
        elif kind in HAND_INS:
            self.stage = AttemptStage.DONE if kind == K.TASK_DONE else AttemptStage.HANDED_IN
            self.events += [*self.unclaimed, key]
            self.unclaimed = []
        elif kind in STATEMENTS and self.stage is not AttemptStage.DONE:
            if self.stage is AttemptStage.WORKING or (session and session in self.workers):
                self.events.append(key)
            elif self.stage is AttemptStage.WAITING and not self.workers:
                self.unclaimed.append(key)


def counts_as(kind: str, surface: str) -> str:
    """Return the kind that an event has for an attempt.

    The merge queue reopens a task to have it fitted to the target, and judges no decision in it.
    """
    return K.TASK_BLOCKED if kind == K.TASK_REOPENED and surface == JOB.surface else kind


def judge(history: Iterable[Step]) -> dict[int, str]:
    """Return the outcome of each event in one task's history, which is given oldest first."""
    outcomes: dict[int, str] = {}
    attempt = Attempt()
    for key, kind, session in history:
        attempt.follow(key, kind, session)
        if kind == K.TASK_DONE:
            outcomes |= dict.fromkeys(attempt.events, Outcome.SUCCESS)
        elif kind in REJECTIONS:
            outcomes |= dict.fromkeys(attempt.events, Outcome.FAILED)
            attempt = Attempt()
    return outcomes


def outcomes(task_keys: Collection[int], through: int) -> dict[int, str]:
    """Return the outcome of each event of these tasks, as it stood at the bus's event `through`."""
    told = Event.objects.filter(
        Q(task__in=task_keys) | Q(held_task__in=task_keys),
        kind__in=(K.TASK_CLAIMED, *STATEMENTS, *HAND_INS, *PAUSES, *REJECTIONS),
        seq__lte=through,
    )
    histories = defaultdict(list)
    fields = ("task", "held_task", "pk", "kind", "surface", "session_id")
    for task, held_task, key, kind, surface, session in told.order_by("seq").values_list(*fields):
        histories[task or held_task].append((key, counts_as(kind, surface), session))
    return {key: how for history in histories.values() for key, how in judge(history).items()}


def failed_among(events: Collection[Event], through: int) -> set[int]:
    """Return the keys of the decisions and results whose attempt is rejected within `events`."""
    rejected = {event.task_id for event in events if event.kind in REJECTIONS and event.task_id}
    said = [e for e in events if e.kind in STATEMENTS and (e.task_id or e.held_task_id) in rejected]
    judged = outcomes(rejected, through) if said else {}
    return {event.pk for event in said if judged.get(event.pk) == Outcome.FAILED}
