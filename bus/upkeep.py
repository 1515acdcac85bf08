"""What every surface calls before it uses a bus, whether that is local or on a team server."""

from bus.models import Bus, Mirror
from bus.presence import liveness
from memory.core import credentials
from memory.core.errors import AisquareError
from memory.sync import links


def look(bus: Bus, *, unless_within: float = 0) -> None:
    """Sessions whose client died leave, and a copy of a server's bus is brought up to date."""
    if is_online(bus):
        from bus.remote.client import exchange

        exchange.refresh(bus, unless_within=unless_within)
    else:
        liveness.sweep(bus)


def watch(bus: Bus) -> None:
    """The same for one who looks again and again, and never waits for the server."""
    if is_online(bus):
        from bus.remote.client import background

        background.follow(bus.pk)
    liveness.sweep(bus)


def upkeep() -> None:
    liveness.sweep_every_bus()
    if credentials.exist():
        from bus.remote.client import background

        background.upkeep()


def trouble(bus: Bus) -> AisquareError | None:
    """Why what is here may be stale."""
    return Mirror.objects.get(pk=bus.pk).trouble if bus.is_mirror else None


def require_server(bus: Bus) -> None:
    if problem := trouble(bus):
        message = f"Nothing was changed, as the bus is on the team server. {problem.message}"
        message += " To work on this machine's copy alone, run `aisquare project disconnect`."
        raise AisquareError(problem.code, message)


def is_online(bus: Bus) -> bool:
    """A login's file may come or go without a command, as when a home is restored elsewhere."""
    if (links.online(bus.pk) is not None) != bus.is_mirror:
        from bus.remote.client import lifecycle

        if bus.is_mirror:
            lifecycle.mark_offline(bus)
        else:
            lifecycle.mark_online(bus.pk)
            bus.is_mirror = True
    return bus.is_mirror
