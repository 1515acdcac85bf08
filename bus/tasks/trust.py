"""Tracks whose tasks this store's user trusts.

Until it is trusted, a task from a remote caller or another user wakes nobody, and its check is not
shown. Trust is never synced. A task carries who wrote it, and from that each store works out its
own `untrusted_source` and `check_source`.
"""

import os
from collections.abc import Iterable
from typing import Any

from django.db.models import Q

from bus import backends, context
from bus.context import BusContext
from bus.models import Bus, Task
from bus.models.sessions import REMOTE_PREFIXES
from bus.tasks import updates
from memory.access import rights
from memory.access.actors import ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.models import OWNER_ID
from memory.store.transactions import writing

APPROVED: dict[str, Any] = {"untrusted_source": "", "other_untrusted": [], "check_source": ""}


def source_of(ctx: BusContext) -> str:
    """Return the name by which the actor is trusted.

    Trusting a user does not cover their remote callers.
    """
    return ctx.holder if ctx.actor.kind == ActorKind.REMOTE else ctx.teammate


def untrusted_source(ctx: BusContext) -> str:
    """Return the actor's name if what it writes must wait for approval, or else ""."""
    return next(iter(_untrusted(ctx.bus, [source_of(ctx)])), "")


def trusted_events(bus: Bus) -> Q:
    """Return a filter for the events whose authors are trusted."""
    remote, trusted = Q(actor_kind=ActorKind.REMOTE), bus.trusted_sources
    return (remote & Q(session_id__in=trusted)) | (~remote & Q(teammate__in=["", *trusted]))


def signed(ctx: BusContext, task: Task) -> dict[str, Any]:
    """Return the changes that record this actor as one of the task's writers."""
    source = source_of(ctx)
    written_by = (task.writers if task.pk else {}) | {source: new_mark()}
    return {"written_by": written_by} | _with_untrusted(task, _untrusted(ctx.bus, [source]))


def sign_check(ctx: BusContext, task: Task) -> None:
    """Record this actor as the author of the task's check, without saving."""
    task.check_by, task.check_source = [source_of(ctx)], untrusted_source(ctx)


def fields_for_update(bus: Bus, task: Task, arriving: dict[str, Any]) -> dict[str, Any]:
    """Return the trust fields for a task of which another store has sent a newer state."""
    known = task.writers if task.pk else {}
    new = [who for who, mark in arriving["written_by"].items() if known.get(who) != mark]
    if not new and (task.title, task.detail) != (arriving["title"], arriving["detail"]):
        new = list(arriving["written_by"])
    changes = _with_untrusted(task, _untrusted(bus, new))
    if arriving["check_command"] != task.check_command:
        authors = _untrusted(bus, arriving["check_by"]) if arriving["check_command"] else []
        changes["check_source"] = next(iter(authors), "")
    return changes


def new_mark() -> str:
    """Return a random value for `written_by`. A changed one shows that its author wrote again."""
    return os.urandom(4).hex()


def approve(ctx: BusContext, task: Task) -> Task:
    """Trust one task as it now stands."""
    _require_own_user(ctx, "approve a task")
    with context.acting(ctx):
        task = updates.fresh(task)
        if task.untrusted_source or task.check_source:
            _save(task, APPROVED)
            backends.of(ctx.bus).task_approved(ctx, task)
    return task


def set_trust(ctx: BusContext, source: str, *, trusted: bool) -> Bus:
    """Trust a user or remote caller, or stop doing so. Trusting also approves what it has sent."""
    _require_own_user(ctx, "trust a user or a remote caller")
    source = intake.line(source, "source", required=True, most=255)
    if source not in ctx.bus.trusted_sources and not source.startswith(REMOTE_PREFIXES):
        source = _user_named(ctx.bus, source.removeprefix("user:"))
    context.require_team()
    with writing():
        bus = context.save_bus(ctx)
        others = [name for name in bus.trusted_sources if name != source]
        bus.trusted_sources = [*others, source] if trusted else others
        bus.save(update_fields=["trusted_sources"])
        if trusted:
            for task in bus.tasks.filter(Q(untrusted_source=source) | Q(check_source=source)):
                _save(task, _without_the_trusted(bus, task))
    return bus


def _untrusted(bus: Bus, sources: Iterable[str]) -> list[str]:
    return [source for source in sources if source and source not in bus.trusted_sources]


def _with_untrusted(task: Task, new: list[str]) -> dict[str, Any]:
    """Add untrusted writers to the task's.

    All are kept, so that trusting one approves no other's words.
    """
    waiting = filter(None, [*new, task.untrusted_source, *task.other_untrusted])
    first, *others = list(dict.fromkeys(waiting)) or [""]
    return {"untrusted_source": first, "other_untrusted": others}


def _without_the_trusted(bus: Bus, task: Task) -> dict[str, Any]:
    left = _untrusted(bus, [task.untrusted_source, *task.other_untrusted])
    authors = _untrusted(bus, task.check_writers) if task.check_source else []
    return _with_untrusted(Task(), left) | {"check_source": next(iter(authors), "")}


def _save(task: Task, changes: dict[str, Any]) -> None:
    """Save trust fields. The writers are saved too, since other machines judge for themselves."""
    changes = changes | {"written_by": task.writers, "check_by": task.check_writers}
    vars(task).update(changes)
    task.save(update_fields=list(changes))


def _require_own_user(ctx: BusContext, action: str) -> None:
    ctx.actor.require_person(action)
    if ctx.actor.user_id != OWNER_ID:
        why = "That is each user's own decision: run the command on your own machine."
        rights.refuse(ctx.actor, action, why, ctx.bus.pk)


def _user_named(bus: Bus, name: str) -> str:
    if known := backends.of(bus).teammate_named(name):
        return known
    message = f"{name!r} is no teammate or remote caller. Name one as the board does: mcp:desktop."
    raise AisquareError("invalid_value", message, name)
