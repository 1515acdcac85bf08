"""Defines the roles, their capabilities, and the exceptions that one user may have."""

import re
from collections.abc import Iterable, Mapping

from django.db import models

from memory.core import text
from memory.core.errors import AisquareError


class Capability(models.TextChoices):
    READ = "read", "read memory, the wiki, the board and the code"
    WRITE = "write", "add and edit entries and pages"
    DELETE = "delete", "remove and purge them"
    TASKS = "tasks", "work on the bus"
    PIN = "pin", "pin entries and make rules stand"
    PROJECTS = "projects", "put a new project on the server"
    POLICY = "policy", "set policies, and rules that act on tool calls"
    USERS = "users", "manage users and their keys"
    AUDIT = "audit", "read the audit log"


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    WRITER = "writer"
    READER = "reader"


EVERYTHING = frozenset(Capability.values)
OF_ROLE: dict[str, frozenset[str]] = {
    Role.OWNER: EVERYTHING,
    Role.ADMIN: EVERYTHING,
    Role.WRITER: EVERYTHING - {Capability.POLICY, Capability.USERS, Capability.AUDIT},
    Role.READER: frozenset({Capability.READ.value}),
}


def capabilities(role: str, exceptions: Mapping[str, bool]) -> frozenset[str]:
    """Return a role's capabilities with a user's exceptions applied.

    An owner has no exceptions, so that a server always has someone who can repair it.
    """
    if role not in OF_ROLE or role == Role.OWNER:
        return OF_ROLE.get(role, frozenset())
    return frozenset(name for name in EVERYTHING if exceptions.get(name, name in OF_ROLE[role]))


def in_order(names: Iterable[str]) -> list[str]:
    """Sort capabilities in the order in which they are declared."""
    return sorted(names, key=Capability.values.index)


def parse_exceptions(typed: str) -> dict[str, bool]:
    """Parse text such as `+policy,-delete`. A name without a sign is granted."""
    exceptions = {}
    for word in filter(None, re.split(r"[,\s]+", typed.lower())):
        name = word[1:] if word[0] in "+-" else word
        if name not in EVERYTHING:
            shown = text.one_line(word[:50])
            message = f"{shown!r} is no capability. Use + or - with {', '.join(Capability.values)}."
            raise AisquareError("invalid_value", message, shown)
        exceptions[name] = word[0] != "-"
    return exceptions


def spell_exceptions(exceptions: Mapping[str, bool]) -> list[str]:
    """Return exceptions as words such as `+policy`, as `parse_exceptions` reads them."""
    return [f"{'+' if exceptions[name] else '-'}{name}" for name in in_order(exceptions)]
