"""The authentication backend: password logins and admin permissions on a team server."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.exceptions import NotRegistered
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from memory.access import rights, viewers
from memory.access.roles import Capability
from memory.access.viewers import Viewer
from memory.accounts import throttle
from memory.api import callers


class RoleBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **others: Any,
    ) -> Any:
        """Check a password, within the limit on failed logins.

        Nobody has a password unless they were given one with `manage changepassword`.
        """
        if request is None or not rights.is_team():
            return super().authenticate(request, username, password, **others)
        address = callers.address_of(request)
        sources = [f"password from {address}", f"password of {(username or '').casefold()}"]
        for source in sources:
            throttle.attempt(source)
        if user := super().authenticate(request, username, password, **others):
            for source in sources:
                throttle.give_back(source)
        else:
            throttle.record_failure("password", "admin", address)
        return user

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        if viewer := viewers.current():
            return _permits(viewer, perm)
        return super().has_perm(user_obj, perm, obj)

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        if viewer := viewers.current():
            return bool(viewer.capabilities)
        return super().has_module_perms(user_obj, app_label)


def _permits(viewer: Viewer, perm: str) -> bool:
    """Return whether the viewer has the capabilities that the model's admin class asks for."""
    app_label, _, codename = perm.partition(".")
    verb, _, model_name = codename.partition("_")
    try:
        model_admin = admin.site.get_model_admin(apps.get_model(app_label, model_name))
    except (LookupError, NotRegistered):
        model_admin = None
    to_view = getattr(model_admin, "view_needs", None)
    to_act = getattr(model_admin, "act_needs", None)
    if viewer.is_host and viewer.sees_private:
        to_view, to_act = to_view or Capability.READ, to_act or Capability.WRITE
    needed = {to_view} if verb == "view" else {to_view, to_act}
    return needed <= viewer.capabilities
