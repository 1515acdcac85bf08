"""Says which connectors are due to run."""

from collections.abc import Iterator

from aisquare_site.transfer.connectors import runner, schedule
from memory.background import Job

RENAMED = {"aisquare_site.connectors.running.run_if_due": runner.run_if_due}


def due() -> Iterator[Job]:
    for pk in schedule.due():
        yield Job(runner.run_if_due, (pk,))
