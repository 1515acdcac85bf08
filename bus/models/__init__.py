"""The bus's models."""

from bus.models.distillates import Distillate
from bus.models.events import HUMAN, NOTE_KINDS, Event, EventKind
from bus.models.relay import Mirror, Outgoing, Performed
from bus.models.sessions import Bus, Session, State
from bus.models.tasks import CLOSED, OPEN, Task, TaskStatus
from bus.models.traces import CheckRun, Edit, Offer
from bus.models.usage import TokenUse, TranscriptCursor

__all__ = [
    "CLOSED",
    "HUMAN",
    "NOTE_KINDS",
    "OPEN",
    "Bus",
    "CheckRun",
    "Distillate",
    "Edit",
    "Event",
    "EventKind",
    "Mirror",
    "Offer",
    "Outgoing",
    "Performed",
    "Session",
    "State",
    "Task",
    "TaskStatus",
    "TokenUse",
    "TranscriptCursor",
]
