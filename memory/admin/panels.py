"""Lets an app add fields, or a read-only panel, to the admin's page of an entry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from django import forms

from memory.access.actors import Actor
from memory.entries import creation
from memory.models import Entry
from memory.projects.places import Place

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


class KindFields(forms.Form):
    """Mixed into the entry's form. A subclass declares the fields of one kind, and saves them."""

    of_kind: ClassVar[str]
    legend: ClassVar[str]
    # The name of the URL that lists this kind, to which a save leads back.
    list_url: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if entry := kwargs.get("instance"):
            kwargs["initial"] = self.initial_for(entry) | (kwargs.get("initial") or {})
        super().__init__(*args, **kwargs)

    @classmethod
    def initial_for(cls, entry: Entry) -> dict[str, Any]:
        """Return the stored values of the fields."""
        return {}

    def add_entry(
        self, actor: Actor, place: Place, draft: creation.EntryDraft
    ) -> creation.Remembered:
        """Add an entry together with the fields."""
        return creation.remember(actor, place, draft)

    def save_fields(self, actor: Actor, entry: Entry) -> None:
        """Save the fields that were changed, once the entry itself is saved."""


_fields: list[type[KindFields]] = []


def register_fields(fields: type[KindFields]) -> type[KindFields]:
    _fields.append(fields)
    return fields


def fields_of(entry: Entry | None) -> list[type[KindFields]]:
    """Return the fields of an entry's kind. One that is still being added may get any kind."""
    return [fields for fields in _fields if entry is None or entry.kind == fields.of_kind]
