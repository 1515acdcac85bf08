"""The checks behind `doctor`. Each finding carries its fix."""

from collections.abc import Callable, Iterator

from aisquare_site.health import background, clients, machine, processes, store
from aisquare_site.health.finding import FAIL, Finding
from memory.store import failures

CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "python": machine.python,
    "install": machine.install,
    "home": machine.home_folder,
    "config": machine.configuration,
    "database": store.database,
    "agents": clients.agents,
    "hooks": clients.hooks,
    "resident": processes.resident,
    "model": store.model,
    "snapshot": store.snapshots,
    "jobs": background.jobs,
    "connector": background.connectors,
    "brain": background.brains,
}


def findings() -> Iterator[Finding]:
    for name, check in CHECKS.items():
        try:
            yield from check()
        except Exception as problem:
            cause, _, fix = failures.explain(problem).message.rpartition(". ")
            yield Finding(name, FAIL, cause or fix, fix)
