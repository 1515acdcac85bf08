"""Whose history an entry is in. A tag says so, since tags survive an export and can be edited."""

from collections.abc import Iterable, Sequence

from memory.access.actors import Actor
from memory.core import caller, limits, text

TAG = "agent:"


def of(actor: Actor) -> str:
    """Its name, else its role. Empty for one that has neither, and so has no history."""
    in_shell = caller.current().env.get("AISQUARE_ROLE", "") if actor.surface == "cli" else ""
    return _plain(actor.label or actor.role or in_shell)


def in_tags(tags: Iterable[str]) -> str:
    return next((_plain(tag[len(TAG) :]) for tag in tags if tag.lower().startswith(TAG)), "")


def tagged(tags: Sequence[str], actor: Actor) -> list[str]:
    """A history is its writer's own, unless a tag names another."""
    name = "" if in_tags(tags) else of(actor)
    return [*tags, TAG + name] if name else list(tags)


def _plain(name: str) -> str:
    folded = text.folded(text.clean(name[: limits.NAME_CHARS]))
    return folded.replace(" ", "-")[: limits.NAME_CHARS - len(TAG)]
