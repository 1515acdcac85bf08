"""Says whose history an entry is in. A tag names the agent, since tags survive an export."""

from collections.abc import Iterable, Sequence

from memory.access.actors import Actor
from memory.core import caller, limits, text

TAG = "agent:"


def of(actor: Actor) -> str:
    """Return the actor's name, or else its role. One with neither gets "" and has no history."""
    in_shell = caller.current().env.get("AISQUARE_ROLE", "") if actor.surface == "cli" else ""
    return _plain(actor.label or actor.role or in_shell)


def in_tags(tags: Iterable[str]) -> str:
    """Return the agent that an `agent:` tag names, or ""."""
    return next((_plain(tag[len(TAG) :]) for tag in tags if tag.lower().startswith(TAG)), "")


def tagged(tags: Sequence[str], actor: Actor) -> list[str]:
    """Add the tag of the writer's own history, unless a tag already names an agent."""
    name = "" if in_tags(tags) else of(actor)
    return [*tags, TAG + name] if name else list(tags)


def _plain(name: str) -> str:
    folded = text.folded(text.clean(name[: limits.NAME_CHARS]))
    return folded.replace(" ", "-")[: limits.NAME_CHARS - len(TAG)]
