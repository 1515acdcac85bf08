"""Turns a local bus into a mirror of the server's, and back."""

from contextlib import suppress

from django.utils import timezone

from bus.models import (
    Bus,
    Event,
    Mirror,
    Outgoing,
    Task,
)
from bus.remote.client import endpoint, exchange, notes, outbox
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.store.transactions import committing_at_once, writing
from memory.sync.models import ServerLink

PATIENCE_S = 30.0


def waiting(project_id: str) -> dict[str, int]:
    """Count the tasks and events that going online would upload."""
    if Bus.objects.filter(pk=project_id, is_mirror=True).exists():
        return {"tasks": 0, "events": 0}
    return {
        "tasks": Task.objects.filter(bus=project_id).count(),
        "events": Event.objects.filter(bus=project_id, teammate="").count(),
    }


def when_online(actor: Actor, link: ServerLink) -> None:
    """Make the project's bus a mirror. If the server is away, the next exchange downloads it."""
    exchange.attempt(mark_online(link.project_id), PATIENCE_S)


def when_offline(actor: Actor, link: ServerLink) -> None:
    """Make the bus local.

    The team gets this machine's claims back, and its sessions keep them here.
    """
    if not (bus := Bus.objects.filter(pk=link.project_id, is_mirror=True).first()):
        return
    here = list(bus.sessions.filter(is_elsewhere=False, ended_at=None))
    claims = ("status", "claimed_by", "claim_expires_at")
    held = list(bus.tasks.filter(claimed_by__in=[s.pk for s in here]).values("pk", *claims))
    if endpoint.mirror_of(bus).joined_at:
        with writing():
            for session in here:
                outbox.add(session, "leave", reason="offline")
        with suppress(AisquareError):
            exchange.catch_up(bus, exchange.TIMEOUT_S, with_presence=False)
    with writing():
        for claim in held:
            freed = bus.tasks.filter(pk=claim.pop("pk"), claimed_by="", closed_at=None)
            freed.update(**claim, updated_at=timezone.now())
        mark_offline(bus)


def switch(bus: Bus) -> None:
    """Make a mirror local, or a local bus a mirror, without asking the server."""
    if bus.is_mirror:
        mark_offline(bus)
    else:
        mark_online(bus.pk)
        bus.is_mirror = True


def mark_online(project_id: str) -> Bus:
    """Mark the bus as a mirror that has yet to be downloaded."""
    with committing_at_once(), writing():
        bus = Bus.objects.update_or_create(pk=project_id, defaults={"is_mirror": True})[0]
        anew = {"joined_at": None, "tried_at": None, "away_since": None, "hangs": False}
        Mirror.objects.update_or_create(bus=bus, defaults=anew)
    return bus


def mark_offline(bus: Bus) -> None:
    """Mark the bus as local. Other machines' claims stay until their leases run out."""
    with committing_at_once(), writing():
        bus.refresh_from_db()
        bus.is_mirror = False
        bus.save(update_fields=["is_mirror"])
        Mirror.objects.filter(pk=bus.pk).update(joined_at=None, away_since=None)
        notes.make_local(bus)
        Outgoing.objects.filter(bus=bus).delete()
        bus.sessions.filter(is_elsewhere=True, ended_at=None).update(ended_at=timezone.now())
