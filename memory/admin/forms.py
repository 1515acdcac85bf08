"""The admin's forms and form fields for entries and projects."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib.admin.helpers import ActionForm

from memory.access.actors import Actor
from memory.admin.base import ServiceForm
from memory.core import text, threeway
from memory.entries import creation, edits, merges
from memory.models import Entry, Kind, Pool, Project
from memory.projects import places, scope

MERGED_FIELDS = ("text", "title", "kind", "tags", "files", "pinned", "local")


def line_box() -> forms.TextInput:
    return forms.TextInput({"class": "wide-box"})


def text_box(rows: int) -> forms.Textarea:
    return forms.Textarea({"class": "wide-box", "rows": rows})


class ProseField(forms.CharField):
    """A text field that ignores the CRLF which a browser sends for every line break."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class NamesField(forms.Field):
    """A list of strings, typed with a separator."""

    def __init__(self, separator: str, **options: Any) -> None:
        self.separator = separator
        widget = text_box(2) if separator == "\n" else line_box()
        super().__init__(required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        typed = (self.prepare_value(value) or "").split(self.separator[0])
        return [name.strip() for name in typed if name.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class ProjectField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(Project.objects.none(), **options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "ProjectField":
        """Offer the current viewer's projects. Django copies the fields for each form."""
        field: ProjectField = super().__deepcopy__(memo)
        field.queryset = Project.objects.order_by("name", "pk")
        return field

    def label_from_instance(self, obj: Any) -> str:
        """Return the name with the folder or id, since two projects may have one name."""
        return f"{obj.name} ({obj.shown_root or obj.pk[-8:]})"


class TimedActionForm(ActionForm):
    """An action form that records when the page was drawn, so nobody approves a later edit."""

    shown_at = forms.FloatField(
        required=False, initial=time.time, widget=forms.HiddenInput, label=""
    )


class DraftForm(forms.Form):
    text = ProseField(widget=text_box(10), strip=False)
    title = forms.CharField(required=False, widget=line_box())
    project = ProjectField(required=False, label="Pool", empty_label="User pool (every project)")
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.NOTE)
    tags = NamesField(", ", help_text="With commas between.")
    files = NamesField("\n", help_text="Code that it is about: PATH[:SYMBOL] on each line.")  # type: ignore[assignment]
    pinned = forms.BooleanField(required=False, help_text="Sent to every session.")
    local = forms.BooleanField(required=False, help_text="Never exported.")

    def place(self, actor: Actor) -> places.Place:
        project = self.cleaned_data["project"]
        return places.place_of(project) if project else scope.place_for(actor)

    def draft(self) -> creation.EntryDraft:
        return creation.EntryDraft(**self._values(list(DraftForm.base_fields)))

    def changes(self) -> edits.EntryChanges:
        return edits.EntryChanges(**self._values(self.changed_data))

    def _values(self, names: Sequence[str]) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in names if name in DraftForm.base_fields}
        if "project" in values:
            values["pool"] = Pool.PROJECT if values.pop("project") else Pool.USER
        return values


class NewEntryForm(ServiceForm, DraftForm):
    pass


class EntryForm(NewEntryForm):
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def clean(self) -> None:
        """Check the revision.

        If the entry changed meanwhile, show the form again with both changes.
        """
        entry, typed = self.instance, self.cleaned_data
        if self.errors or typed["revision"] == entry.revision:
            return
        base = entry.revisions.filter(number=typed["revision"]).first()
        theirs = {name: getattr(entry, name) for name in MERGED_FIELDS}
        was = theirs | base.attributes | {"text": base.text} if base else theirs
        merged = threeway.fields(was, {n: typed[n] for n in theirs}, theirs, texts=["text"])
        shown = {name: self.fields[name].prepare_value(v) for name, v in merged.ours.items()}
        moved = {"project": entry.project_id} if was.get("pool") != entry.pool else {}
        self.data = dict(self.data.items()) | shown | moved | {"revision": entry.revision}
        clashing = [name for name in theirs if merged.ours[name] != merged.theirs[name]]
        for name in clashing:
            said = text.shorten(str(theirs[name]), 2_000)
            self.add_error(name, f"Saving this replaces their version: {said}")
        message = "Not saved yet: it was changed meanwhile. Both changes are below. Save again."
        raise forms.ValidationError(message)


class MergeForm(DraftForm):
    revisions = forms.JSONField(widget=forms.HiddenInput)

    def __init__(self, entries: Sequence[Entry], data: Any) -> None:
        draft = merges.proposal(entries)
        initial = asdict(draft) | {
            "project": entries[0].project_id if draft.pool == Pool.PROJECT else None,
            "revisions": {entry.uid: entry.revision for entry in entries},
        }
        super().__init__(data, initial=initial)
        if len({entry.scope for entry in entries}) > 1:
            warning = "These come from different pools. Only the user pool reaches all of them."
            self.fields["project"].help_text = warning

    def clean_revisions(self) -> dict[str, int]:
        revisions = self.cleaned_data["revisions"]
        return revisions if isinstance(revisions, dict) else {}


class ProjectForm(ServiceForm):
    linked_repos = NamesField(
        "\n",
        label="Related repositories",
        help_text="Sessions are told of these. One on each line.",
    )
