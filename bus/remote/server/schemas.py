"""The bodies of the requests that a member's machine sends."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from bus import envvars
from bus.models import State, TaskStatus
from bus.remote.server.rpc import AnyCall, AnyReport, CodeArguments, Ref, StrictModel, Text
from memory.api.base import Number, example
from memory.core import ids, limits

Seconds = Annotated[float, Field(ge=0, le=1e10)]
Lease = Annotated[float, Field(ge=0, le=envvars.LONGEST_LEASE_MIN * 60)]
TaskId = Annotated[str, Field(pattern=f"^tsk_[{ids.ALPHABET}]{{26}}$")]
EventId = Annotated[str, Field(pattern=f"^evt_[{ids.ALPHABET}]{{26}}$")]
Surface = Annotated[str, Field(pattern="^[a-z][a-z_-]{0,15}$")]


class CallActor(StrictModel):
    kind: Literal["person", "agent", "remote"]
    surface: Surface
    agent: Ref = ""
    session_id: Ref = ""
    role: Ref = ""
    label: Ref = ""


class Envelope(StrictModel):
    id: Annotated[str, Field(min_length=16, max_length=64)]
    actor: CallActor
    lease_s: Lease


class CheckReportIn(StrictModel):
    digest: Ref
    counts: bool
    lack: Ref = ""
    commit: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] = ""


class CallEnvelope(Envelope):
    deed: AnyCall
    check: CheckReportIn | None = None


class ReportEnvelope(Envelope):
    deed: AnyReport
    age_s: Seconds = 0


class Presence(StrictModel):
    id: Annotated[str, Field(min_length=1, max_length=255)]
    agent: Ref
    role: Ref
    label: Ref
    focus: Text
    branch: Ref
    state: State
    is_idle: bool
    is_asking: bool
    inbox_cursor: Number
    lease_s: Lease
    beat: Ref = Field(description="Differs after each sign of life.")
    silent_s: Seconds
    edited_s: Seconds | None


class MirrorCursor(StrictModel):
    seq: Number = 0
    last_event: Annotated[str, Field(pattern="^[a-z0-9_]{0,30}$")] = ""
    last_task: Number = 0
    as_of: AwareDatetime | None = None


class FromMachine(StrictModel):
    machine: Annotated[str, Field(pattern="^[0-9a-f]{1,16}$")]


class WithSessions(FromMachine):
    sessions: Annotated[list[Presence], Field(max_length=limits.RELAY_SESSIONS)] = []


class ExchangeRequest(WithSessions):
    model_config = example(machine="8c01e4", cursor={"seq": 0})

    cursor: MirrorCursor
    calls: Annotated[list[ReportEnvelope], Field(max_length=limits.RELAY_CALLS)] = []


class CallRequest(FromMachine):
    model_config = example(
        machine="8c01e4",
        cursor={"seq": 0},
        call={
            "id": "5f0c2e9a41d7b386",
            "actor": {"kind": "person", "surface": "cli"},
            "lease_s": 7200,
            "deed": {"name": "add", "plan": {"title": "Wire auth"}},
        },
    )

    cursor: MirrorCursor
    call: CallEnvelope


class UploadedProof(StrictModel):
    session_id: Ref
    passed: bool
    commit: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] | None
    ran_at: Annotated[str, Field(pattern="^[0-9TZ:.+-]{1,40}$")]


class UploadedTask(StrictModel):
    uid: TaskId
    key: Text
    key_is_explicit: bool
    title: Text
    title_digest: Ref
    detail: Text
    status: TaskStatus
    role: Text
    priority: int
    needs: Annotated[list[TaskId], Field(max_length=10 * limits.NEEDS)]
    claimed_by: Ref
    claim_expires_at: AwareDatetime | None
    last_worker: Ref
    blocked_reason: Text
    blocked_by_drop: bool
    round: Annotated[int, Field(ge=0, le=1_000_000)]
    check_command: Text
    check_by: Annotated[list[Ref], Field(max_length=1_000)]
    written_by: Annotated[dict[Ref, Ref], Field(max_length=1_000)]
    proof: UploadedProof | None
    code: CodeArguments | None = None
    created_by: Ref
    created_at: AwareDatetime
    updated_at: AwareDatetime
    closed_at: AwareDatetime | None
    server_updated_at: AwareDatetime | None


class UploadedEvent(StrictModel):
    uid: EventId
    kind: Ref
    actor_kind: Literal["person", "agent", "remote", "system"]
    surface: Ref
    session_id: Ref
    role: Ref
    task: Ref
    held_task: Ref
    to_role: Ref
    to_session: Ref
    is_message: bool
    is_distilled: bool
    forced: bool
    created_at: AwareDatetime
    title: Text
    note: Annotated[str, Field(max_length=2 * limits.TEXT_CHARS)]


class UploadRequest(WithSessions):
    model_config = example(machine="8c01e4", is_on=True)

    is_on: bool = False
    tasks: Annotated[list[UploadedTask], Field(max_length=limits.RELAY_ROWS)] = []
    events: Annotated[list[UploadedEvent], Field(max_length=limits.RELAY_ROWS)] = []
