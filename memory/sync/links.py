"""Looks up which projects are online. Hooks import this, so it must load little."""

from django.db.models import QuerySet

from memory.access.roles import EVERYTHING
from memory.background import wake_worker
from memory.core import credentials
from memory.models.prepared import Prepared, Slot
from memory.sync.models import Replica, ServerLink


def online(project_id: str) -> ServerLink | None:
    """Return the project's link if it is online. This runs no query unless logged in."""
    link = _of_project.first(project=project_id) if credentials.exist() else None
    return link if link and link.is_of(credentials.load(link.profile)) else None


def lacking(project_id: str) -> set[str]:
    """Return the capabilities that this home's user lacked in the project at the last sync."""
    link = online(project_id)
    replica = link and Replica.objects.filter(profile=link.profile, scope=project_id).first()
    if not (replica and replica.capabilities):
        return set()
    return set(EVERYTHING).difference(replica.capabilities)


def of_login(login: credentials.Login) -> QuerySet[ServerLink]:
    """Return the links of the projects that are online under this login."""
    links = ServerLink.objects.filter(profile=login.profile, url=login.url, user=login.user)
    return links.select_related("project").order_by("project__name", "pk")


def after_write() -> None:
    """Wake the worker, which syncs the write once it has committed."""
    if credentials.exist():
        wake_worker()


@Prepared
def _of_project() -> QuerySet[ServerLink]:
    return ServerLink.objects.filter(project=Slot("project"))
