"""The form for writing a page in the browser."""

from typing import Any

from django import forms

from memory.core import limits, threeway
from memory.entries.edits import EntryChanges
from memory.models import Revision
from memory.wiki import services
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType

LISTS = ("tags", "aliases")


class PageForm(forms.Form):
    """Carries a page's fields to the services, which validate them."""

    title = forms.CharField(max_length=limits.TITLE_CHARS)
    type = forms.ChoiceField(choices=PageType.choices, initial=PageType.CONCEPT)
    tags = forms.CharField(required=False)
    aliases = forms.CharField(required=False)
    text = forms.CharField(required=False, strip=False, widget=forms.Textarea({"dir": "auto"}))
    revision = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)

    def clean_text(self) -> str:
        return str(self.cleaned_data["text"]).replace("\r\n", "\n")

    def changes_since(self, base: Revision) -> dict[str, Any]:
        """Return only the changed fields.

        The form splits aliases at commas, so resaving an untouched field could split one in two.
        """
        was = fields_of(base)
        return {name: value for name, value in self.cleaned_data.items() if value != was[name]}

    def merged_with(self, base: Revision, newer: Revision) -> threeway.Merged[dict[str, Any]]:
        """Merge the form's data with a revision that was saved while it was open."""
        sides = fields_of(base), self.cleaned_data, fields_of(newer)
        merged = threeway.fields(*map(_listed, sides), texts=["text"])
        for fields in (merged.ours, merged.theirs):
            fields |= {name: ", ".join(fields[name]) for name in LISTS}
        return merged

    def create(self, wiki: Wiki) -> Page:
        fields = _listed(self.cleaned_data)
        del fields["revision"]
        return services.create(wiki.actor, wiki.place, services.PageDraft(**fields))

    def change(self, wiki: Wiki, page: Page, base: Revision) -> Page:
        fields = _listed(self.changes_since(base))
        own = {name: fields.pop(name) for name in fields.keys() & Page.REVISED}
        return services.edit(wiki, page, EntryChanges(**fields, details=own), base.number)


def fields_of(revision: Revision) -> dict[str, Any]:
    """Return the form's data for a revision. An early one may be a note's, with no page fields."""
    stored = revision.attributes
    return {
        "title": stored["title"],
        "type": stored.get("type", PageType.CONCEPT),
        # A browser normalises line ends, so compare the stored text without its own.
        "text": revision.text.replace("\r\n", "\n").replace("\r", "\n"),
        "revision": revision.number,
    } | {name: ", ".join(stored.get(name, ())) for name in LISTS}


def _listed(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {
        name: [word.strip() for word in fields[name].split(",") if word.strip()]
        for name in fields.keys() & LISTS
    }
