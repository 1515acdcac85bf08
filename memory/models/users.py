"""The user model. It stays in this app because it is AUTH_USER_MODEL."""

from typing import Any

from django.contrib import auth
from django.contrib.auth.models import AbstractUser
from django.db import models

from memory.access import roles, viewers
from memory.access.actors import Actor
from memory.access.viewers import HOST_ID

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
        """Check a permission. On a team server the role decides, even for a superuser."""
        if viewers.current():
            return any(backend.has_perm(self, perm, obj) for backend in auth.get_backends())
        return super().has_perm(perm, obj)

    def actor(self, surface: str) -> Actor:
        """Return this user as a person acting through `surface`."""
        is_guest = self.role and self.pk != OWNER_ID
        return Actor(surface=surface, user_id=self.pk, user_name=self.username if is_guest else "")
