"""The form for writing a page in the browser."""

from typing import Any

from django import forms

from memory.core import limits
from memory.entries.edits import EntryChanges
from memory.web import versions
from memory.web.forms import ListField, ProseField, VersionedForm
from memory.wiki import services
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType


class PageForm(VersionedForm, forms.Form):
    """Carries a page's fields to the services, which validate them."""

    title = forms.CharField(max_length=limits.TITLE_CHARS)
    type = forms.ChoiceField(choices=PageType.choices, initial=PageType.CONCEPT)
    tags = ListField(", ")
    aliases = ListField(", ")
    text = ProseField(required=False, strip=False, widget=forms.Textarea({"dir": "auto"}))

    def __init__(self, page: Page | None, data: Any = None, title: str = "") -> None:
        super().__init__(data, initial=versions.state(page) if page else {"title": title})
        self.page, self.records = page, [page] if page else []

    def save(self, wiki: Wiki) -> Page:
        if self.page is None:
            return services.create(wiki.actor, wiki.place, services.PageDraft(**self.cleaned_data))
        # Only what was changed, since an untouched alias with a comma would be split in two.
        fields = {name: self.cleaned_data[name] for name in self.changed_data}
        own = {name: fields.pop(name) for name in fields.keys() & Page.REVISED}
        return services.edit(wiki, self.page, EntryChanges(**fields, details=own))
