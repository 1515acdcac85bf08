"""Reads what the web board shows. Its cost does not grow with the number of events."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from django.db.models import Case, Count, QuerySet, When
from django.dispatch import receiver

from bus.boards import board, labels
from bus.models import CLOSED, Bus, Event, Session, State, Task, TaskStatus
from bus.signals import connections_requested
from bus.tasks import selectors
from bus.web import cards
from bus.web.cards import TaskCard
from memory import signals
from memory.access import viewers
from memory.models import Project
from memory.web import projects

CARDS_PER_COLUMN = 30
FINISHED_SHOWN = 12
FEED_PAGE = 50
COLUMNS: dict[str, tuple[str, str]] = {
    TaskStatus.TODO: ("To do", "Nothing is queued."),
    TaskStatus.DOING: ("Doing", "Tasks land here when a session claims them."),
    TaskStatus.REVIEW: ("Review", "Nothing waits for a check."),
    TaskStatus.BLOCKED: ("Blocked", "Nothing is stuck."),
    TaskStatus.DONE: ("Done", "Finished and dropped tasks collect here."),
}


@dataclass(frozen=True)
class Column:
    status: str
    title: str
    hint: str
    cards: list[TaskCard]
    total: int

    @property
    def left_out(self) -> int:
        return max(self.total - len(self.cards), 0)


@dataclass(frozen=True)
class SessionCard:
    session: Session
    tasks: list[Task]
    alert: str
    session_labels: labels.SessionLabels


@dataclass(frozen=True)
class Overview:
    bus: Bus
    members: list[SessionCard]
    columns: list[Column]
    # Each with the number of its sessions that need a person.
    projects: list[tuple[Project, int]]

    @property
    def needed_elsewhere(self) -> int:
        return sum(count for project, count in self.projects if project.pk != self.bus.pk)

    @property
    def askers(self) -> list[SessionCard]:
        return [member for member in self.members if member.session_labels.questions]

    @property
    def needs_connecting(self) -> bool:
        """Whether no agent is known to be connected. A guest's agents are on another machine."""
        if viewers.is_guest() or Session.objects.exists():
            return False
        return not signals.ask(connections_requested)

    @property
    def states(self) -> dict[str, int]:
        found = [member.session.state for member in self.members]
        return {state: found.count(state) for state in State.values}

    @property
    def next_lapse(self) -> datetime | None:
        """Return when the first lease runs out, which changes the board without any write."""
        ends = [card.lease_ends for column in self.columns for card in column.cards]
        return min(filter(None, ends), default=None)


def of(bus: Bus) -> Overview:
    counts = board.status_counts(bus)
    counts[TaskStatus.DONE] = sum(counts.get(status, 0) for status in CLOSED)
    heads = {
        status: list(queue(bus, status)[: FINISHED_SHOWN if status in CLOSED else CARDS_PER_COLUMN])
        for status in COLUMNS
        if counts.get(status)
    }
    by_id = {card.uid: card for card in cards.of(chain(*heads.values()))}
    columns = []
    for status, (title, hint) in COLUMNS.items():
        shown = [by_id[task.uid] for task in heads.get(status, ())]
        columns.append(Column(status, title, hint, shown, counts.get(status, 0)))
    return Overview(bus, _members(bus), columns, projects.choices())


def queue(bus: Bus, status: str) -> QuerySet[Task]:
    tasks = selectors.of(bus).defer("detail")
    if status == TaskStatus.DONE:
        # Those that wait to be merged stay in sight.
        is_settled = Case(When(pk__in=list(labels.of_merges(bus)), then=0), default=1)
        return tasks.filter(status__in=CLOSED).order_by(is_settled, "-closed_at")
    return tasks.filter(status=status).order_by("-priority", "pk")


def page_of(record: QuerySet[Event], up_to: int | None = None) -> tuple[list[Event], int]:
    """Return a page of events, newest first, and the number at which the next page starts, or 0."""
    if up_to is not None:
        record = record.filter(seq__lte=up_to)
    found = list(record.defer("task__detail").order_by("-seq")[: FEED_PAGE + 1])
    return found[:FEED_PAGE], found[-1].seq if len(found) > FEED_PAGE else 0


def _members(bus: Bus) -> list[SessionCard]:
    if bus.mode == Bus.Mode.UNUSED:
        return []
    sessions = list(board.live_sessions(bus)[: board.SESSIONS_SHOWN])
    sessions.sort(key=lambda session: session.state != State.ATTENTION)
    held: dict[str, list[Task]] = {session.pk: [] for session in sessions}
    for task in Task.objects.filter(claimed_by__in=held).only("title", "claimed_by"):
        held[task.claimed_by].append(task)
    said, session_labels = labels.calls(bus, sessions), labels.of_sessions(sessions)
    return [SessionCard(s, held[s.pk], said.get(s.pk, ""), session_labels[s.pk]) for s in sessions]


@receiver(projects.attention_requested)
def _sessions_needing_attention(**_: object) -> list[tuple[str, int]]:
    in_use = Bus.objects.exclude(mode=Bus.Mode.UNUSED)
    needy = Session.objects.live().filter(state=State.ATTENTION, bus__in=in_use)
    return list(needy.values_list("bus_id").annotate(Count("pk")).order_by())
