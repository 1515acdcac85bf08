"""One sync of everything that a login has online."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from django.utils import timezone

from aisquare_site.sync import protocol
from aisquare_site.sync.client import leaving, pulling, pushing, replicas, schedule
from aisquare_site.sync.client.replicas import Channel
from bus import freshness
from bus.models import Bus
from bus.relay import notes, outbox
from bus.relay.exchange import FATAL
from memory import purging
from memory.core import config, credentials, locks, paths, transport
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.jobs import Postponed
from memory.store.transactions import is_on_postgresql, writing

WAIT_S, JOB_WAIT_S = 600, 60
# Whoever keeps writing must not keep a sync from ending.
MOST_ROUNDS = 3
# A batch may take the server long, so one that is silent is found out beforehand.
PROBE_S = 5
BUS_IS_FRESH_S = 2


def sync(
    login: credentials.Login,
    progress: Progress = unwatched,
    *,
    retry: bool = True,
) -> list[Channel]:
    """Call inside `turn`. What failed is in each replica's `problem`."""
    # A batch is thousands of objects, which frequent collections would walk in vain.
    gc.set_threshold(20_000)
    schedule.note_try(login.profile)
    channels = replicas.channels(login, progress)
    problems: dict[int, AisquareError] = {}
    try:
        transport.probe(login, PROBE_S, to_connect=PROBE_S)
    except AisquareError as silence:
        problems = {channel.replica.pk: silence for channel in channels}
    for channel in channels if retry else ():
        pulling.retry_refused(channel)
    busy = channels
    try:
        for _ in range(MOST_ROUNDS):
            for step in (leaving.push, _exchange):
                for channel in busy:
                    if channel.replica.pk not in problems and (failed := _attempt(step, channel)):
                        ended = channels if failed.code in FATAL else [channel]
                        problems |= {one.replica.pk: failed for one in ended}
            busy = [c for c in channels if c.replica.pk not in problems and _has_more(c)]
            if not busy:
                break
    finally:
        _scrub(channels)
    for channel in channels:
        if problem := problems.get(channel.replica.pk):
            channel.keep(problem=problem.as_json())
        else:
            channel.keep(problem={}, synced_at=timezone.now())
            _refresh_bus(channel, retry=retry)
    schedule.note_try(login.profile)
    return channels


def job(profile: str) -> int:
    """A server that is away is no failure of the job: `sync status` and `doctor` tell of it."""
    with config.in_profile(profile), turn(JOB_WAIT_S):
        login = credentials.load(profile)
        channels = sync(login, retry=False) if login else []
    return sum(channel.tally["pushed"] + channel.tally["pulled"] for channel in channels)


@contextmanager
def turn(wait: float = WAIT_S) -> Iterator[None]:
    """One at a time in a home: a sync, or a change to a login or to what is online."""
    with ExitStack() as held:
        try:
            held.enter_context(locks.file_lock(paths.home() / "sync.lock", wait))
        except TimeoutError:
            raise Postponed("store_busy", "Another sync is still running. Try again.") from None
        yield


def _exchange(channel: Channel) -> None:
    pushing.push(channel)
    pulling.pull(channel)


def _refresh_bus(channel: Channel, *, retry: bool) -> None:
    """Notes that waited go up, and the copy is fresh for the next outage."""
    if channel.link and (bus := Bus.objects.filter(pk=channel.link.project_id).first()):
        if retry:
            notes.retry(bus.pk)
        before = len(outbox.notes(bus.pk))
        freshness.look(bus, unless_within=0 if freshness.trouble(bus) else BUS_IS_FRESH_S)
        channel.tally["pushed"] += max(before - len(outbox.notes(bus.pk)), 0)


def _has_more(channel: Channel) -> bool:
    """An entry that moved between pools can be saved only once the other pool has let it go."""
    missing = channel.rows.filter(state=replicas.MISSING, wanted=True, reason="")
    return channel.has_waiting() or missing.exists()


def _attempt(step: Callable[[Channel], None], channel: Channel) -> AisquareError | None:
    try:
        try:
            step(channel)
        except AisquareError as problem:
            if problem.ref != protocol.RESTORED:
                raise
            _start_over(channel)
            leaving.push(channel)
            step(channel)
    except AisquareError as problem:
        return problem
    return None


def _start_over(channel: Channel) -> None:
    """The server lacks something that it once had, so all that this home holds is offered again."""
    with writing():
        channel.rows.filter(state=replicas.MISSING).delete()
        channel.rows.update(again=True, wanted=False, refused="", reason="")
        channel.keep(edition="", cursor=0)
    channel.notes.append(
        f"The server is new, or was restored from a backup, so all of {channel.name} was compared."
    )


def _scrub(channels: list[Channel]) -> None:
    unscrubbed = [channel for channel in channels if channel.replica.unscrubbed]
    if unscrubbed and (not purging.scrub() or is_on_postgresql()):
        for channel in unscrubbed:
            channel.keep(unscrubbed=False)
