"""Which projects are online. This is on the hooks' path."""

from django.db.models import QuerySet

from memory.access.roles import EVERYTHING
from memory.background import wake_worker
from memory.core import credentials
from memory.models.prepared import Prepared, Slot
from memory.sync.models import Replica, ServerLink


def online(project_id: str) -> ServerLink | None:
    """It costs no query on a machine that is not logged in."""
    link = _of_project.first(project=project_id) if credentials.exist() else None
    return link if link and link.is_of(credentials.load(link.profile)) else None


def lacking(project_id: str) -> set[str]:
    """The capabilities that this home's user did not have at the last sync."""
    link = online(project_id)
    replica = link and Replica.objects.filter(profile=link.profile, scope=project_id).first()
    if not (replica and replica.capabilities):
        return set()
    return set(EVERYTHING).difference(replica.capabilities)


def of_login(login: credentials.Login) -> QuerySet[ServerLink]:
    links = ServerLink.objects.filter(profile=login.profile, url=login.url, user=login.user)
    return links.select_related("project").order_by("project__name", "pk")


def after_write() -> None:
    """The worker sends it, once it has committed."""
    if credentials.exist():
        wake_worker()


@Prepared
def _of_project() -> QuerySet[ServerLink]:
    return ServerLink.objects.filter(project=Slot("project"))
