"""The models of a project and of its checkouts."""

import os
from pathlib import Path

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.core import text

# The start of the path of a row that only records that a checkout has left its project.
LEFT = "left:"

# Starts the path of a member's checkout on another machine, which is known only by their word.
ELSEWHERE = "elsewhere:"


class Project(viewers.Guarded):
    """A repository or folder. Its clones and worktrees are checkouts of it."""

    SEEN = viewers.in_project("pk")

    id = models.CharField(primary_key=True, max_length=28, editable=False)
    name = models.CharField(max_length=255)
    root = models.TextField(editable=False)
    linked_repos = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def shown_root(self) -> str:
        """Return the project's folder, or "" for a guest of the server."""
        return "" if viewers.is_guest() else self.root

    @property
    def shown_links(self) -> list[str]:
        """Return the linked repositories. A guest sees none, since they are the host's own."""
        return [] if viewers.is_guest() else self.linked_repos


class Checkout(viewers.Guarded):
    """One folder that holds a project, with the evidence by which it is known again."""

    SEEN = viewers.in_project()

    project = models.ForeignKey(Project, models.CASCADE, related_name="checkouts")
    path = models.TextField(unique=True)
    remote = models.TextField(blank=True, db_index=True)
    # None until the repository has a commit to ask about.
    first_commit = models.CharField(max_length=64, null=True, blank=True)  # noqa: DJ001
    birthmark = models.CharField(max_length=64, blank=True)
    former_project = models.ForeignKey(
        Project,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The project that it may belong to, until a person says whether it does.",
    )
    changed_project_at = models.DateTimeField(
        null=True, blank=True, help_text="When it came from another project, or left this one."
    )

    def __str__(self) -> str:
        return self.path

    @property
    def is_gone(self) -> bool:
        return not Path(self.path).exists()

    @property
    def is_elsewhere(self) -> bool:
        return self.path.startswith(ELSEWHERE)

    @property
    def is_here(self) -> bool:
        return os.path.isabs(self.path) and os.path.isdir(self.path)

    @property
    def has_left(self) -> bool:
        return self.path.startswith(LEFT)

    @property
    def folder(self) -> str:
        """Return the checkout's path, also for a row that only records a departure."""
        return self.path.removeprefix(f"{LEFT}{self.project_id}:")


def storable(path: Path) -> str:
    """Return a path as text. Bytes that are not UTF-8 are escaped, so such names stay distinct.

    A relative path means the same on every machine, so it has forward slashes on Windows too.
    """
    spelled = str(path) if path.anchor else path.as_posix()
    return text.clean(spelled.encode(errors="backslashreplace").decode())
