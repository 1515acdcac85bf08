"""Checks of the processes that run in the background."""

from collections.abc import Iterator
from functools import partial

from aisquare_site.cli.resident import control
from aisquare_site.ops.doctor.results import OK, WARN, CheckResult
from aisquare_site.ops.install import processes
from memory.core import text


def resident() -> Iterator[CheckResult]:
    residents = control.running()
    if silent := [resident for resident in residents if resident.report is None]:
        detail = f"process {silent[0].pid or 'in another namespace'} does not answer"
        fix = "Run `aisquare resident stop`."
        yield CheckResult("resident", WARN, detail, fix, partial(_stop, silent))
    else:
        yield CheckResult("resident", OK, control.describe(residents))


def _stop(residents: list[control.Resident]) -> str:
    stopped = text.count(sum(map(control.stop, residents)), "process", "processes")
    return f"Stopped {stopped}; the next hook starts a new one."


def leftovers() -> Iterator[CheckResult]:
    if stale := list(processes.leftovers()):
        detail = f"{text.count(len(stale), 'harmless file')} of processes that are gone"
        yield CheckResult("leftovers", OK, detail, repair=_clear)


def _clear() -> str:
    return f"Removed {text.count(processes.clear_leftovers(), 'stale socket or lock file')}."
