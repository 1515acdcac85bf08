"""Lets any service note a write or a refusal for the audit log.

Only a request to a team server has a recorder, which `memory.accounts.auditlog` provides. Anywhere
else these functions do nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from memory.access.actors import Actor

# What was attempted, the id of the project, and whether it was allowed.
Act = tuple[str, str, bool]


class Recorder(Protocol):
    """Collects the writes and refusals of one request."""

    address: str
    has_write: bool

    def add(self, act: Act, refs: Sequence[str], session_id: str) -> None: ...


_recorder: ContextVar[Recorder | None] = ContextVar("audit_recorder", default=None)


def current() -> Recorder | None:
    return _recorder.get()


@contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    """Send what is recorded inside the block to `recorder`."""
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


def record(
    actor: Actor, operation: str, project_id: str | None = None, ref: str = "", allowed: bool = True
) -> None:
    """Record a write or a refusal. `ref` is an id or a user's name, never stored text."""
    if recorder := current():
        recorder.add((operation, project_id or "", allowed), [ref], actor.session_id)


def record_each(actor: Actor, operation: str, project_id: str | None, refs: Sequence[str]) -> None:
    """Record the same write to several rows."""
    if recorder := current():
        recorder.add((operation, project_id or "", True), refs, actor.session_id)


def has_a_write() -> bool:
    """Return whether the current request has recorded a write."""
    recorder = current()
    return recorder is not None and recorder.has_write
