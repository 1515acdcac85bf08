"""The models for memberships, keys, login links, join codes and failed logins."""

from typing import ClassVar

from django.conf import settings
from django.db import models
from django.utils import timezone

from memory.access.viewers import Guarded, in_project
from memory.core import limits


class Membership(Guarded):
    SEEN = in_project()

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships", db_index=False
    )
    project = models.ForeignKey("memory.Project", models.CASCADE, related_name="memberships")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "memory_membership"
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
        db_table = "memory_apikey"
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


class LoginLink(models.Model):
    """Lets one browser in, once. Only the hash of its code is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # The browser stays logged in for as long as this key lasts.
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, blank=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "memory_loginlink"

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

    class Meta:
        db_table = "memory_invitation"

    def __str__(self) -> str:
        return f"join code until {self.expires_at:%Y-%m-%d %H:%M} UTC"

    @property
    def public_id(self) -> str:
        return f"code_{self.pk}"


class FailedLogins(models.Model):
    """How often one source has failed lately. Several servers count in the same row."""

    source = models.CharField(primary_key=True, max_length=64, help_text="A digest.")
    count = models.PositiveIntegerField(default=0)
    resets_at = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "memory_failedlogins"
        verbose_name_plural = "failed logins"

    def __str__(self) -> str:
        return f"{self.count} failed logins"
