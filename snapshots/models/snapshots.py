"""Defines the row that describes a project's snapshot. Its files are in the home."""

from pathlib import Path
from typing import Any

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.core import paths, text
from memory.models import Project

PACK, SKELETON = "pack.repomix.xml", "skeleton.repomix.xml"
INDEX, MANIFEST = "index.json", "snapshot.json"


def project_folder(project_id: str) -> Path:
    return paths.home() / "projects" / project_id


class Snapshot(viewers.Guarded):
    """A project's packed code: which checkout it is of, and that checkout's last known state."""

    SEEN = viewers.in_project()

    class Status(models.TextChoices):
        PENDING = "pending"
        READY = "ready"
        FAILED = "failed"

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    root = models.TextField()
    branch = models.CharField(max_length=255, blank=True)
    head_sha = models.CharField(max_length=64, blank=True)
    profile = models.CharField(max_length=64)
    redaction = models.CharField(max_length=16)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    problem = models.TextField(blank=True)
    # A session has come or gone since `checked_at`, and may have changed files without a commit.
    in_doubt = models.BooleanField(default=False)
    checked_at = models.DateTimeField(default=timezone.now)
    generated_at = models.DateTimeField(null=True, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    file_count = models.PositiveIntegerField(default=0)
    token_count = models.PositiveBigIntegerField(default=0)
    skeleton_token_count = models.PositiveBigIntegerField(default=0)
    left_out = models.JSONField(default=dict, blank=True)

    def __str__(self) -> str:
        return f"Snapshot of {self.root}"

    @property
    def folder(self) -> Path:
        return project_folder(self.project_id) / "snapshot"

    def is_written(self) -> bool:
        """Return whether all the snapshot's files exist."""
        return all((self.folder / name).is_file() for name in (PACK, SKELETON, INDEX, MANIFEST))

    def manifest(self) -> dict[str, Any]:
        """Return the description that is written beside the pack."""
        return {
            "project_id": self.project_id,
            "head_sha": self.head_sha or None,
            "generated_at": text.timestamp(self.generated_at),
            "pack_path": str(self.folder / PACK),
            "skeleton_path": str(self.folder / SKELETON),
            "index_path": str(self.folder / INDEX),
            "token_count": self.token_count,
            "skeleton_token_count": self.skeleton_token_count,
            "file_count": self.file_count,
            "compressed": False,
            "status": self.status,
            "tokens_estimated": True,
            "root": self.root,
            "branch": self.branch or None,
            "redaction": self.redaction,
            "left_out": self.left_out,
        }
