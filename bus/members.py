"""A member's machine, as the server that hosts its bus knows it."""

from dataclasses import dataclass

from bus.models.sessions import REMOTE_PREFIXES
from bus.models.tasks import NO_SESSION
from memory.models import OWNER_ID

# No caller of REST or MCP can choose a name with this in it.
MARK = "~"


@dataclass(frozen=True)
class CheckReport:
    """What only the member's machine knows of a task's check."""

    digest: str = ""
    # Its user wrote the check, or approved it.
    counts: bool = False
    # Why no run of it proves anything; or else the commit at which one passed.
    lack: str = ""
    commit: str = ""


@dataclass(frozen=True)
class RemoteMember:
    """Names such as `cli` and `mcp:desktop` exist on every machine, so they are marked with one.

    In any store the empty name is that store's own user, and an unmarked name is its own caller.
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
        """From a session's id on the member's machine to that on the server."""
        if _is_on_every_machine(name):
            return name[: 255 - len(self.mark)] + self.mark
        plain = name.removesuffix(MARK + self.host_name)
        return plain if _is_on_every_machine(plain) else name

    def outward(self, name: str) -> str:
        if _is_on_every_machine(name):
            return f"{name}{MARK}{self.host_name}"[:255]
        return name.removesuffix(self.mark)

    def source_inward(self, source: str) -> str:
        """A source is a remote caller, or else a user."""
        if source.startswith(REMOTE_PREFIXES):
            return self.inward(source)
        user = source or self.user_name
        return "" if user == self.host_name else user

    def source_outward(self, source: str) -> str:
        if source.startswith(REMOTE_PREFIXES):
            return self.outward(source)
        user = source or self.host_name
        return "" if user == self.user_name else user


def _is_on_every_machine(name: str) -> bool:
    return name == NO_SESSION or (name.startswith(REMOTE_PREFIXES) and MARK not in name)
