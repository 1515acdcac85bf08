"""Holds what a server was started with, and makes the caller that each request runs as."""

import secrets
import sys
from dataclasses import dataclass, field

from memory.access import actors
from memory.core import caller, paths
from memory.models import Project
from memory.projects import places, scope

# These say who started the server, which is not who calls it.
STARTER_MARKS = frozenset({*actors.SESSION_VARIABLES, *actors.AGENT_MARKERS, "AISQUARE_ROLE"})


@dataclass(frozen=True)
class Site:
    """A server's project, settings and host names."""

    project: Project
    starter: caller.Caller
    # Names that it answers to, besides those of loopback.
    hosts: tuple[str, ...] = ()
    is_exposed: bool = False
    proof_key: str = field(default_factory=secrets.token_hex, repr=False)

    @classmethod
    def here(cls, hosts: tuple[str, ...] = (), *, is_exposed: bool = False) -> "Site":
        """Return the Site for a server that the current command starts."""
        project = places.register(scope.resolve().place)
        return cls(project, anonymous(caller.current()), hosts, is_exposed)

    def request_caller(self, **env: str) -> caller.Caller:
        return anonymous(self.starter, **{"AISQUARE_PROJECT": self.project.pk, **env})


def anonymous(starter: caller.Caller, **env: str) -> caller.Caller:
    """Return a caller with the starter's settings but not their identity.

    It reads the config afresh.
    """
    kept = {name: value for name, value in starter.env.items() if name not in STARTER_MARKS}
    with caller.serving(starter):
        kept["AISQUARE_HOME"] = str(paths.home())
    return caller.Caller(
        env=kept | env,
        cwd=starter.cwd,
        stdout=sys.stderr,
        stderr=sys.stderr,
        stdin=b"",
        program=starter.program,
        profile=starter.profile,
        state=caller.CallState(store_is_current=True),
    )
