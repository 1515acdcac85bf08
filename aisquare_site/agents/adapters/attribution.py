"""Decides which client sent a hook's event, and which hook answers if several of ours fire.

Some clients also run Claude Code's hooks. A client's own user-level hooks take precedence, then the
project's, then Claude Code's.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.adapters.base import USER, Agent, Target
from aisquare_site.agents.hooks import events
from memory.core.errors import AisquareError


def receive(
    named: Agent, hook: str, payload: dict[str, Any], *, of_project: bool
) -> tuple[Agent, events.HookEvent] | None:
    """Return the sending agent and its event, or None if another of our hooks will answer it."""
    borrowers = registry.BORROWERS.get(named.name, ())
    sender = next((agent for agent in borrowers if agent.is_sender(payload)), named)
    if sender.ignores(hook, payload):
        return None
    # VS Code's own hooks are Copilot's.
    if isinstance(sender, type(named)):
        if of_project and _fires(named, named.target()):
            return None
        return sender, sender.parse(hook, payload)
    if hook == events.WAIT or not sender.has_hooks:
        return None
    if of_project and USER in sender.borrowed_hooks and _fires(named, named.target()):
        return None
    happened = sender.parse(hook, payload)
    has_own = any(_fires(sender, target) for target in _targets(sender, happened))
    return None if has_own else (sender, happened)


def _targets(agent: Agent, happened: events.HookEvent) -> Iterator[Target]:
    yield agent.target()
    start = happened.launch_folder or happened.folder
    for folder in (start, *start.parents) if start and agent.project_folder_name else ():
        yield agent.target(project=folder)
        if (folder / ".git").exists():
            break


def _fires(agent: Agent, target: Target) -> bool:
    # The client cannot read a broken file either.
    with suppress(AisquareError):
        return agent.runs_hooks(target)
    return False
