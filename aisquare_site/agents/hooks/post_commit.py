"""Handles git's post-commit hook. The environment that git passes on identifies the session."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.utils import timezone

from aisquare_site.agents.hooks.events import HookEvent
from bus import context
from bus.traces import commits
from memory.core import caller, git
from memory.projects import places, scope


@dataclass(frozen=True)
class CommitEvent(HookEvent):
    """A commit that git reported. Its `message` is the commit's subject."""

    commit: str = ""
    # Relative to the top of the checkout.
    paths: tuple[str, ...] = ()


def committed(event: HookEvent) -> str:
    """Record the commit on the bus."""
    folder = caller.current().folder().resolve()
    if isinstance(event, CommitEvent) and (repository := git.find(folder)):
        ctx = context.for_command()
        # The commit belongs to its own repository, wherever the session began.
        place = scope.named_place() or places.locate(folder)
        ctx = replace(ctx, actor=replace(ctx.actor, surface="hook"), place=place)
        made_at = _made_at(repository, event.commit)
        commits.record(ctx, event.commit, event.message, event.paths, made_at)
    return ""


def _made_at(repository: git.GitRepository, commit: str) -> datetime:
    """Return the time of the commit's object file.

    The dates inside a commit are in whole seconds and can be set freely, so they are not used.
    """
    with suppress(OSError):
        stored = repository.common_dir / "objects" / commit[:2] / commit[2:]
        return datetime.fromtimestamp(stored.stat().st_mtime, UTC)
    return timezone.now()
