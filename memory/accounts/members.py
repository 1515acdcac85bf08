"""Who is in which project."""

from collections.abc import Iterable
from dataclasses import replace

from memory.access import audit, rights, viewers
from memory.access.actors import Actor
from memory.accounts.models import Membership
from memory.models import OWNER_ID, Project, User
from memory.store.transactions import writing


def admit_project(actor: Actor, project: Project) -> None:
    """Save a project that is new to the server. Whoever brings it is its first member."""
    rights.require(actor, rights.Capability.PROJECTS, None, "put a new project on the server")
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
            audit.record_always(actor, "add member", user.username, project.pk)


def remove(actor: Actor, user: User, projects: Iterable[Project]) -> None:
    for project in projects:
        if user.pk == OWNER_ID:
            why = "They host this server, and so are in every project."
            rights.refuse(actor, f"take {user} out of a project", why, project.pk)
        if Membership.objects.filter(user=user, project=project).delete()[0]:
            audit.record_always(actor, "remove member", user.username, project.pk)


def listed(user: User) -> list[dict[str, str]]:
    """The user's projects, as far as the viewer is in them too."""
    rows = Project.objects.order_by("name", "pk")
    if user.pk != OWNER_ID:
        rows = rows.filter(memberships__user=user)
    return [{"id": pk, "name": name} for pk, name in rows.values_list("pk", "name")]
