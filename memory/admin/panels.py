"""Lets an app add a read-only panel to the admin's page of an entry."""

from collections.abc import Callable
from dataclasses import dataclass

from memory.models import Entry

Render = Callable[[Entry], str]


@dataclass(frozen=True)
class EntryPanel:
    title: str
    # Used as a read-only field, so its name is the field's label.
    render: Render
    applies: Callable[[Entry], bool]


_panels: list[EntryPanel] = []


def register(title: str, applies: Callable[[Entry], bool]) -> Callable[[Render], Render]:
    """Show the HTML that the decorated function returns, for entries to which it `applies`."""

    def add(render: Render) -> Render:
        _panels.append(EntryPanel(title, render, applies))
        return render

    return add


def of(entry: Entry | None) -> list[EntryPanel]:
    """Return the panels of an entry. One that is still being added has none."""
    return [panel for panel in _panels if entry and panel.applies(entry)]
