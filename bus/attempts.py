"""How each attempt at a task ended, and so what was decided and reported during it.

An attempt runs from a claim to the task being done, reopened or dropped. A release or a block
only pauses it. What was said before it, or by a reviewer after it, is not part of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from django.db.models import Q

from bus.models import Event
from bus.models import EventKind as K
from memory.models.entries import Outcome

STATEMENTS = (K.DECISION, K.RESULT)
HAND_INS = (K.TASK_REVIEW, K.TASK_DONE)
PAUSES = (K.TASK_RELEASED, K.TASK_BLOCKED)
REJECTIONS = (K.TASK_REOPENED, K.TASK_DROPPED)
VERDICTS = (K.TASK_DONE, *REJECTIONS)

# An event's key, kind and session.
Step = tuple[int, str, str]


class AttemptStage(Enum):
    WAITING = auto()
    WORKING = auto()
    HANDED_IN = auto()
    DONE = auto()


@dataclass
class Attempt:
    stage: AttemptStage = AttemptStage.WAITING
    workers: set[str] = field(default_factory=set)
    events: list[int] = field(default_factory=list)
    # A person may finish a task without claiming it, and then these were the attempt.
    unclaimed: list[int] = field(default_factory=list)

    def follow(self, key: int, kind: str, session: str) -> None:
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


def judge(history: Iterable[Step]) -> dict[int, str]:
    """Outcomes by event, from one task's history, oldest first."""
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
    """Outcomes by event for these tasks of one bus, as they stood at its event `through`."""
    told = Event.objects.filter(
        Q(task__in=task_keys) | Q(held_task__in=task_keys),
        kind__in=(K.TASK_CLAIMED, *STATEMENTS, *HAND_INS, *PAUSES, *REJECTIONS),
        seq__lte=through,
    )
    histories = defaultdict(list)
    rows = told.order_by("seq").values_list("task", "held_task", "pk", "kind", "session_id")
    for task, held_task, key, kind, session in rows:
        histories[task or held_task].append((key, kind, session))
    return {key: how for history in histories.values() for key, how in judge(history).items()}


def failed_among(events: Collection[Event], through: int) -> set[int]:
    """The keys of decisions and results whose attempt one of these same events rejects."""
    rejected = {event.task_id for event in events if event.kind in REJECTIONS and event.task_id}
    said = [e for e in events if e.kind in STATEMENTS and (e.task_id or e.held_task_id) in rejected]
    judged = outcomes(rejected, through) if said else {}
    return {event.pk for event in said if judged.get(event.pk) == Outcome.FAILED}
