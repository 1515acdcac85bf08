"""Checks of the processes that run in the background."""

from collections.abc import Iterator

from aisquare_site.health.finding import OK, WARN, Finding
from aisquare_site.resident import client, control
from memory.core import text


def resident() -> Iterator[Finding]:
    residents = control.running()
    if silent := [resident for resident in residents if resident.report is None]:
        detail = f"process {silent[0].pid or 'in another namespace'} does not answer"
        yield Finding("resident", WARN, detail, "Run `aisquare resident stop`.")
    else:
        yield Finding("resident", OK, describe_residents(residents))


def describe_residents(residents: list[control.Resident]) -> str:
    if not residents:
        return "not running; it starts by itself" if client.is_wanted() else "turned off"
    return "; ".join(
        f"process {resident.pid or 'in another namespace'}, "
        + (
            f"up {text.span(report['uptime_s'])}, {text.count(report['calls'], 'call')}"
            if (report := resident.report)
            else "not answering"
        )
        + ("" if resident.is_ours else ", of another installation")
        for resident in residents
    )
