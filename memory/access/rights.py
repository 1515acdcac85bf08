"""Who may do what on a team server.

Rights are those of the request being served. Whoever runs a command on the store's own machine has
its files, so commands, hooks and jobs are not asked, and pay no query.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.db.models import QuerySet, Sum

from memory.access import audit, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.access.viewers import Viewer
from memory.accounts.models import ApiKey, Membership
from memory.core import config
from memory.core.errors import AisquareError
from memory.models import OWNER_ID, User
from memory.models.projects import Project

__all__ = ["Capability", "allows", "is_team", "projects_of", "require", "serving", "viewer_of"]

# What anyone may do in their own user pool, since nobody else is ever shown it.
IN_OWN_POOL = frozenset(
    {Capability.READ, Capability.WRITE, Capability.DELETE, Capability.PIN, Capability.POLICY}
)

SHARED_BY = {"diary": "sync.diaries", "activity": "sync.activity"}


def is_team() -> bool:
    """Whether `access init` has been run on this store."""
    return User.objects.filter(pk=OWNER_ID).exclude(role="").exists()


def viewer_of(user: User, key: ApiKey | None = None) -> Viewer | None:
    """None before `access init`. It is read anew for each request."""
    if not user.role and (user.pk == OWNER_ID or not is_team()):
        return None
    is_host = user.pk == OWNER_ID
    return Viewer(
        user.pk,
        user.username,
        user.role,
        user.capabilities,
        frozenset() if is_host else projects_of(user.pk),
        is_host,
        sees_private=key is None or key.opens_private,
        hosts_shared_logs=frozenset(kind for kind, key in SHARED_BY.items() if config.get(key)),
        host_name="" if is_host else User.objects.values_list("username").get(pk=OWNER_ID)[0],
    )


def times_cut() -> int:
    """It changes whenever somebody may have lost access."""
    return int(User.objects.aggregate(all=Sum("times_cut", default=0))["all"])


def projects_of(user_id: int) -> frozenset[str]:
    """The ids of the projects that a user is in. The host is in all."""
    with viewers.every_row():
        if user_id == OWNER_ID:
            return frozenset(Project.objects.values_list("pk", flat=True))
        rows = Membership.objects.filter(user_id=user_id)
        return frozenset(rows.values_list("project_id", flat=True))


@contextmanager
def serving(
    viewer: Viewer | None, surface: str, address: str = ""
) -> Iterator[audit.AuditTrail | None]:
    """Around a request: its queries are narrowed, and its writes checked and audited."""
    if viewer is None:
        yield None
        return
    with audit.keeping(viewer.name, surface, address) as trail, viewers.viewing(viewer):
        yield trail


def allows(actor: Actor, capability: str, project_id: str | None) -> bool:
    """Without a project: in the actor's own pool, or for the server as a whole."""
    viewer = viewers.current()
    if viewer is None:
        return True
    if project_id is None and capability in IN_OWN_POOL:
        return bool(viewer.role) and viewer.sees_private
    return capability in viewer.capabilities and (project_id is None or viewer.is_in(project_id))


def require(
    actor: Actor, capability: str, project_id: str | None, deed: str, ref: str = ""
) -> None:
    """`deed` completes "You may not …"."""
    if allows(actor, capability, project_id):
        return
    viewer = viewers.current()
    assert viewer
    if project_id and not viewer.is_in(project_id):
        audit.record(actor, deed, project_id, ref, allowed=False)
        raise AisquareError("not_found", "There is no such project here, or you are not in it.")
    if project_id is None and capability in IN_OWN_POOL:
        why = (
            "This key does not open your user pool: someone else issued it, or a later login "
            "closed it. Issue a join code from another machine of yours, or ask for one made on "
            "the server's own, and log in with --keep-keys."
        )
        refuse(actor, deed, why, ref=ref)
    refuse_for_want_of(actor, capability, deed, project_id, ref)


def note_miss(rows: Callable[[], QuerySet[Any]], noun: str) -> None:
    """Audit a lookup that found nothing only because what it names is hidden from the viewer."""
    if viewers.narrowing():
        with viewers.every_row():
            if rows().exists():
                audit.record(Actor(), f"reach a hidden {noun}", allowed=False)


def refuse_for_want_of(
    actor: Actor, capability: str, deed: str, project_id: str | None = None, ref: str = ""
) -> NoReturn:
    viewer = viewers.current() or viewers.NOBODY
    who = f"{viewer.name} ({viewer.role or 'no role'})"
    why = f"That needs the capability `{capability}`, which {who} lacks. Ask an admin."
    refuse(actor, deed, why, project_id, ref)


def refuse(
    actor: Actor, deed: str, why: str, project_id: str | None = None, ref: str = ""
) -> NoReturn:
    audit.record(actor, deed, project_id, ref, allowed=False)
    raise AisquareError("not_allowed", f"You may not {deed}. {why}", ref or None)
