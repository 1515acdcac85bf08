"""The schemas of the bus's REST routes."""

from typing import Annotated, Self

from ninja import Schema
from pydantic import Field, model_validator

from bus import models
from bus.serializers import EventOut, SessionOut, State, Status, StepOut, TaskOut, TaskWithFiles
from bus.tasks.plans import PRIORITIES
from bus.tasks.transitions import VERBS
from bus.values import TaskPlan
from memory.api.base import PAGE, Limit, Name, Number, Order, Patch, Signed, example
from memory.core import limits
from memory.core.schema import Out, described, one_of
from memory.playbook.serializers import AdviceOut
from memory.serializers import FittingSkillOut

LONGEST_WAIT_S = 120

NoteKind = Annotated[str, one_of(models.NOTE_KINDS)]
Priority = Annotated[int, Field(ge=PRIORITIES[0], le=PRIORITIES[-1])]
Needs = Annotated[list[str], Field(max_length=limits.NEEDS)]


class SavedSession(SessionOut):
    created: bool


class SentNote(EventOut):
    warning: Annotated[str | None, described("Set if no live session can hear it now.")]


class EventPage(Out):
    items: list[EventOut]
    count: Annotated[
        int, described("How many match after `since_seq`, on this page and later ones.")
    ]
    cursor: Annotated[int, described("Pass this as `since_seq` to get what follows.")]
    latest_seq: Annotated[int, described("The number of the newest event on the bus.")]


class SavedTask(TaskOut):
    created: Annotated[bool, described("False if it was there already; it was left as it is.")]


class TaskWithFeedback(TaskWithFiles):
    feedback: Annotated[list[EventOut], described("What was said about it that you should know.")]
    steps: Annotated[list[StepOut], described("How to get the code to start from, or to check.")]
    advice: AdviceOut
    skills: list[FittingSkillOut]


class SessionFilters(Schema):
    live: bool = Field(False, description="Only those that have not ended or fallen silent.")
    role: Name | None = None
    state: State | None = None


class SessionChanges(Signed):
    model_config = example(focus="the coupon model", state="working")

    role: str | None = Field(None)
    focus: str | None = None
    state: State | None = Field(None, description="`attention` calls the person at the board.")


class NewSession(SessionChanges):
    model_config = example(name="ci", role="runner")

    name: str | None = Field(
        None, description="The same as `session`. Its id becomes `api:<name>`."
    )


class TaskFilters(Schema):
    status: Status | None = None
    role: Name | None = None
    claimed_by: str | None = Field(None, max_length=255, description="A session's whole id.")
    order: Order = "oldest"


class TaskChanges(Patch):
    model_config = example(priority=5)

    title: str | None = None
    detail: str | None = None
    role: str | None = Field(None, description="The role that should take it.")
    priority: Priority | None = Field(None, description="Higher goes first.")
    needs: Needs | None = Field(None, description="Ids of the tasks that must be done first.")
    check: str | None = Field(None, description="It counts once a person has approved the task.")

    @model_validator(mode="before")
    @classmethod
    def has_no_status(cls, sent: object) -> object:
        if isinstance(sent, dict) and "status" in sent:
            steps = "|".join(["claim", *VERBS])
            raise ValueError(f"a status is changed by POST tasks/{{id}}/{steps}")
        return sent

    def plan(self) -> TaskPlan:
        return TaskPlan(self.title, self.detail, self.role, self.priority, self.needs, self.check)


class NewTask(TaskChanges):
    """The same title, or the same key, gives the same task."""

    model_config = example(title="Wire auth", role="coder", detail="JWT, 15 minutes")

    title: str = Field(min_length=1)
    key: str | None = Field(None, description="A name that gives this same task for ever.")
    again: bool = Field(False, description="Add it even if a task has this title.")


class Queue(Schema):
    role: Name = Field("", description="Only tasks for this role, or for none.")
    status: Status = Field("todo", description="`review` draws from those that await a reviewer.")


class NextTaskIn(Signed):
    model_config = example(role="coder")

    role: Name | None = Field(None, description="Only tasks for this role, or for none.")
    status: Status = Field("todo", description="`review` draws from those that await a reviewer.")
    claim: bool = Field(True, description="False only looks.")


class ClaimIn(Signed):
    force: bool = Field(False, description="Override the check on its status or holder.")


class TransitionIn(ClaimIn):
    model_config = example(note="Run pytest tests/auth")

    note: str | None = Field(None, description="What the next session should know.")
    reason: str | None = Field(None, description="The same as `note`.")

    @property
    def remark(self) -> str:
        return self.note or self.reason or ""

    @model_validator(mode="after")
    def has_one_remark(self) -> Self:
        if self.note and self.reason and self.note != self.reason:
            raise ValueError("give note or reason, not both")
        return self


class NewNote(Signed):
    model_config = example(text="JWT it is", kind="decision", to="coder")

    text: str = Field(min_length=1)
    kind: NoteKind = "note"
    to: str | None = Field(None, description="A role, a session's id or `human`.")
    task: str | None = Field(None, description="The task that it is about.")


class NoteFilters(Schema):
    kind: NoteKind | None = None
    task: str | None = None
    to: Name | None = Field(None, description="A role, or a session's whole id.")
    order: Order = "oldest"


class EventFilters(Schema):
    since_seq: Number = Field(0, description="Give the events after this one.")
    limit: Limit = PAGE
    wait: float = Field(
        0, ge=0, le=LONGEST_WAIT_S, description="Seconds to wait if there are none yet."
    )
    kind: list[Annotated[str, one_of(models.EventKind.values)]] = Field(
        [], max_length=len(models.EventKind), description="Repeat it to allow several."
    )
    task: str | None = None
