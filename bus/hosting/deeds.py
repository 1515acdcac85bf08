"""The calls that a member's machine may make: their arguments, and the service that each runs."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from bus import edits, events, questions, remote, seats, sessions, team
from bus.models import CheckRun, Session, Task
from bus.relay.wire import Json
from bus.seats import Seat
from bus.tasks import assigning, checks, claims, planning, reading, transitions
from memory import intake
from memory.core import limits, text

Text = Annotated[str, Field(max_length=limits.TEXT_CHARS)]
Ref = Annotated[str, Field(max_length=255)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Plan(Shape):
    title: Text | None = None
    detail: Text | None = None
    role: Text | None = None
    priority: int | None = None
    needs: Annotated[list[Text], Field(max_length=10 * limits.NEEDS)] | None = None
    check: Text | None = None

    def plan(self) -> planning.Plan:
        return planning.Plan(**self.model_dump())


class OnTask(Shape):
    task: Ref

    def of(self, seat: Seat) -> Task:
        return reading.get(seat.bus, self.task)


class Add(Shape):
    name: Literal["add"]
    plan: Plan
    key: Text = ""
    again: bool = False

    def run(self, seat: Seat) -> Json:
        plan = self.plan.plan()
        plan.title = plan.title or ""
        added = planning.add(seat, plan, key=self.key, again=self.again)
        return {"task": added.task.uid, "created": added.created}


class Edit(OnTask):
    name: Literal["edit"]
    plan: Plan

    def run(self, seat: Seat) -> Json:
        return {"task": planning.edit(seat, self.of(seat), self.plan.plan()).uid}


class ClaimTask(OnTask):
    name: Literal["claim", "claim_once"]
    force: bool = False

    def run(self, seat: Seat) -> Json:
        service = claims.claim if self.name == "claim" else remote.claim_once
        return {"task": service(seat, self.of(seat), force=self.force).uid}


class ClaimChosen(Shape):
    name: Literal["claim_chosen"]
    task: Ref | None
    role: Text
    status: Ref
    or_next: bool

    def run(self, seat: Seat) -> Json:
        chosen = reading.of(seat.bus).filter(uid=text.one_line(self.task or "")).first()
        task = claims.claim_chosen(seat, chosen, self.role, self.status, or_next=self.or_next)
        return {"task": task.uid} if task else {}


class Apply(OnTask):
    name: Literal["apply"]
    action: Ref
    note: Text = ""
    force: bool = False

    def run(self, seat: Seat) -> Json:
        task = transitions.apply(seat, self.of(seat), self.action, self.note, force=self.force)
        return {"task": task.uid}


class Reassign(OnTask):
    name: Literal["reassign"]
    role: Text
    note: Text = ""

    def run(self, seat: Seat) -> Json:
        return {"task": assigning.reassign(seat, self.of(seat), self.role, self.note).uid}


class SendNote(Shape):
    name: Literal["send_note"]
    text: Text
    kind: Ref = "note"
    to: Text = ""
    task: Ref | None = None

    def run(self, seat: Seat) -> Json:
        assert seat.guest
        task = reading.get(seat.bus, self.task) if self.task else None
        to = seat.guest.inward(self.to) if ":" in self.to else self.to
        sent = team.send_note(seat, self.text, kind=self.kind, to=to, task=task)
        return {"event": sent.event.uid, "warning": sent.warning}


class Turn(Shape):
    name: Literal["turn"]
    on: bool

    def run(self, seat: Seat) -> Json:
        team.turn(seat, on=self.on)
        return {}


Asked = Annotated[
    Add | Edit | ClaimTask | ClaimChosen | Apply | Reassign | SendNote | Turn,
    Field(discriminator="name"),
]


# What follows has happened already on the member's machine, at the time `at`.


class Arrive(Shape):
    name: Literal["arrive"]
    former: Ref = ""
    resumes: bool = False

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        assert seat.guest
        seats.update_session(session, ended_at=None, end_reason="")
        former = seats.known_session(seat.guest.inward(text.one_line(self.former)))
        if former and former != session and former.end_reason == sessions.CLEAR:
            if (former.owner_id, former.bus_id) == (session.owner_id, session.bus_id):
                sessions.succeed(seat, session, former)
        elif self.resumes:
            sessions.take_back(seat, session)


class Leave(Shape):
    name: Literal["leave"]
    reason: Ref

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        sessions.end(seat, text.one_line(self.reason))


class Announce(Shape):
    name: Literal["announce"]
    kind: Literal["focus", "attention"]
    note: Text

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        events.append(seat, self.kind, intake.excerpt(self.note, limits.TITLE_CHARS))


class Answered(Shape):
    name: Literal["answered"]

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        seats.update_session(session, **questions.after_prompt(session))


class Edited(Shape):
    name: Literal["edited"]
    path: Text
    task: Ref = ""

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        task = reading.get(seat.bus, self.task) if self.task else None
        spot = edits.Spot(seat.bus.pk, "", intake.excerpt(self.path, limits.PATH_CHARS))
        edits.save(session, spot, task, at)


class RanCheck(OnTask):
    name: Literal["ran_check"]
    digest: Ref
    passed: bool
    commit: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")]

    def record(self, seat: Seat, session: Session, at: datetime) -> None:
        if checks.digest(task := self.of(seat)) == self.digest:
            checks.save(seat, task, CheckRun(passed=self.passed, commit=self.commit, ran_at=at))


Reported = Annotated[
    Arrive | Leave | Announce | Answered | Edited | RanCheck, Field(discriminator="name")
]
