"""The admin pages of buses, sessions and events."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest

from bus import backends, context
from bus.admin.filters import ByBus, ByLife
from bus.models import Bus, Event, Session
from bus.presence import sessions
from memory.access import rights
from memory.access.roles import Capability
from memory.admin import bulk, cells, filters
from memory.admin.base import RecordAdmin, actor_of
from memory.core import text
from memory.models import Injection
from memory.models.traffic import LOOKUP


@admin.register(Bus)
class BusAdmin(RecordAdmin):
    view_needs = Capability.READ
    act_needs = Capability.POLICY
    ordering = ["project__name"]
    prefetched = ("project",)
    list_display = ["__str__", "mode", "event_count"]
    list_filter = ["mode"]
    search_fields = ["project__name", "project__root"]
    fields = ["project", "mode", "event_count"]
    for_host = ("project__root",)
    actions = ["turn_on", "turn_off"]

    def buttons(self, row: Bus) -> Iterable[str]:
        return ["turn_off" if row.is_on else "turn_on"]

    @admin.display(description="events", ordering="last_seq")
    def event_count(self, bus: Bus) -> str:
        return cells.list_link(Event, f"{bus.last_seq:,}", project=bus.pk)

    @admin.action(description="Turn on", permissions=["act"])
    def turn_on(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._turn(request, queryset, Bus.Mode.ON)

    @admin.action(description="Turn off", permissions=["act"])
    def turn_off(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._turn(request, queryset, Bus.Mode.OFF)

    def _turn(self, request: HttpRequest, queryset: QuerySet, mode: Bus.Mode) -> None:
        def turn(bus: Bus) -> bool:
            backends.of(bus).turn(context.at_bus(actor_of(request), bus), on=mode == Bus.Mode.ON)
            return bus.mode != mode

        bulk.each(request, bulk.selection(queryset), f"Turned {mode.value}", turn)


@admin.register(Session)
class SessionAdmin(RecordAdmin):
    view_needs = Capability.READ
    act_needs = Capability.TASKS
    ordering = ["-last_seen_at"]
    prefetched = ("project",)
    list_display = [
        cells.short_id,
        "role",
        "agent",
        "project",
        "standing",
        "focus",
        "sent",
        cells.age("last_seen_at", "last seen"),
    ]
    list_filter = [
        ByLife,
        filters.ByProject,
        "state",
        filters.common("role"),
        filters.common("agent"),
    ]
    search_fields = ["id", "role", "focus", "branch", "folder"]
    readonly_fields = ["sent"]
    # Under a hub, its project may be one that was never shared.
    for_host = ("project", "folder", "transcript_path", "client_stamp", "turn_files", "sent")
    actions = ["end"]

    def get_queryset(self, request: HttpRequest) -> Any:
        size, times = _of_injections(Sum("size")), _of_injections(Count("pk"))
        return super().get_queryset(request).annotate(sent_bytes=size, sent_times=times)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        others = [field.name for field in self.opts.fields if not field.primary_key]
        if obj and not obj.shows_paths:
            others = [name for name in others if name not in ("folder", "transcript_path")]
        return ["id", "sent", *others]

    def buttons(self, row: Session) -> Iterable[str]:
        return [] if row.ended_at else ["end"]

    @admin.display(description="state", ordering="state")
    def standing(self, session: Session) -> str:
        return cells.badges(["ended" if session.ended_at else session.state])

    @admin.display(description="was sent", ordering="sent_bytes")
    def sent(self, session: Any) -> str:
        label = f"{session.sent_bytes:,} bytes in {text.count(session.sent_times, 'message')}"
        return cells.list_link(Injection, label, session_id=session.pk)

    @admin.action(description="End, and give back its claims", permissions=["act"])
    def end(self, request: HttpRequest, queryset: QuerySet) -> None:
        def end_one(row: Session) -> bool:
            session = context.known_session(row.pk)
            if session is None or session.ended_at:
                return False
            ctx = replace(context.of_session(session, "admin"), actor=actor_of(request))
            if session.owner_id != ctx.actor.user_id:
                rights.require(ctx.actor, Capability.USERS, session.bus_id, "end another's session")
            sessions.end(ctx, "admin")
            return True

        bulk.each(request, bulk.selection(queryset), "Ended", end_one)


def _of_injections(figure: Any) -> Coalesce:
    sent = Injection.objects.filter(session_id=OuterRef("pk")).exclude(trigger=LOOKUP)
    own = sent.values("session_id")
    return Coalesce(Subquery(own.annotate(figure=figure).values("figure")), 0)


@admin.register(Event)
class EventAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("task", "bus__project")
    list_display = ["seq", "what", "words", "project", cells.age("created_at", "when")]
    list_filter = [ByBus, "kind", "actor_kind", filters.common("role"), "created_at"]
    search_fields = ["title", "note", "uid", "session_id"]
    readonly_fields = ["uid"]

    def get_ordering(self, request: HttpRequest) -> Any:
        """Order one bus's events by number, which gives the same order and has an index."""
        return ["-seq"] if request.GET.get(ByBus.parameter_name) else self.ordering

    def what(self, event: Event) -> str:
        return event.headline

    @admin.display(description="text")
    def words(self, event: Event) -> str:
        return cells.excerpt(event.text)

    def project(self, event: Event) -> str:
        return event.bus.project.name
