"""Describes an export: what was requested, and which files it would change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db.models import Q

from aisquare_site.agents.adapters.editors.changes import FileChanges
from memory.core import limits
from memory.core.progress import Progress, unwatched
from memory.models import Entry
from memory.models.entries import EntryQuerySet, scope_of
from memory.projects.scope import Scope


@dataclass(frozen=True)
class ExportRequest:
    """The options of one export."""

    here: Scope
    out: Path
    targets: tuple[str, ...]
    budget: int = limits.EXPORT_TOKENS
    with_user: bool = False
    with_local: bool = False
    force: bool = False
    progress: Progress = unwatched

    def entries(self) -> EntryQuerySet:
        """Return the entries that may be exported, in any status."""
        project = self.here.place.project.pk
        scopes = [project, scope_of(self.here.actor.user_id, None)] if self.with_user else [project]
        shared = Q() if self.with_local else Q(local=False)
        # Onboarding entries are left out, because every clone creates its own.
        entries = Entry.objects.filter(shared, scope__in=scopes, chatter=False)
        return entries.exclude(source="onboard").select_related("rule")


@dataclass(frozen=True)
class PlannedFile:
    """What an export would do to one file."""

    path: Path
    target: str
    # created, updated, removed, unchanged, or held: left alone for the `reason`.
    action: str
    entries: int = 0
    left_out: int = 0
    reason: str = ""
    # Our part of it, for the preview.
    block: str = ""

    def as_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "block"}
        return shown | {"path": str(self.path), "reason": self.reason or None}


@dataclass
class ExportPlan:
    """The changes that an export would make. Nothing is written until `save`."""

    changes: FileChanges = field(default_factory=lambda: FileChanges(shared=True, sync_new=False))
    files: list[PlannedFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    once_saved: list[Callable[[], None]] = field(default_factory=list)

    @property
    def is_stale(self) -> bool:
        return any(file.action != "unchanged" for file in self.files)

    def put(
        self, path: Path, target: str, old: bytes | None, new: bytes | None, **facts: Any
    ) -> None:
        """Plan to change a file from `old` to `new`. None means that there is no file."""
        if old is None and new is None:
            return
        action = "created" if old is None else "removed" if new is None else "updated"
        if old != new:
            self.changes.replace(path, old, new)
        self.files.append(PlannedFile(path, target, "unchanged" if old == new else action, **facts))

    def hold(self, path: Path, target: str, reason: str) -> None:
        """Record that a file is left alone, and why."""
        self.files.append(PlannedFile(path, target, "held", reason=reason))

    def save(self, progress: Progress = unwatched) -> None:
        with progress("Writing", len(self.changes.changed())) as advance:
            self.changes.save(advance)
        for step in self.once_saved:
            step()
