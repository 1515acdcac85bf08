"""The arguments and results of the bus's writes, which both backends share."""

from collections.abc import Sequence
from dataclasses import dataclass

from bus.models import Event, Task


@dataclass
class TaskPlan:
    """The fields of a task to add or edit. None leaves a field as it is, or at its default."""

    title: str | None = None
    detail: str | None = None
    role: str | None = None
    priority: int | None = None
    needs: Sequence[str] | None = None
    check: str | None = None


@dataclass(frozen=True)
class ProjectFile:
    """A file, named so that it is the same in every checkout of its project."""

    project_id: str
    checkout: str
    path: str


@dataclass(frozen=True)
class AddResult:
    task: Task
    created: bool


@dataclass(frozen=True)
class NoteResult:
    event: Event
    warning: str = ""
    # The note is queued for a team server that cannot be reached. Its event has no number yet.
    is_waiting: bool = False

    @property
    def verb(self) -> str:
        return "Queued" if self.is_waiting else "Sent"
