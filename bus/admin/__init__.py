"""The bus's admin pages. Every write calls a service, so each has its event."""

from bus.admin import distillates, relay, tasks, team, traces
from bus.models import (
    Bus,
    CheckRun,
    Distillate,
    Edit,
    Event,
    Mirror,
    Offer,
    Outgoing,
    Performed,
    Session,
    Task,
    TokenUse,
    TranscriptCursor,
)
from memory.admin import menu

__all__ = ["distillates", "relay", "tasks", "team", "traces"]


menu.MEMORY.add(more=[Distillate])
menu.section("Team", 20).add(
    [Task, Session, Event],
    more=[Bus, Edit, CheckRun, Offer, TokenUse, TranscriptCursor, Mirror, Outgoing, Performed],
)
