"""Defines the job that runs a connector when it is due."""

from collections.abc import Iterator

from aisquare_site.transfer.connectors import schedule
from memory.background import Job


def due() -> Iterator[Job]:
    for pk in schedule.due():
        yield Job(run_connector, (pk,))


def run_connector(pk: int) -> object:
    # Few homes have a connector, and loading them would cost every worker 0.1 s of CPU.
    from aisquare_site.transfer.connectors import runner

    return runner.run_if_due(pk)


RENAMED = {"aisquare_site.connectors.running.run_if_due": run_connector}
