"""Runs one sync of everything that a login has online."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from django.utils import timezone

from memory.background import Postponed
from memory.core import config, credentials, paths, transport
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.core.system import locks
from memory.entries import purges
from memory.signals import ask
from memory.store.transactions import is_on_postgresql, writing
from memory.sync import protocol, signals
from memory.sync.client import departures, inbound, outbound, replicas, schedule
from memory.sync.client.replicas import PoolClient

WAIT_S, JOB_WAIT_S = 600, 60
# The limit lets a sync end even while another process keeps writing.
MAX_ROUNDS = 3
# Batches have a long timeout, so a short probe finds an unreachable server first.
PROBE_S = 5


def sync(
    login: credentials.Login,
    progress: Progress = unwatched,
    *,
    retry: bool = True,
) -> list[PoolClient]:
    """Push and pull every pool. Call inside `sync_lock`.

    A failure is not raised, but saved in the `problem` of the pool's replica.
    """
    # A batch holds thousands of live objects, so frequent garbage collection wastes time.
    gc.set_threshold(20_000)
    schedule.note_try(login.profile)
    clients = replicas.pool_clients(login, progress)
    problems: dict[int, AisquareError] = {}
    try:
        transport.probe(login, PROBE_S, to_connect=PROBE_S)
    except AisquareError as unreachable:
        problems = {client.replica.pk: unreachable for client in clients}
    for client in clients if retry else ():
        inbound.retry_refused(client)
    busy = clients
    try:
        for _ in range(MAX_ROUNDS):
            for step in (departures.push, _exchange):
                for client in busy:
                    if client.replica.pk not in problems and (failed := _attempt(step, client)):
                        ended = clients if failed.code in transport.FATAL else [client]
                        problems |= {one.replica.pk: failed for one in ended}
            busy = [c for c in clients if c.replica.pk not in problems and _has_more(c)]
            if not busy:
                break
    finally:
        _scrub(clients)
    for client in clients:
        if problem := problems.get(client.replica.pk):
            client.keep(problem=problem.as_json())
        else:
            client.keep(problem={}, synced_at=timezone.now())
            _sync_other_apps(client, retry=retry)
    schedule.note_try(login.profile)
    return clients


def job(profile: str) -> int:
    """Sync in the background, and return the number of changes.

    An unreachable server does not fail the job. `sync status` and `doctor` report it.
    """
    with config.in_profile(profile), sync_lock(JOB_WAIT_S):
        login = credentials.load(profile)
        clients = sync(login, retry=False) if login else []
    return sum(client.tally["pushed"] + client.tally["pulled"] for client in clients)


@contextmanager
def sync_lock(wait: float = WAIT_S) -> Iterator[None]:
    """Hold the lock that allows one sync, login or change of online projects at a time."""
    with ExitStack() as held:
        try:
            held.enter_context(locks.file_lock(paths.home() / "sync.lock", wait))
        except TimeoutError:
            raise Postponed("store_busy", "Another sync is still running. Try again.") from None
        yield


def _exchange(client: PoolClient) -> None:
    outbound.push(client)
    inbound.pull(client)


def _sync_other_apps(client: PoolClient, *, retry: bool) -> None:
    """Let other apps sync their part of the project, and count what they send."""
    if client.link:
        sent = ask(signals.project_synced, link=client.link, retry=retry)
        client.tally["pushed"] += len(sent)


def _has_more(client: PoolClient) -> bool:
    """Return whether the pool needs another round.

    An entry that moved between pools can be saved only after the other pool has dropped it.
    """
    missing = client.rows.filter(state=replicas.MISSING, wanted=True, reason="")
    return client.has_waiting() or missing.exists()


def _attempt(step: Callable[[PoolClient], None], client: PoolClient) -> AisquareError | None:
    try:
        try:
            step(client)
        except AisquareError as problem:
            if problem.ref != protocol.RESTORED:
                raise
            _start_over(client)
            departures.push(client)
            step(client)
    except AisquareError as problem:
        return problem
    return None


def _start_over(client: PoolClient) -> None:
    """Mark every entry to be offered again, because the server has lost some that it had."""
    with writing():
        client.rows.filter(state=replicas.MISSING).delete()
        client.rows.update(again=True, wanted=False, refused="", reason="")
        client.keep(edition="", cursor=0)
    client.notes.append(
        f"The server is new, or was restored from a backup, so all of {client.name} was compared."
    )


def _scrub(clients: list[PoolClient]) -> None:
    unscrubbed = [client for client in clients if client.replica.unscrubbed]
    if unscrubbed and (not purges.scrub() or is_on_postgresql()):
        for client in unscrubbed:
            client.keep(unscrubbed=False)
