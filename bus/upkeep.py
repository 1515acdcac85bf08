"""The resident's periodic work on all buses."""

from bus import backends
from bus.models import Bus
from bus.presence import liveness
from memory.core import credentials
from memory.core.errors import AisquareError


def run() -> None:
    """End the sessions whose client has died, and keep in touch with any team server."""
    liveness.sweep_every_bus()
    if credentials.exist():
        # A machine that is not logged in never loads the remote client.
        from bus.remote.client import background

        background.upkeep()


def look(bus: Bus) -> None:
    backends.current(bus).refresh()


def trouble(bus: Bus) -> AisquareError | None:
    return backends.of(bus).trouble()
