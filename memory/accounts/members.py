"""Keeps users' memberships of projects, and builds the Viewer that follows from them."""

from collections.abc import Iterable
from dataclasses import replace

from django.db.models import QuerySet, Sum

from memory.access import audit, rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.access.viewers import Viewer
from memory.accounts import auditlog
from memory.accounts.models import ApiKey, Membership
from memory.core import config
from memory.models import OWNER_ID, Project, User
from memory.store.transactions import writing

# The setting by which the host shares each kind of log with the team.
SHARED_BY = {"diary": "sync.diaries", "activity": "sync.activity"}


def viewer_of(user: User, key: ApiKey | None = None) -> Viewer | None:
    """Return a user's Viewer, or None before `access init`. It is read anew for each request."""
    if not user.role and (user.pk == OWNER_ID or not rights.is_team()):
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
    """Return a number that changes whenever somebody may have lost access."""
    return int(User.objects.aggregate(all=Sum("times_cut", default=0))["all"])


def projects_of(user_id: int) -> frozenset[str]:
    """Return the ids of the projects that a user is in. The host is in all."""
    with viewers.every_row():
        if user_id == OWNER_ID:
            return frozenset(Project.objects.values_list("pk", flat=True))
        rows = Membership.objects.filter(user_id=user_id)
        return frozenset(rows.values_list("project_id", flat=True))


def admit_project(actor: Actor, project: Project) -> None:
    """Save a project that is new to the server. Whoever brings it is its first member."""
    rights.require(actor, Capability.PROJECTS, None, "put a new project on the server")
    with writing():
        if project._state.adding:
            project.save(force_insert=True)
        Membership.objects.create(user_id=actor.user_id, project=project)
        audit.record(actor, "add project", project.pk)
    if viewer := viewers.current():
        viewers.widen(replace(viewer, projects=viewer.projects | {project.pk}))


def add(actor: Actor, user: User, projects: Iterable[Project]) -> None:
    for project in projects:
        if Membership.objects.get_or_create(user=user, project=project)[1]:
            auditlog.record_always(actor, "add member", user.username, project.pk)


def remove(actor: Actor, user: User, projects: Iterable[Project]) -> None:
    for project in projects:
        if user.pk == OWNER_ID:
            why = "They host this server, and so are in every project."
            rights.refuse(actor, f"take {user} out of a project", why, project.pk)
        if Membership.objects.filter(user=user, project=project).delete()[0]:
            auditlog.record_always(actor, "remove member", user.username, project.pk)


def visible_projects(user: User) -> QuerySet[Project]:
    """Return those of a user's projects that the viewer is in too."""
    rows = Project.objects.order_by("name", "pk")
    if user.pk != OWNER_ID:
        rows = rows.filter(memberships__user=user)
    return rows
