"""Words that all boards share for files, questions, wake-ups, checks and merges."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.utils import timezone

from bus import events
from bus.boards import activity, board, signals
from bus.models import (
    CLOSED,
    OPEN,
    Bus,
    CheckRun,
    Edit,
    Event,
    EventKind,
    Session,
    State,
    Task,
    TaskStatus,
)
from bus.presence import liveness
from bus.traces import edits
from memory.core import config
from memory.signals import ask

COMMIT_CHARS = 7
# Events have no index by session, so only this many of the newest are searched.
EVENTS_SEARCHED = 10_000


@dataclass(frozen=True)
class EditedFile:
    path: str
    # The other live sessions that changed it lately.
    also: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def __str__(self) -> str:
        return f"{self.path} (also {', '.join(self.also)})" if self.also else self.path


@dataclass(frozen=True)
class SessionLabels:
    """What a board shows beside one session. Files that others also changed come first."""

    files: list[EditedFile]
    questions: list[Event]
    wakeups: int
    budget: int

    @property
    def woken(self) -> str:
        return f"woken {self.wakeups}/{self.budget}" if self.wakeups else ""


@dataclass(frozen=True)
class CheckLabel:
    """The state of a task's check."""

    state: Literal["not approved", "not run", "passed", "failed", "outdated", "skipped"]
    commit: str = ""

    @property
    def short_commit(self) -> str:
        return self.commit[:COMMIT_CHARS]

    @property
    def symbol(self) -> str:
        return {"passed": "✓", "failed": "✗"}.get(self.state, "○")

    def __str__(self) -> str:
        is_result = self.commit and self.state != "outdated"
        return f"check {self.state}" + (f" at {self.short_commit}" if is_result else "")


@dataclass(frozen=True)
class MergeLabel:
    """Why a task that is done is not merged yet."""

    awaits_approval: bool = False
    reason: str = ""

    def __str__(self) -> str:
        return "done, not merged" + (": awaits your approval" if self.awaits_approval else "")


@dataclass
class LabelledBoard(board.Board):
    """A board with its labels. After the open tasks come those that are done but not merged."""

    calls: dict[str, str]
    session_labels: dict[str, SessionLabels]
    checks: dict[int, CheckLabel]
    merges: dict[int, MergeLabel]

    @property
    def unfinished(self) -> int:
        return sum(self.counts.get(status, 0) for status in OPEN) + len(self.merges)

    @property
    def askers(self) -> list[Session]:
        return [session for session in self.sessions if self.session_labels[session.pk].questions]


def glance(bus: Bus, tasks_per_status: int, events_shown: int) -> LabelledBoard:
    """Return the board for a terminal, after ending the sessions whose client has died."""
    liveness.sweep(bus)
    view = board.glance(bus, tasks_per_status, events_shown)
    merges = of_merges(bus) if view.counts.get(TaskStatus.DONE) else {}
    # Git took a while. One that was reopened meanwhile would lack the needs that a row reads.
    unmerged = Task.objects.filter(pk__in=list(merges)[:tasks_per_status], status=TaskStatus.DONE)
    view.tasks = list(dict.fromkeys([*view.tasks, *unmerged.order_by("closed_at")]))
    return LabelledBoard(
        **vars(view),
        calls=calls(bus, view.sessions),
        session_labels=of_sessions(view.sessions),
        checks=of_checks(view.tasks),
        merges=merges,
    )


def calls(bus: Bus, sessions: Sequence[Session]) -> dict[str, str]:
    """Return why each session needs a person, other than for a question.

    The reason is a prompt of its client, or a wake-up that was withheld.
    """
    ids = [s.pk for s in sessions if s.state == State.ATTENTION and not s.asking_since]
    recent = events.of(bus).filter(seq__gt=bus.last_seq - EVENTS_SEARCHED).order_by("seq")
    raised = recent.filter(kind=EventKind.ATTENTION, session_id__in=ids)
    return dict(raised.values_list("session_id", "note"))


def of_sessions(sessions: Sequence[Session]) -> dict[str, SessionLabels]:
    """Return the labels of each session.

    Pass all live ones, since shared files are found among them.
    """
    found, budget = activity.of_sessions(sessions), config.get("wake.per_hour")
    shared = _shared([session for session in sessions if found[session.pk].files])
    session_labels = {}
    for session in sessions:
        own, others = found[session.pk], shared[session.pk]
        paths = list(dict.fromkeys([*others, *own.files]))[: activity.FILES_SHOWN]
        files = [EditedFile(path, others.get(path, ())) for path in paths]
        session_labels[session.pk] = SessionLabels(files, own.questions, own.wakeups, budget)
    return session_labels


def of_session(session: Session) -> SessionLabels:
    live = board.live_sessions(session.bus)[: board.SESSIONS_SHOWN]
    return of_sessions(list({session, *live}))[session.pk]


def of_checks(tasks: Sequence[Task]) -> dict[int, CheckLabel]:
    """Return the state of each task's check, without its command."""
    checked = [task for task in tasks if task.check_command and task.status != TaskStatus.DROPPED]
    runs = activity.latest_checks([task for task in checked if task.status not in CLOSED])
    # Only the present holder's edits outdate a run: after a review starts, the coder edits for
    # another task.
    holders = {task.claimed_by for task in checked if task.pk in runs}
    sessions = Session.objects.only("last_edit_at").in_bulk(holders - {""})
    return {
        task.pk: _check(task, runs.get(task.pk), sessions.get(task.claimed_by)) for task in checked
    }


def of_merges(bus: Bus, among: Sequence[Task] | None = None) -> dict[int, MergeLabel]:
    """Return a label for each task that is done but not merged, first finished first.

    Git is not asked if none of `among` could have one.
    """
    if among is not None and not any(t.status == TaskStatus.DONE and t.code for t in among):
        return {}
    return dict(ask(signals.merge_labels_requested, bus=bus))


def describe_merge(task: Task) -> str:
    """Say where a done task was merged, or why it is not merged yet."""
    if wait := of_merges(task.bus, [task]).get(task.pk):
        return f"{wait}. {wait.reason}".strip()
    return "".join(ask(signals.merge_outcome_requested, task=task))


def answer_command(question: Event) -> str:
    return f'aisquare note "…" --to {question.short_id}'


def _check(task: Task, run: CheckRun | None, holder: Session | None) -> CheckLabel:
    if task.check_source:
        return CheckLabel("not approved")
    if task.status == TaskStatus.DONE:
        return (
            CheckLabel("passed", task.proof["commit"] or "")
            if task.proof
            else CheckLabel("skipped")
        )
    if run is None:
        return CheckLabel("not run")
    if not run.passed:
        return CheckLabel("failed", run.commit)
    edited_at = holder.last_edit_at if holder and holder.pk == run.session_id else None
    return CheckLabel("outdated" if edited_at and edited_at > run.ran_at else "passed", run.commit)


def _shared(sessions: list[Session]) -> defaultdict[str, dict[str, tuple[str, ...]]]:
    """Return, by session and path, who else changed that file.

    Under a hub, projects are kept apart.
    """
    names = {session.pk: session.short_id for session in sessions}
    recent = Edit.objects.filter(session__in=names, edited_at__gt=timezone.now() - edits.RECENT)
    editors = defaultdict[tuple[str, str], set[str]](set)
    for project, path, session_id in recent.values_list("project_id", "path", "session_id"):
        editors[project, path].add(session_id)
    shared = defaultdict[str, dict[str, tuple[str, ...]]](dict)
    for (_, path), ids in sorted(editors.items()):
        for own in ids if len(ids) > 1 else ():
            shared[own][path] = tuple(sorted(names[other] for other in ids - {own}))
    return shared
