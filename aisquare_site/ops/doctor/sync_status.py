"""Checks that sync is keeping up, by its last attempt and without contacting the server."""

from collections.abc import Iterator

from aisquare_site.ops.doctor.results import FAIL, OK, WARN, CheckResult
from memory.core import credentials, transport
from memory.store import schema
from memory.sync.client import reports


def sync() -> Iterator[CheckResult]:
    if not (credentials.exist() and (login := credentials.load()) and schema.is_current()):
        return
    statuses = reports.statuses(login)
    if problem := next((one.replica.problem for one in statuses if one.replica.problem), None):
        status = WARN if problem["error"] == transport.AWAY else FAIL
        yield CheckResult("sync", status, problem["message"], "Run `aisquare sync` to try again.")
        return
    counts = reports.totals(statuses)
    detail = "; ".join(
        [f"{login.user} at {login.url}", *(f"{s.client.name} {s}" for s in statuses)]
    )
    if counts["refused"] or counts["conflicts"]:
        yield CheckResult("sync", WARN, detail, "See `aisquare sync status`.")
    else:
        yield CheckResult("sync", OK, detail)
