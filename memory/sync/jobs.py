"""Says which profiles are due to sync, and whether one is waiting for its server."""

from collections.abc import Iterator

from memory.background import Job
from memory.core import config, credentials, transport
from memory.sync.client import replicas, reports, runner, schedule

RENAMED = {"aisquare_site.sync.client.running.job": runner.job}


def due() -> Iterator[Job]:
    for profile in schedule.automatic_profiles():
        if schedule.is_overdue(profile) or _has_news(profile):
            yield Job(runner.job, (profile,), urgent=True)


def is_held_up() -> bool:
    """Return whether changes are waiting only for a server to come back."""
    return any(map(_waits_for_server, schedule.automatic_profiles()))


def _has_news(profile: str) -> bool:
    """Return whether there is something to push. After a failure it waits for the regular try."""
    with config.in_profile(profile):
        clients = replicas.pool_clients(credentials.require(profile))
        return any(not one.replica.problem and one.has_waiting() for one in clients)


def _waits_for_server(profile: str) -> bool:
    with config.in_profile(profile):
        clients = replicas.pool_clients(credentials.require(profile))
        # With no failure yet, it is a note that came too soon after the last try.
        return any(
            one.replica.problem.get("error") in (None, transport.AWAY)
            and reports.PoolStatus(one).counts["waiting"]
            for one in clients
        )
