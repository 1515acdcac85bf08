"""The resident's periodic work on all buses."""

from bus.presence import liveness
from memory.core import credentials


def run() -> None:
    """End the sessions whose client has died, and keep in touch with any team server."""
    liveness.sweep_every_bus()
    if credentials.exist():
        # A machine that is not logged in never loads the remote client.
        from bus.remote.client import background

        background.upkeep()
