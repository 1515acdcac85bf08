"""Django's logins and admin permissions, as a team server decides them."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest

from memory.access import rights, viewers
from memory.access.roles import Capability
from memory.access.viewers import Viewer
from memory.accounts import throttle
from memory.api import callers

READ, WRITE, TASKS, USERS = Capability.READ, Capability.WRITE, Capability.TASKS, Capability.USERS
# What it takes to look at a table, and to act on it. Any other table is the host's alone: most hold
# the folders, jobs and past sessions of the server's machine.
TABLES: dict[str, tuple[str, str | None]] = {
    **dict.fromkeys(("memory.entry", "rules.conflict", "memory.prompt"), (READ, WRITE)),
    **dict.fromkeys(("bus.task", "bus.session"), (READ, TASKS)),
    "bus.bus": (READ, Capability.POLICY),
    **dict.fromkeys(
        (
            *("memory.project", "memory.revision", "memory.tag", "rules.rule", "playbook.score"),
            *("skills.skill", "skills.skillfile", "wiki.page", "wiki.link", "bus.event"),
        ),
        (READ, None),
    ),
    **dict.fromkeys(
        ("memory.user", "accounts.membership", "accounts.apikey", "accounts.invitation"),
        (USERS, None),
    ),
    "memory.auditrecord": (Capability.AUDIT, None),
}


class RoleBackend(ModelBackend):
    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **others: Any,
    ) -> Any:
        """Nobody has a password unless they were given one with `manage changepassword`."""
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
    app, _, codename = perm.partition(".")
    verb, _, model = codename.partition("_")
    to_look, to_act = TABLES.get(f"{app}.{model}", (None, None))
    if viewer.is_host and viewer.sees_private:
        to_look, to_act = to_look or READ, to_act or WRITE
    needed = {to_look} if verb == "view" else {to_look, to_act}
    return needed <= viewer.capabilities
