"""The hook after a commit. Its author is known by the environment that git passes on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.utils import timezone

from aisquare_site.agents.hooks.events import HookEvent
from bus import context
from bus.traces import commits
from memory.core import caller, git
from memory.projects import places, scope

COMMIT = "post-commit"


@dataclass(frozen=True)
class CommitEvent(HookEvent):
    """Its `message` is the commit's subject."""

    commit: str = ""
    # From the top of the checkout.
    paths: tuple[str, ...] = ()


def committed(event: HookEvent) -> str:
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
    """A commit's own dates are in whole seconds, and may be set at will. Its file's is neither."""
    with suppress(OSError):
        stored = repository.common_dir / "objects" / commit[:2] / commit[2:]
        return datetime.fromtimestamp(stored.stat().st_mtime, UTC)
    return timezone.now()
