"""Decides whether two checkouts are one project. It saves nothing; `places` does.

A changed remote may be a rename or a new start, and nothing on the disk says which. A project that
no team shares therefore stays with its first checkout. Any other checkout leaves it, and remembers
it as its former project so that a person can join the two again.

A checkout's birthmark identifies its folder on the disk, and survives a move.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from django.db.models import QuerySet

from memory import signals
from memory.access import viewers
from memory.core import git, remotes
from memory.models import Checkout, Project
from memory.models.prepared import Prepared, Slot

FOLDER_MARK = "folder:"


class ProjectMatch(NamedTuple):
    """The project that a checkout belongs to, and the one that it may have belonged to."""

    # None for a new project.
    project: Project | None
    former_id: str | None = None
    # The row of this very checkout, perhaps under the path that it had before a move.
    before: Checkout | None = None


@Prepared
def checkout_at() -> QuerySet[Checkout]:
    return Checkout.objects.select_related("project").filter(path=Slot("path"))


def is_unchanged(known: Checkout, seen: Checkout, repository: git.GitRepository) -> bool:
    """Return whether a known checkout is as it was. This is the usual case, and starts no git."""
    return (
        (known.remote, known.birthmark) == (seen.remote, seen.birthmark)
        and (known.first_commit is not None or not repository.has_commits())
        and not _is_left_behind(known)
    )


def of_repository(
    repository: git.GitRepository, seen: Checkout, known: Checkout | None
) -> ProjectMatch:
    """Find the project of a git checkout. `known` is the row stored for its path, if any."""
    return _ProjectMatcher(repository, seen).decide(known)


def of_folder(folder: Path) -> ProjectMatch:
    """Find the project of a folder outside git, which may have been renamed.

    A new folder can get the inode of a deleted one, so one file in it must be the same as well.
    """
    prefix = ":".join(folder_mark(folder).split(":")[:2])
    rows = Checkout.objects.select_related("project").filter(birthmark__startswith=f"{prefix}:")
    old = next((row for row in rows.order_by("-pk") if prefix and row.is_gone), None)
    if old is None:
        return ProjectMatch(None)
    if old.birthmark in (f"{prefix}:{mark}" for _, mark in _children(folder)):
        return ProjectMatch(old.project, old.former_project_id, old)
    return ProjectMatch(None, worth_telling(old.project))


def folder_mark(folder: Path) -> str:
    """Return a folder's birthmark: its inode, and that of its file that changed longest ago."""
    try:
        return f"{FOLDER_MARK}{folder.stat().st_ino:x}:{min(_children(folder), default=(0, ''))[1]}"
    except OSError:
        return ""


def is_shared(project: Project) -> bool:
    """Return whether a project holds a team's memory, which it still does after a disconnect."""
    with viewers.every_row():
        return any(
            rows.exists() for rows in signals.ask(signals.team_rows_requested, project=project)
        )


def repository_of(row: Checkout) -> git.GitRepository | None:
    """Return the repository that is now in the row's folder, if there is one."""
    found = git.find(Path(row.path), jj=True) if row.is_here else None
    return found if found and found.principal == Path(row.path) else None


def takes_project_along(before: Checkout, seen: Checkout) -> bool:
    """Return whether a checkout that keeps its project has moved it to another remote."""
    repository = repository_of(seen)
    if not (before.remote and repository):
        return False
    return _is_repointed(before, repository) and _may_stay(before, seen.first_commit)


def _shares_origin(row: Checkout, root: Checkout) -> bool:
    """Return whether the row is a clone of the root's origin, or is that origin."""
    repository = repository_of(row) or repository_of(root)
    if not (root.remote and repository):
        return False
    return row.path == root.remote or _same(
        remotes.RemoteAliases(repository), row.remote, root.remote
    )


class _ProjectMatcher:
    """Compares one checkout with all the stored ones, to find its project."""

    def __init__(self, repository: git.GitRepository, seen: Checkout) -> None:
        self.seen, self.aliases = seen, remotes.RemoteAliases(repository)

    @cached_property
    def others(self) -> list[Checkout]:
        """Return the other checkouts: those that exist first, and records of departures last."""
        rows = Checkout.objects.select_related("project").exclude(path=self.seen.path)
        return sorted(rows, key=lambda row: (not row.is_here, row.has_left, row.pk))

    def decide(self, known: Checkout | None) -> ProjectMatch:
        before = known if known and not self._has_replaced(known) else self._moved()
        if before and self._is_as_it_was(before):
            return ProjectMatch(before.project, before.former_project_id, before)
        clone = self._clone(before)
        if clone and clone.is_elsewhere and not (before and before.project == clone.project):
            # Any member can name any remote, so only the host can say that it is this checkout's.
            if before is None and not self._copied():
                return ProjectMatch(None, clone.project_id)
            clone = None
        before = before or (None if clone else self._copied())
        if before is None:
            return (
                ProjectMatch(clone.project) if clone else ProjectMatch(None, self._lookalike(known))
            )
        # A clone that got the new remote first has left the project. The first checkout must
        # keep its own project, and not follow that clone.
        is_returning = clone and clone.former_project_id == before.project_id
        has_changed = not _same(self.aliases, before.remote, self.seen.remote)
        stays = has_changed and _may_stay(before, self.seen.first_commit)
        if stays and (not clone or (is_returning and not is_shared(clone.project))):
            return ProjectMatch(before.project, before.former_project_id, before)
        if not has_changed and not _is_left_behind(before):
            return ProjectMatch(before.project, before.former_project_id, before)
        project = clone.project if clone else None
        former = None if project == before.project else worth_telling(before.project)
        return ProjectMatch(project, former, before)

    def _is_as_it_was(self, before: Checkout) -> bool:
        # Earlier releases took a jj workspace for a plain folder, and knew no remote of it.
        was_plain = self.aliases.repository.workspace_of and before.first_commit is None
        is_same = _same(self.aliases, before.remote, self.seen.remote)
        return (is_same or bool(was_plain and not before.remote)) and not _is_left_behind(before)

    def _has_replaced(self, known: Checkout) -> bool:
        """Return whether another repository now stands where a known one stood."""
        seen = self.seen
        if known.birthmark == seen.birthmark:
            return False
        if known.remote and seen.remote:
            return not _same(self.aliases, known.remote, seen.remote)
        return bool(known.first_commit) and known.first_commit != seen.first_commit

    def _moved(self) -> Checkout | None:
        """Return this checkout's row under the path that it had before a move."""
        mark = self.seen.birthmark
        twins = (row for row in self.others if mark and row.birthmark == mark)
        return next((row for row in twins if not _holds(row, mark)), None)

    def _copied(self) -> Checkout | None:
        """Return a missing checkout with the same history, as after a move to another disk."""
        lost = (row for row in self._lost() if not row.is_elsewhere)
        return next((row for row in lost if not (row.remote and self.seen.remote)), None)

    def _lookalike(self, known: Checkout | None) -> str | None:
        """Return the id of a project with the same first commit, for a person to judge.

        The checkout may be a fresh clone of a renamed repository, or only come from the same
        template.
        """
        is_related = known and known.first_commit and known.first_commit == self.seen.first_commit
        related = [known] if known and is_related else self._lost()
        return next(filter(None, (worth_telling(row.project) for row in related)), None)

    def _lost(self) -> list[Checkout]:
        """Return the checkouts with the same first commit whose folders are gone."""
        first = self.seen.first_commit
        related = (row for row in self.others if first and row.first_commit == first)
        return [row for row in related if row.is_gone and not row.has_left]

    def _clone(self, before: Checkout | None) -> Checkout | None:
        """Return the checkout whose project this one should share, going by their remotes."""
        followers = []
        for row, repository in self._kin(before):
            if repository is None or not _is_repointed(row, repository):
                if not _is_left_behind(row):
                    return row
            elif repository.birthmark() == row.birthmark and _may_stay(row, row.first_commit):
                followers.append(row)
        # If two checkouts of different projects both changed to this remote, the older one wins.
        is_leading = before is not None and _may_stay(before, self.seen.first_commit)
        older = (row for row in followers if not (before and is_leading and before.pk < row.pk))
        return next(older, None)

    def _kin(self, before: Checkout | None) -> Iterator[tuple[Checkout, git.GitRepository | None]]:
        """Yield checkouts of the same remote or git directory, this one's source and its clones."""
        seen, names = self.seen, set(self.aliases.names(self.seen.remote))
        endings = {name.rpartition("/")[2] for name in [*names, seen.remote] if name}
        common_dir = self.aliases.repository.common_dir
        for row in self.others:
            repository = repository_of(row)
            now = repository.remote() if repository else row.remote
            theirs = set(self.aliases.names(now))
            # Resolving the other's aliases starts git, so do it only if the remotes may match.
            if repository and (names & theirs or now.rpartition("/")[2] in endings):
                theirs = set(remotes.RemoteAliases(repository).names(now))
            is_local = row.path in names or (now == seen.path and before is None)
            # A git directory that is kept apart from its checkout does not say where that is.
            is_local |= bool(repository and repository.common_dir == common_dir)
            if row != before and (is_local or names & theirs):
                yield row, repository


def _same(aliases: remotes.RemoteAliases, one: str, other: str) -> bool:
    return one == other or not set(aliases.names(one)).isdisjoint(aliases.names(other))


def _is_repointed(row: Checkout, repository: git.GitRepository) -> bool:
    """Return whether a checkout's remote has changed since its row was saved."""
    return not _same(remotes.RemoteAliases(repository), row.remote, repository.remote())


def _may_stay(row: Checkout, first_commit: str | None) -> bool:
    """Return whether a checkout keeps its project under another remote."""
    if not row.remote:
        return True
    if is_shared(row.project) or (row.first_commit and first_commit not in ("", row.first_commit)):
        return False
    if row.path == row.project.root:
        return True
    rivals = row.project.checkouts.exclude(pk=row.pk)
    return not any(rival.is_here for rival in rivals if rival.remote != row.path)


def _is_left_behind(row: Checkout) -> bool:
    """Return whether the project's first checkout has taken the project to another remote."""
    root = None if row.path == row.project.root else checkout_at.first(path=row.project.root)
    if not (root and root.remote and root.project_id == row.project_id):
        return False
    repository = repository_of(root)
    if repository is None or repository.birthmark() != root.birthmark:
        return False
    return (
        _is_repointed(root, repository)
        and _may_stay(root, root.first_commit)
        and _shares_origin(row, root)
    )


def _holds(row: Checkout, birthmark: str) -> bool:
    repository = repository_of(row)
    return repository is not None and repository.birthmark() == birthmark


def worth_telling(project: Project) -> str | None:
    """Return the project's id, or None if it holds nothing that a person would miss."""
    own = project.entry_set.exclude(source="onboard")
    return project.pk if own.exists() or is_shared(project) else None


def _children(folder: Path) -> list[tuple[int, str]]:
    """Return the time of change and a mark for each file directly in a folder."""
    try:
        with os.scandir(folder) as found:
            stats = [one.stat() for one in found if one.is_file(follow_symlinks=False)]
    except OSError:
        return []
    return [(stat.st_mtime_ns, f"{stat.st_ino:x}:{stat.st_mtime_ns:x}") for stat in stats]
