"""When a sync runs by itself. This is on the hooks' path, so it loads none of it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memory.core import config, credentials, stamps
from memory.core.errors import AisquareError
from memory.jobs import wake_worker

EVERY_S = 30


def due() -> Iterator[tuple[str, tuple[str]]]:
    for profile in _automatic():
        if _is_overdue(profile) or _has_news(profile):
            yield "aisquare_site.sync.client.running.job", (profile,)


def wake_if_due() -> None:
    if credentials.exist() and any(map(_is_overdue, _automatic())):
        wake_worker()


def note_try(profile: str) -> None:
    _last_try(profile).touch(0o600)
    _last_try(profile).write_text(stamps.now(), encoding="ascii")


def _last_try(profile: str) -> Path:
    return credentials.file(profile).with_suffix(".tried")


def _automatic() -> list[str]:
    """A profile whose files cannot be read is for `doctor` to tell of."""
    profiles = []
    for profile in credentials.profiles():
        with suppress(AisquareError), config.in_profile(profile):
            profiles += [profile] if config.get("sync.automatic") and credentials.load() else []
    return profiles


def _is_overdue(profile: str) -> bool:
    try:
        return stamps.age(_last_try(profile).read_text("ascii")) > EVERY_S * 1_000_000
    except (OSError, ValueError):
        return True


def _has_news(profile: str) -> bool:
    """After a failure, a write waits for the next regular try."""
    from aisquare_site.sync.client import replicas

    with config.in_profile(profile):
        channels = replicas.channels(credentials.require(profile))
        return any(not one.replica.problem and one.has_waiting() for one in channels)
