from typing import Any, ClassVar

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from memory.accounts import roles, viewers
from memory.accounts.viewers import HOST_ID, Guarded, in_project, in_project_or_none
from memory.core import limits, text

OWNER_ID = HOST_ID


class User(AbstractUser):
    # Nobody has one before `access init`.
    role = models.CharField(max_length=8, choices=roles.Role, blank=True, default="")
    exceptions = models.JSONField(
        default=dict, blank=True, help_text="Capabilities given or taken, whatever the role has."
    )
    times_cut = models.PositiveIntegerField(
        default=0, editable=False, help_text="Goes up when they lose access, which ends long polls."
    )
    has_had_a_key = models.BooleanField(default=False, editable=False)
    first_key_by_admin = models.BooleanField(
        default=False, editable=False, help_text="An admin issued it, and so could have kept it."
    )

    @property
    def capabilities(self) -> frozenset[str]:
        return roles.capabilities(self.role, self.exceptions)

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        """On a team server the role decides, and being a superuser counts for nothing."""
        if viewers.current():
            return any(backend.has_perm(self, perm, obj) for backend in auth.get_backends())
        return super().has_perm(perm, obj)


class Membership(Guarded):
    SEEN = in_project()

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships", db_index=False
    )
    project = models.ForeignKey("memory.Project", models.CASCADE, related_name="memberships")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class LiveKeys(models.Manager["ApiKey"]):
    def get_queryset(self) -> models.QuerySet["ApiKey"]:
        return super().get_queryset().filter(revoked_at=None)


class ApiKey(models.Model):
    """A bearer token, of which only the hash is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=limits.NAME_CHARS)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    former_digest = models.CharField(
        max_length=64, blank=True, default="", db_index=True, editable=False
    )
    personal = models.BooleanField(
        default=False, help_text="It speaks for its user in sync and `access`, and opens the board."
    )
    opens_private = models.BooleanField(
        default=True,
        help_text="Whether it reaches its user's pool. Not if an admin made it as a further key.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    # It is kept for a while, so that the log can say whose key was refused.
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = LiveKeys()
    with_revoked: ClassVar[models.Manager["ApiKey"]] = models.Manager()

    class Meta:
        verbose_name = "API key"
        constraints = [
            models.UniqueConstraint(
                fields=["user", "name"], condition=models.Q(revoked_at=None), name="live_key_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def public_id(self) -> str:
        return f"key_{self.pk}"

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.public_id,
            "user": self.user.username,
            "name": self.name,
            "personal": self.personal,
            "opens_private": self.opens_private,
            "created_at": text.timestamp(self.created_at),
            "last_used_at": text.timestamp(self.last_used_at),
        }


class LoginLink(models.Model):
    """Lets one browser in, once. Only the hash of its code is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The browser stays logged in for as long as this key lasts.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, blank=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"login link until {self.expires_at:%Y-%m-%d %H:%M} UTC"


class Invitation(models.Model):
    """A join code that is not yet used. Only the hash of its secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    issuer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    key_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    opens_private = models.BooleanField(help_text="Its user, or the server's machine, made it.")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"join code until {self.expires_at:%Y-%m-%d %H:%M} UTC"

    @property
    def public_id(self) -> str:
        return f"code_{self.pk}"

    def as_json(self) -> dict[str, Any]:
        expiry = text.timestamp(self.expires_at)
        return {"id": self.public_id, "user": self.user.username, "expires_at": expiry}


class AuditRecord(Guarded):
    """A write or a refusal. It holds names and ids but no text, so a purge leaves no copy."""

    SEEN = in_project_or_none

    at = models.DateTimeField(default=timezone.now)
    user_name = models.CharField("user", max_length=150, blank=True)
    surface = models.CharField(max_length=16)
    session_id = models.CharField(max_length=255, blank=True)
    address = models.CharField(max_length=64, blank=True)
    deed = models.CharField(max_length=limits.NAME_CHARS)
    project_id = models.CharField(max_length=28, blank=True)
    ref = models.CharField(max_length=255, blank=True)
    allowed = models.BooleanField()
    times = models.PositiveIntegerField(default=1)

    class Meta:
        indexes = [models.Index(fields=["allowed", "id"], name="audit_by_verdict")]

    def __str__(self) -> str:
        return f"{self.user_name or 'someone'}: {self.deed}"

    def as_json(self) -> dict[str, Any]:
        return {
            "at": text.timestamp(self.at),
            "user": self.user_name or None,
            "action": self.deed,
            "allowed": self.allowed,
            "project_id": self.project_id or None,
            "ref": self.ref or None,
            "times": self.times,
            "surface": self.surface,
            "session_id": self.session_id or None,
            "address": self.address or None,
        }


class FailedLogins(models.Model):
    """How often one source has failed lately. Several servers count in the same row."""

    source = models.CharField(primary_key=True, max_length=64, help_text="A digest.")
    count = models.PositiveIntegerField(default=0)
    resets_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "failed logins"

    def __str__(self) -> str:
        return f"{self.count} failed logins"
