"""When a sync runs by itself. This is on the hooks' path, so it loads none of it."""

from contextlib import suppress
from pathlib import Path

from memory.background import wake_worker
from memory.core import config, credentials, stamps
from memory.core.errors import AisquareError

EVERY_S = 15
# An agent may work for hours with no prompt. Each worker is a new process, so this is rarer.
AT_WORK_EVERY_S = 120
# These answer from this machine, and then have the job fetch what is new for the next time.
READERS = ("recall", "context", "rule", "policy", "wiki", "skill", "advise", "status", "board")


def wake_if_due(every_s: float = EVERY_S) -> None:
    if credentials.exist() and any(
        is_overdue(profile, every_s) for profile in automatic_profiles()
    ):
        wake_worker()


def note_try(profile: str) -> None:
    _last_try(profile).touch(0o600)
    _last_try(profile).write_text(stamps.now(), encoding="ascii")


def _last_try(profile: str) -> Path:
    return credentials.file(profile).with_suffix(".tried")


def automatic_profiles() -> list[str]:
    """A profile whose files cannot be read is for `doctor` to tell of."""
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
