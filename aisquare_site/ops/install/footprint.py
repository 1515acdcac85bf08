"""Finds where we may have written outside the home: agents' folders and the user's checkouts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aisquare_site.agents.adapters import connections, inspection, registry
from aisquare_site.agents.adapters.base import Agent, Target
from aisquare_site.agents.adapters.clients.git import GitAgent
from memory import signals
from memory.core import git
from memory.core.errors import AisquareError
from memory.models import Checkout
from memory.store import failures, schema


class Connection(NamedTuple):
    """A folder in which an agent may be connected."""

    agent: Agent
    target: Target
    is_recorded: bool

    def __str__(self) -> str:
        return f"{self.agent.title} in {self.target.folder}"

    @property
    def is_teams(self) -> bool:
        """Return whether it is in a repository's settings, and somebody else put it there."""
        return bool(self.target.project) and not self.is_recorded

    def mentions_us(self) -> bool:
        """Return whether its files contain our name, which works even if they cannot be parsed."""
        for file in self.agent.files(self.target):
            with suppress(OSError):
                if file.is_file() and b"aisquare" in file.read_bytes().replace(b"\0", b""):
                    return True
        return False


def checkouts() -> list[Path]:
    """Return this checkout and, if the store is readable in any format, those that it lists."""
    found = []
    with suppress(AisquareError):
        found.append(inspection.project_root())
    with suppress(AisquareError, *failures.STORE_ERRORS):
        if schema.is_made():
            found += map(Path, Checkout.objects.values_list("path", flat=True))
    return [folder for folder in dict.fromkeys(found) if os.path.isdir(folder)]


def possible_connections(tops: list[Path]) -> list[Connection]:
    """Return the recorded connections and the usual places, since a record can be lost."""
    found: dict[tuple[str, str], Connection] = {}
    for one in (*_recorded(), *_usual(tops)):
        found.setdefault((one.agent.name, os.path.realpath(one.target.folder)), one)
    return list(found.values())


def guides(tops: list[Path]) -> list[Any]:
    """Return the copies of our guides that `skill init` left in these checkouts."""
    return [copy for top in tops for copy in signals.ask(signals.guides_requested, top=top)]


def _recorded() -> Iterator[Connection]:
    for name, folder, in_project in connections.all_recorded():
        if agent := registry.AGENTS.get(name):
            top = folder if agent.project_folder_name == "." else folder.parent
            yield Connection(agent, Target(folder, top if in_project else None), True)


def _usual(tops: list[Path]) -> Iterator[Connection]:
    for agent in registry.AGENTS.values():
        targets = [agent.target()]
        if agent.project_folder_name:
            targets += [agent.target(project=top) for top in tops]
        if isinstance(agent, GitAgent):
            repositories = filter(None, map(git.find, tops))
            targets += [Target(repository.common_dir / "hooks") for repository in repositories]
        yield from (Connection(agent, target, False) for target in targets)
