"""Checks who may do what on a team server.

The checks use the viewer of the request being served. Commands, hooks and jobs have no viewer,
since whoever runs them has the store's files anyway, so they always pass and cost no query.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from memory.access import audit, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core.errors import AisquareError

# What anyone may do in their own user pool, since nobody else is ever shown it.
IN_OWN_POOL = frozenset(
    {Capability.READ, Capability.WRITE, Capability.DELETE, Capability.PIN, Capability.POLICY}
)


def is_team() -> bool:
    """Return whether `access init` has been run on this store."""
    return get_user_model().objects.filter(pk=viewers.HOST_ID).exclude(role="").exists()


def allows(actor: Actor, capability: str, project_id: str | None) -> bool:
    """Return whether the viewer has a capability in a project.

    Without a project, the question is about their own pool or about the server as a whole.
    """
    viewer = viewers.current()
    if viewer is None:
        return True
    if project_id is None and capability in IN_OWN_POOL:
        return bool(viewer.role) and viewer.sees_private
    return capability in viewer.capabilities and (project_id is None or viewer.is_in(project_id))


def require(
    actor: Actor, capability: str, project_id: str | None, operation: str, ref: str = ""
) -> None:
    """Refuse unless the viewer has the capability. `operation` completes "You may not"."""
    if allows(actor, capability, project_id):
        return
    viewer = viewers.current()
    assert viewer
    if project_id and not viewer.is_in(project_id):
        audit.record(actor, operation, project_id, ref, allowed=False)
        raise AisquareError("not_found", "There is no such project here, or you are not in it.")
    if project_id is None and capability in IN_OWN_POOL:
        why = (
            "This key does not open your user pool: someone else issued it, or a later login "
            "closed it. Issue a join code from another machine of yours, or ask for one made on "
            "the server's own, and log in with --keep-keys."
        )
        refuse(actor, operation, why, ref=ref)
    refuse_for_want_of(actor, capability, operation, project_id, ref)


def note_miss(rows: Callable[[], QuerySet[Any]], noun: str) -> None:
    """Audit a lookup that found nothing only because what it names is hidden from the viewer."""
    if viewers.narrowing():
        with viewers.every_row():
            if rows().exists():
                audit.record(Actor(), f"reach a hidden {noun}", allowed=False)


def refuse_for_want_of(
    actor: Actor, capability: str, operation: str, project_id: str | None = None, ref: str = ""
) -> NoReturn:
    """Refuse an operation, naming the capability that the viewer lacks."""
    viewer = viewers.current() or viewers.NOBODY
    who = f"{viewer.name} ({viewer.role or 'no role'})"
    why = f"That needs the capability `{capability}`, which {who} lacks. Ask an admin."
    refuse(actor, operation, why, project_id, ref)


def refuse(
    actor: Actor, operation: str, why: str, project_id: str | None = None, ref: str = ""
) -> NoReturn:
    """Record a refusal in the audit log, and raise it as a `not_allowed` error."""
    audit.record(actor, operation, project_id, ref, allowed=False)
    raise AisquareError("not_allowed", f"You may not {operation}. {why}", ref or None)
