"""Loads the commands of the catalog."""

from collections.abc import Iterable

from django.core.management import get_commands, load_command_class

from aisquare_site.cli import catalog
from memory.cli.base import AisquareCommand


def installed(names: Iterable[str] = catalog.NAMES) -> list[str]:
    """Return those of the names that are in the catalog, and whose app is installed."""
    return [name for name in names if name in catalog.NAMES and name in get_commands()]


def command(name: str) -> AisquareCommand:
    loaded = load_command_class(get_commands()[name], name)
    assert isinstance(loaded, AisquareCommand)
    return loaded
