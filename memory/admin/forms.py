"""The admin's forms and form fields for entries and projects."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django import forms

from memory.access.actors import Actor
from memory.admin.base import ServiceForm
from memory.entries import creation, edits, merges
from memory.models import Entry, Kind, Pool, Project
from memory.projects import places, scope
from memory.web.forms import ListField, ProseField, VersionedForm
from memory.web.versions import Version


def line_box() -> forms.TextInput:
    return forms.TextInput({"class": "wide-box"})


def text_box(rows: int) -> forms.Textarea:
    return forms.Textarea({"class": "wide-box", "rows": rows})


class NamesField(ListField):
    def __init__(self, separator: str, **options: Any) -> None:
        super().__init__(
            separator, widget=text_box(2) if separator == "\n" else line_box(), **options
        )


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


class DraftForm(forms.Form):
    text = ProseField(widget=text_box(10), strip=False)
    title = forms.CharField(required=False, widget=line_box())
    project = ProjectField(required=False, label="Pool", empty_label="User pool (every project)")
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.NOTE)
    tags = NamesField(", ", help_text="With commas between.")
    files = NamesField("\n", help_text="Code that it is about: PATH[:SYMBOL] on each line.")  # type: ignore[assignment]
    pinned = forms.BooleanField(required=False, help_text="Sent to every session of its pool.")
    local = forms.BooleanField(required=False, help_text="Never synced or exported.")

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


class EntryForm(ServiceForm, DraftForm):
    pass


class MergeForm(VersionedForm, DraftForm):
    def __init__(self, entries: Sequence[Entry], data: Any) -> None:
        draft = merges.proposal(entries)
        initial = asdict(draft) | {
            "project": entries[0].project_id if draft.pool == Pool.PROJECT else None,
        }
        super().__init__(data, initial=initial)
        self.records = entries
        self.lacks_one = len(Version.posted(self.data).records) > len(entries)
        if len({entry.scope for entry in entries}) > 1:
            warning = "These come from different pools. Only the user pool reaches all of them."
            self.fields["project"].help_text = warning

    def clean(self) -> None:
        if self.lacks_one:
            message = "One of the entries has left this list meanwhile. Start the merge again."
            raise forms.ValidationError(message)


class ProjectForm(ServiceForm):
    linked_repos = NamesField(
        "\n",
        label="Related repositories",
        help_text="Sessions are told of these. One on each line.",
    )
