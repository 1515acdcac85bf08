"""Works out when a checkout belonged to a project. Sessions at other times are another's."""

import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memory.core import git
from memory.models import Checkout
from memory.models.projects import storable


class Tenure(NamedTuple):
    """A period of time, which may be open at either end."""

    since: datetime | None = None
    until: datetime | None = None

    def covers(self, at: datetime) -> bool:
        return (not self.since or self.since <= at) and (not self.until or at < self.until)


def of(project_id: str, folder: Path) -> Tenure:
    """Return when `folder` belonged to the project.

    It may be anywhere in a checkout or worktree.
    """
    rows = list(Checkout.objects.filter(project=project_id, changed_project_at__isnull=False))
    if not rows:
        return Tenure()
    repository = git.find(folder, jj=True) if os.path.isdir(folder) else None
    top = Path(storable(repository.principal if repository else folder))
    for row in rows:
        if Path(row.folder) == top or (not repository and top.is_relative_to(row.folder)):
            at = row.changed_project_at
            return Tenure(until=at) if row.has_left else Tenure(since=at)
    return Tenure()


def of_commits(project_id: str, top: Path) -> Tenure:
    """Return the period whose commits are the project's.

    A repository that replaced another brought its own history, so all of its commits count.
    """
    row = Checkout.objects.filter(path=storable(top)).first()
    related = Checkout.objects.filter(first_commit=row.first_commit) if row else ()
    is_inherited = any(one.has_left and one.folder == storable(top) for one in related)
    return of(project_id, top) if is_inherited else Tenure()
