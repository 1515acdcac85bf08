"""Whether sync is keeping up. It goes by the last try, and asks no server."""

from collections.abc import Iterator

from aisquare_site.health.finding import FAIL, OK, WARN, Finding
from memory.core import credentials, transport
from memory.store import schema


def sync() -> Iterator[Finding]:
    if not (credentials.exist() and (login := credentials.load()) and schema.is_current()):
        return
    from aisquare_site.sync.client import reporting

    standings = reporting.standings(login)
    if problem := next((one.replica.problem for one in standings if one.replica.problem), None):
        status = WARN if problem["error"] == transport.AWAY else FAIL
        yield Finding("sync", status, problem["message"], "Run `aisquare sync` to try again.")
        return
    counts = reporting.totals(standings)
    detail = "; ".join(
        [f"{login.user} at {login.url}", *(f"{s.channel.name} {s}" for s in standings)]
    )
    if counts["refused"] or counts["conflicts"]:
        yield Finding("sync", WARN, detail, "See `aisquare sync status`.")
    else:
        yield Finding("sync", OK, detail)
