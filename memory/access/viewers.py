"""Tracks whom a team server is answering, and narrows queries to the rows that they may see.

While a request is served, the default manager of every `Guarded` model leaves out the rows that its
viewer may not see. A view that forgets to narrow a query therefore shows nothing more. The store's
own commands, hooks and jobs have no viewer, and nor has anyone before `access init`.

The host is the user whose machine holds the store. Every other user is a guest.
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
# The kinds of entry that the host shares only by a setting, with the filters that select them.
# Activity without an action was distilled from the bus, and is always shared.
LOGS: dict[str, dict[str, str]] = {"diary": {}, "activity": {"action__gt": ""}}


@dataclass(frozen=True)
class Viewer:
    """The user behind a request to a team server, with their rights and projects."""

    user_id: int
    name: str
    role: str = ""
    capabilities: frozenset[str] = frozenset()
    projects: frozenset[str] = frozenset()
    # The user whose machine holds the store. They have its files, and so every project.
    is_host: bool = False
    # False for a key that someone else could have kept: see `ApiKey.opens_private`.
    sees_private: bool = True
    # The kinds in LOGS that the host has chosen to share. The host's are always in this store, so
    # they need hiding; a member's reach it only if that member shares them.
    hosts_shared_logs: frozenset[str] = frozenset()
    # For a guest: the host's username, shown in place of the author `user`.
    host_name: str = ""

    def is_in(self, project_id: str) -> bool:
        """Return whether the viewer may read this project."""
        return "read" in self.capabilities and (self.is_host or project_id in self.projects)

    def in_projects(self, field: str) -> Q:
        """Return a filter for the rows whose `field` is a project that the viewer may read."""
        if "read" not in self.capabilities:
            return Q(**{field: ""})
        if self.is_host:
            return Q(**{f"{field}__isnull": False})
        # Avoid an empty list, for which Django compiles no SQL.
        return Q(**{f"{field}__in": sorted(self.projects) or [""]})

    @property
    def private_id(self) -> int:
        """Return the id of the user whose private rows are visible, or 0, which no user has."""
        return self.user_id if self.sees_private else 0


NOBODY = Viewer(0, "")
RowFilter = Callable[[Viewer], Q]
Row = TypeVar("Row", bound=models.Model)

_viewer: ContextVar[Viewer | None] = ContextVar("viewer", default=None)
_sees_all = ContextVar("sees_all", default=False)


def current() -> Viewer | None:
    """Return the viewer of the request being served, if there is one."""
    return _viewer.get()


def narrowing() -> Viewer | None:
    """Return the viewer by whom queries are narrowed now. A cache of rows must be keyed by it."""
    return None if _sees_all.get() else _viewer.get()


@contextmanager
def viewing(viewer: Viewer | None) -> Iterator[None]:
    """Make `viewer` the current viewer inside the block."""
    who, how = _viewer.set(viewer), _sees_all.set(False)
    try:
        yield
    finally:
        _sees_all.reset(how)
        _viewer.reset(who)


def widen(viewer: Viewer) -> None:
    """Replace the viewer for the rest of this request, after they have gained a project."""
    _viewer.set(viewer)


@contextmanager
def every_row() -> Iterator[None]:
    """Let querysets made inside the block see all rows.

    Never show those rows to the viewer. Writes are still checked.
    """
    token = _sees_all.set(True)
    try:
        yield
    finally:
        _sees_all.reset(token)


def housekeeping() -> AbstractContextManager[None]:
    """Run a block with no viewer, for work that the store does for itself during a request."""
    return viewing(None)


def is_guest() -> bool:
    """Return whether the viewer is a guest, who must not learn this machine's folders."""
    viewer = current()
    return viewer is not None and not viewer.is_host


def host_name() -> str:
    """Return the host's username for a guest, and an empty string for anyone else."""
    viewer = current()
    return viewer.host_name if viewer else ""


def named(author: str) -> str:
    """Return an author as the viewer should see it: to a guest, `user` is the host's name."""
    return (author == "user" and host_name()) or author


def in_project(field: str = "project_id") -> RowFilter:
    """Return a row filter for the rows in the viewer's projects."""
    return lambda viewer: viewer.in_projects(field)


def in_project_or_none(viewer: Viewer) -> Q:
    return Q(project_id="") | viewer.in_projects("project_id")


def own(field: str = "owner_id") -> RowFilter:
    """Return a row filter for the viewer's own private rows."""
    return lambda viewer: Q(**{field: viewer.private_id})


def with_entry(*paths: str) -> RowFilter:
    """Return a row filter for rows whose entries are all visible. The path "" is the row itself."""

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
    """A model whose default manager shows a viewer only the rows that `SEEN` selects.

    By default only the host sees any.
    """

    SEEN: ClassVar[RowFilter] = host_only

    objects: ClassVar[models.Manager[Self]] = GuardedManager()

    class Meta:
        abstract = True
