"""Whom a team server is answering, and which rows exist for them.

While a request is served, the default manager of every `Guarded` model leaves out the rows that
its viewer may not see. A view that forgets to narrow a query therefore shows nothing more. The
store's own commands, hooks and jobs have no viewer, and nor has anyone before `access init`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Q

# A laptop has one implicit user, whom the first migrations create. On a team server, the host.
HOST_ID = 1
# The kinds of entry that are shared only by a setting. Activity with no action is the bus's.
LOGS: dict[str, dict[str, str]] = {"diary": {}, "activity": {"action__gt": ""}}


@dataclass(frozen=True)
class Viewer:
    user_id: int
    name: str
    role: str = ""
    capabilities: frozenset[str] = frozenset()
    projects: frozenset[str] = frozenset()
    # The user whose machine holds the store. They have its files, and so every project.
    is_host: bool = False
    # False for a key that someone else could have kept: see `ApiKey.opens_private`.
    sees_private: bool = True
    # A member's diaries and activity are here only if they chose so. The host's always are.
    hosts_shared_logs: frozenset[str] = frozenset()
    # For a guest: how the host signs, who on their own machine is `user`.
    host_name: str = ""

    def is_in(self, project_id: str) -> bool:
        return "read" in self.capabilities and (self.is_host or project_id in self.projects)

    def in_projects(self, field: str) -> Q:
        if "read" not in self.capabilities:
            return Q(**{field: ""})
        if self.is_host:
            return Q(**{f"{field}__isnull": False})
        # Never an empty list, for which Django compiles no query.
        return Q(**{f"{field}__in": sorted(self.projects) or [""]})

    @property
    def private_id(self) -> int:
        """The owner whose private rows are open. No user has the id 0."""
        return self.user_id if self.sees_private else 0


NOBODY = Viewer(0, "")
RowFilter = Callable[[Viewer], Q]
Row = TypeVar("Row", bound=models.Model)

_viewer: ContextVar[Viewer | None] = ContextVar("viewer", default=None)
_sees_all = ContextVar("sees_all", default=False)


def current() -> Viewer | None:
    return _viewer.get()


def narrowing() -> Viewer | None:
    """The viewer by whom queries are narrowed now. Whatever keeps rows must be keyed by it."""
    return None if _sees_all.get() else _viewer.get()


@contextmanager
def viewing(viewer: Viewer | None) -> Iterator[None]:
    who, how = _viewer.set(viewer), _sees_all.set(False)
    try:
        yield
    finally:
        _sees_all.reset(how)
        _viewer.reset(who)


def widen(viewer: Viewer) -> None:
    """For the rest of this request, in which its viewer has gained a project."""
    _viewer.set(viewer)


@contextmanager
def every_row() -> Iterator[None]:
    """Querysets made inside see all rows, so show nothing of them. Writes are still checked."""
    token = _sees_all.set(True)
    try:
        yield
    finally:
        _sees_all.reset(token)


def housekeeping() -> AbstractContextManager[None]:
    """For what the store does on its own account in the course of someone's request."""
    return viewing(None)


def is_guest() -> bool:
    """Whether the answer goes to someone who must not learn this machine's folders."""
    viewer = current()
    return viewer is not None and not viewer.is_host


def host_name() -> str:
    """What the viewer calls the store's own user, unless that is themselves."""
    viewer = current()
    return viewer.host_name if viewer else ""


def named(author: str) -> str:
    """The host's `user` is not the viewer's."""
    return (author == "user" and host_name()) or author


def in_project(field: str = "project_id") -> RowFilter:
    return lambda viewer: viewer.in_projects(field)


def in_project_or_none(viewer: Viewer) -> Q:
    return Q(project_id="") | viewer.in_projects("project_id")


def own(field: str = "owner_id") -> RowFilter:
    return lambda viewer: Q(**{field: viewer.private_id})


def with_entry(*paths: str) -> RowFilter:
    """A row is seen if each of these entries is. The path "" is the row itself."""

    def rule(viewer: Viewer) -> Q:
        return Q(*(_entries(viewer, f"{path}__" if path else "") for path in paths))

    return rule


def _entries(viewer: Viewer, at: str) -> Q:
    mine = Q(**{f"{at}owner_id": viewer.private_id})
    unshared = Q(**{f"{at}local": True})
    for kind, marks in LOGS.items():
        if kind not in viewer.hosts_shared_logs:
            log = {"kind": kind, "owner_id": HOST_ID, **marks}
            unshared |= Q(**{at + field: value for field, value in log.items()})
    shared = viewer.in_projects(f"{at}project_id") & (~unshared | mine)
    return shared | (Q(**{f"{at}project_id": None}) & mine)


def host_only(viewer: Viewer) -> Q:
    return Q(pk__isnull=not (viewer.is_host and viewer.sees_private))


class GuardedManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        rows = super().get_queryset()
        viewer = narrowing()
        return rows.filter(self.model.SEEN(viewer)) if viewer else rows  # type: ignore[attr-defined]


class Guarded(models.Model):
    """`SEEN` says which rows a viewer has. Unless a model says otherwise, only the host has any."""

    SEEN: ClassVar[RowFilter] = host_only

    objects: ClassVar[models.Manager[Self]] = GuardedManager()

    class Meta:
        abstract = True
