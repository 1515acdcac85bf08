"""Describes a member's machine to the team server, and translates names between the two."""

from dataclasses import dataclass

from bus.models.sessions import REMOTE_PREFIXES
from bus.models.tasks import NO_SESSION
from memory.models import OWNER_ID

# Separates a name from its user and machine. REST and MCP callers cannot use it in a name.
MARK = "~"


@dataclass(frozen=True)
class CheckReport:
    """What a member's machine knows of a task's check, and the server cannot see."""

    digest: str = ""
    # The member wrote the check, or approved it.
    counts: bool = False
    # The reason why no run proves the check. If it is empty, the check passed at `commit`.
    lack: str = ""
    commit: str = ""


@dataclass(frozen=True)
class RemoteMember:
    """A user's machine that is calling this team server.

    Session names such as `cli` and `mcp:desktop` exist on every machine, so the server adds the
    user and the machine to them. In any store, the empty name means that store's own user, and a
    name without the mark means one of its own callers.
    """

    user_id: int
    user_name: str
    host_name: str
    machine: str
    check: CheckReport = CheckReport()

    @property
    def mark(self) -> str:
        return f"{MARK}{self.user_name}{MARK}{self.machine}"

    @property
    def teammate(self) -> str:
        return "" if self.user_id == OWNER_ID else self.user_name

    def inward(self, name: str) -> str:
        """Translate a session id on the member's machine into the id on the server."""
        if _is_on_every_machine(name):
            return name[: 255 - len(self.mark)] + self.mark
        plain = name.removesuffix(MARK + self.host_name)
        return plain if _is_on_every_machine(plain) else name

    def outward(self, name: str) -> str:
        """Translate a session id on the server into the id on the member's machine."""
        if _is_on_every_machine(name):
            return f"{name}{MARK}{self.host_name}"[:255]
        return name.removesuffix(self.mark)

    def source_inward(self, source: str) -> str:
        """Translate the name of an author, which is a remote caller or a user, for the server."""
        if source.startswith(REMOTE_PREFIXES):
            return self.inward(source)
        user = source or self.user_name
        return "" if user == self.host_name else user

    def source_outward(self, source: str) -> str:
        """Translate the name of an author for the member's machine."""
        if source.startswith(REMOTE_PREFIXES):
            return self.outward(source)
        user = source or self.host_name
        return "" if user == self.user_name else user


def _is_on_every_machine(name: str) -> bool:
    return name == NO_SESSION or (name.startswith(REMOTE_PREFIXES) and MARK not in name)
