"""Runs a connector, and records how the run went."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from aisquare_site.transfer.connectors.kinds import KINDS
from aisquare_site.transfer.connectors.mirror import ConnectorMirror
from aisquare_site.transfer.models import Connector
from memory.background import runfiles
from memory.core import config, text
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.core.redaction import redact
from memory.projects import places
from memory.store import failures
from memory.store.transactions import writing

WAIT_S = 130
FIRST_RETRY = timedelta(minutes=1)
WARNINGS_KEPT = 10


def run_if_due(pk: int) -> str:
    """Run a connector as a background job. A failure is saved on it and retried later."""
    connector = Connector.objects.filter(pk=pk, next_run_at__lte=timezone.now()).first()
    if connector is None:
        return ""
    with connector_lock(connector), suppress(Connector.DoesNotExist):
        connector.refresh_from_db()
        if connector.is_due:
            _run(connector, unwatched)
    return connector.health


def run_now(connector: Connector, *, full: bool = False, progress: Progress = unwatched) -> None:
    """Read the source to its end, unless it is rate-limited. `full` reads all of it again."""
    with connector_lock(connector):
        connector.refresh_from_db()
        if connector.is_resting:
            return
        if full:
            connector.state = {}
        earlier: dict[str, int] = {}
        while _run(connector, progress, earlier):
            earlier = connector.counts


@contextmanager
def connector_lock(connector: Connector) -> Iterator[None]:
    """Hold the lock that lets only one process run this connector."""
    with ExitStack() as stack:
        try:
            stack.enter_context(runfiles.holding(connector.lock, WAIT_S))
        except TimeoutError:
            message = f"Connector {connector.name} is still running elsewhere. Try again later."
            raise AisquareError("invalid_state", message, connector.name) from None
        yield


def _run(connector: Connector, progress: Progress, earlier: dict[str, int] | None = None) -> bool:
    """Fetch and save once, and return whether the source has more.

    The next run is scheduled first, so that a run that gets killed is not repeated at once.
    """
    _save(connector, in_run=True, next_run_at=timezone.now() + _pause(connector))
    mirror, state, has_more = ConnectorMirror(connector), connector.state, False
    mirror.counts.update(earlier)
    try:
        with config.in_profile(connector.profile):
            _refuse_foreign_folder(connector)
            result = KINDS[connector.kind].fetch(connector)
            mirror.warnings += result.warnings
            mirror.take(result, progress)
        state, has_more, problem = result.state, result.has_more, result.problem
    except Exception as failure:
        problem = failures.explain(failure)
    now, not_before = timezone.now(), getattr(problem, "not_before", None)
    pause = _pause(connector) if problem else timedelta() if has_more else connector.every
    _save(
        connector,
        in_run=False,
        state=state,
        counts=dict(mirror.counts),
        warnings=_kept(mirror.warnings),
        error=_safe(problem.message) if problem else "",
        failures=connector.failures + 1 if problem else 0,
        last_run_at=now,
        last_success_at=connector.last_success_at if problem else now,
        not_before=not_before,
        next_run_at=max(now + pause, not_before or now),
    )
    return has_more


def _refuse_foreign_folder(connector: Connector) -> None:
    folder = Path(connector.target)
    if folder.is_absolute() and places.has_left(connector.project_id, folder):
        message = f"{folder} has gone to another project. Remove the connector, or join them again."
        raise AisquareError("invalid_state", message, connector.name)


def _pause(connector: Connector) -> timedelta:
    """Return the wait after a failure. It doubles each time, up to the connector's interval."""
    return min(FIRST_RETRY * (1 << min(connector.failures, 20)), connector.every)


def _kept(warnings: list[str]) -> list[str]:
    more = len(warnings) - WARNINGS_KEPT
    kept = [_safe(warning) for warning in warnings[:WARNINGS_KEPT]]
    return [*kept, f"And {more:,} more."] if more > 0 else kept


def _safe(said: str) -> str:
    """Redact and shorten a message without `intake`, which fails if the config is unreadable."""
    return text.shorten(text.one_line(redact(text.clean(said[:2_000]), "standard")), 600)


def _save(connector: Connector, **fields: Any) -> None:
    vars(connector).update(fields)
    with writing():
        Connector.objects.filter(pk=connector.pk).update(**fields)
