"""The hook after a commit. Its author is known by the environment that git passes on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.utils import timezone

from aisquare_site.hooks.event import HookEvent
from bus import commits, seats
from memory import projects, scope
from memory.core import caller, git

COMMIT = "post-commit"


@dataclass(frozen=True)
class Committed(HookEvent):
    """Its `message` is the commit's subject."""

    commit: str = ""
    # From the top of the checkout.
    paths: tuple[str, ...] = ()


def committed(event: HookEvent) -> str:
    folder = caller.current().folder().resolve()
    if isinstance(event, Committed) and (repository := git.find(folder)):
        seat = seats.for_command()
        # The commit belongs to its own repository, wherever the session began.
        place = scope.named_place() or projects.locate(folder)
        seat = replace(seat, actor=replace(seat.actor, surface="hook"), place=place)
        made_at = _made_at(repository, event.commit)
        commits.record(seat, event.commit, event.message, event.paths, made_at)
    return ""


def _made_at(repository: git.Repository, commit: str) -> datetime:
    """A commit's own dates are in whole seconds, and may be set at will. Its file's is neither."""
    with suppress(OSError):
        stored = repository.common_dir / "objects" / commit[:2] / commit[2:]
        return datetime.fromtimestamp(stored.stat().st_mtime, UTC)
    return timezone.now()
