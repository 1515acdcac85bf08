"""Defines the calls and reports that a member's machine may send, and the service that each runs.

The `name` values and the fields are the wire format, and outboxes store them. Do not rename them.
"""

from datetime import datetime
from typing import Annotated, Literal, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bus import context, events, questions, team
from bus.code import handins, history, trees
from bus.context import BusContext
from bus.models import CheckRun, Session, Task
from bus.models.tasks import Code
from bus.presence import sessions
from bus.remote.wire import Json
from bus.tasks import assignments, checks, claims, plans, selectors, transitions
from bus.traces import edits
from bus.values import ProjectFile, TaskPlan
from memory.core import intake, limits, text

Text = Annotated[str, Field(max_length=limits.TEXT_CHARS)]
Ref = Annotated[str, Field(max_length=255)]
Hash = Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})?$")]
Blob = Annotated[str, Field(pattern=r"^(([0-9a-f]{40}|[0-9a-f]{64})(\+x)?)?$")]


def _inside_checkout(path: str) -> str:
    if "\0" in path or {"", ".."} & set(path.split("/")):
        raise ValueError("A path must lead down from the top of the checkout.")
    return path


FilePath = Annotated[str, Field(max_length=4 * limits.PATH_CHARS), AfterValidator(_inside_checkout)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class PlanArguments(StrictModel):
    title: Text | None = None
    detail: Text | None = None
    role: Text | None = None
    priority: int | None = None
    needs: Annotated[list[Text], Field(max_length=10 * limits.NEEDS)] | None = None
    check: Text | None = None

    def plan(self) -> TaskPlan:
        return TaskPlan(**self.model_dump())


class CodeArguments(StrictModel):
    branch: Ref
    commit: Hash
    base: Hash
    head: Hash
    uncommitted: bool
    shared: bool
    files: Annotated[dict[FilePath, Blob], Field(max_length=trees.MAX_FILES)]
    patches: Annotated[list[Hash], Field(max_length=history.MAX_COMMITS)]
    by: Ref
    at: float

    def code(self, by: str = "") -> Code:
        """Return the record. Who handed it in is for the server to say."""
        checked = {"branch": intake.line(self.branch, "branch"), "by": by}
        return cast(Code, self.model_dump() | checked)


class TaskCall(StrictModel):
    task: Ref

    def of(self, ctx: BusContext) -> Task:
        return selectors.get(ctx.bus, self.task)


class AddCall(StrictModel):
    name: Literal["add"]
    plan: PlanArguments
    key: Text = ""
    again: bool = False

    def run(self, ctx: BusContext) -> Json:
        plan = self.plan.plan()
        plan.title = plan.title or ""
        added = plans.add(ctx, plan, key=self.key, again=self.again)
        return {"task": added.task.uid, "created": added.created}


class EditCall(TaskCall):
    name: Literal["edit"]
    plan: PlanArguments

    def run(self, ctx: BusContext) -> Json:
        return {"task": plans.edit(ctx, self.of(ctx), self.plan.plan()).uid}


class ClaimCall(TaskCall):
    name: Literal["claim", "claim_once"]
    force: bool = False

    def run(self, ctx: BusContext) -> Json:
        service = claims.claim if self.name == "claim" else claims.claim_once
        return {"task": service(ctx, self.of(ctx), force=self.force).uid}


class ClaimChosenCall(StrictModel):
    name: Literal["claim_chosen"]
    task: Ref | None
    role: Text
    status: Ref
    or_next: bool

    def run(self, ctx: BusContext) -> Json:
        chosen = selectors.of(ctx.bus).filter(uid=text.one_line(self.task or "")).first()
        task = claims.claim_chosen(ctx, chosen, self.role, self.status, or_next=self.or_next)
        return {"task": task.uid} if task else {}


class TransitionCall(TaskCall):
    name: Literal["apply"]
    action: Ref
    note: Text = ""
    force: bool = False
    code: CodeArguments | None = None

    def run(self, ctx: BusContext) -> Json:
        task, handin = self.of(ctx), handins.HandIn(self.code.code()) if self.code else None
        task = transitions.apply(ctx, task, self.action, self.note, force=self.force, handin=handin)
        return {"task": task.uid}


class ReassignCall(TaskCall):
    name: Literal["reassign"]
    role: Text
    note: Text = ""

    def run(self, ctx: BusContext) -> Json:
        return {"task": assignments.reassign(ctx, self.of(ctx), self.role, self.note).uid}


class SendNoteCall(StrictModel):
    name: Literal["send_note"]
    text: Text
    kind: Ref = "note"
    to: Text = ""
    task: Ref | None = None

    def run(self, ctx: BusContext) -> Json:
        assert ctx.member
        task = selectors.get(ctx.bus, self.task) if self.task else None
        to = ctx.member.inward(self.to) if ":" in self.to else self.to
        sent = team.send_note(ctx, self.text, kind=self.kind, to=to, task=task)
        return {"event": sent.event.uid, "warning": sent.warning}


class TurnCall(StrictModel):
    name: Literal["turn"]
    on: bool

    def run(self, ctx: BusContext) -> Json:
        team.turn(ctx, on=self.on)
        return {}


AnyCall = Annotated[
    AddCall
    | EditCall
    | ClaimCall
    | ClaimChosenCall
    | TransitionCall
    | ReassignCall
    | SendNoteCall
    | TurnCall,
    Field(discriminator="name"),
]


# Reports: each of these has already happened on the member's machine, at the time `at`.


class ArriveReport(StrictModel):
    name: Literal["arrive"]
    former: Ref = ""
    resumes: bool = False

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        assert ctx.member
        context.update_session(session, ended_at=None, end_reason="")
        former = context.known_session(ctx.member.inward(text.one_line(self.former)))
        if former and former != session and former.end_reason == sessions.CLEAR:
            if (former.owner_id, former.bus_id) == (session.owner_id, session.bus_id):
                sessions.succeed(ctx, session, former)
        elif self.resumes:
            sessions.take_back(ctx, session)


class LeaveReport(StrictModel):
    name: Literal["leave"]
    reason: Ref

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        sessions.end(ctx, text.one_line(self.reason))


class AnnounceReport(StrictModel):
    name: Literal["announce"]
    kind: Literal["focus", "attention"]
    note: Text

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        events.append(ctx, self.kind, intake.excerpt(self.note, limits.TITLE_CHARS))


class AnsweredReport(StrictModel):
    name: Literal["answered"]

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        context.update_session(session, **questions.after_prompt(session))


class EditedReport(StrictModel):
    name: Literal["edited"]
    path: Text
    task: Ref = ""

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        task = selectors.get(ctx.bus, self.task) if self.task else None
        spot = ProjectFile(ctx.bus.pk, "", intake.excerpt(self.path, limits.PATH_CHARS))
        edits.save(session, spot, task, at)


class RanCheckReport(TaskCall):
    name: Literal["ran_check"]
    digest: Ref
    passed: bool
    commit: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")]

    def record(self, ctx: BusContext, session: Session, at: datetime) -> None:
        if checks.digest(task := self.of(ctx)) == self.digest:
            checks.save(ctx, task, CheckRun(passed=self.passed, commit=self.commit, ran_at=at))


AnyReport = Annotated[
    ArriveReport | LeaveReport | AnnounceReport | AnsweredReport | EditedReport | RanCheckReport,
    Field(discriminator="name"),
]
