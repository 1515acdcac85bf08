"""Decides when a background sync is due. Hooks import this, so it must load little."""

from contextlib import suppress
from pathlib import Path

from memory.background import wake_worker
from memory.core import config, credentials, stamps
from memory.core.errors import AisquareError

EVERY_S = 15
# The interval while an agent works without prompts, which can last hours. It is longer because each
# worker is a new process.
AT_WORK_EVERY_S = 120
# These commands answer from the local store, then start a sync for the next time.
READERS = ("recall", "context", "rule", "policy", "wiki", "skill", "advise", "status", "board")


def wake_if_due(every_s: float = EVERY_S) -> None:
    """Start the worker if the last sync was more than `every_s` seconds ago."""
    if credentials.exist() and any(
        is_overdue(profile, every_s) for profile in automatic_profiles()
    ):
        wake_worker()


def note_try(profile: str) -> None:
    """Record that a sync was attempted now."""
    _last_try(profile).touch(0o600)
    _last_try(profile).write_text(stamps.now(), encoding="ascii")


def _last_try(profile: str) -> Path:
    return credentials.file(profile).with_suffix(".tried")


def automatic_profiles() -> list[str]:
    """Return the profiles that sync automatically. `doctor` reports unreadable ones."""
    profiles = []
    for profile in credentials.profiles():
        with suppress(AisquareError), config.in_profile(profile):
            profiles += [profile] if config.get("sync.automatic") and credentials.load() else []
    return profiles


def is_overdue(profile: str, every_s: float = EVERY_S) -> bool:
    try:
        return stamps.age(_last_try(profile).read_text("ascii")) > every_s * 1_000_000
    except (OSError, ValueError):
        return True
