"""The base of forms that edit a record, and fields for text as a browser sends it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar

from django import forms
from django.db.models import Model
from django.http import HttpRequest
from django.utils.text import normalize_newlines

from memory.core import limits, text, threeway, worddiff
from memory.store import failures
from memory.store.transactions import writing
from memory.web.versions import FieldChange, Version, digest

# A longer text travels as a digest, or a form would hold it twice and be too large to send.
MERGED_CHARS = 200_000

Form = TypeVar("Form", bound=forms.BaseForm)
Result = TypeVar("Result")


class VersionedForm(forms.BaseForm):
    """A form that is invalid if its records changed after it was drawn.

    It then holds a merge of both changes and the new version, so the next submit goes through.
    Build and validate it inside the write, as `submit` does.
    """

    records: Sequence[Model] = ()
    # What somebody else changed, once the form has been validated.
    meanwhile: Sequence[FieldChange] = ()

    @property
    def version(self) -> Version:
        """Return the version that the form's text came from."""
        seen = Version.posted(self.data)
        if seen.records and not self.meanwhile:
            return seen
        stored = self._stored() if self.records else {}
        return Version.of(self.records, {name: _carried(value) for name, value in stored.items()})

    def full_clean(self) -> None:
        if self.is_bound and self.records and not self.meanwhile:
            self._merge(Version.posted(self.data))
        super().full_clean()

    def is_valid(self) -> bool:
        return super().is_valid() and not self.meanwhile

    def _stored(self) -> dict[str, Any]:
        return {
            bound.name: _plain(bound.field, bound.field.prepare_value(bound.initial))
            for bound in self.visible_fields()
        }

    def _merge(self, seen: Version) -> None:
        stored = self._stored()
        typed = {name: _plain(self.fields[name], self[name].data) for name in stored}
        base = {name: _base(seen, name, stored[name], typed[name]) for name in stored}
        others = [change for record in self.records for change in seen.changes(record)]
        if base == stored and not others:
            return
        texts = [
            name
            for name in stored
            if all(isinstance(side[name], str) for side in (base, typed, stored))
        ]
        merged = threeway.fields(base, typed, stored, texts=texts)
        values = {bound.name: bound.initial for bound in self.hidden_fields()} | merged.ours
        self.data = {name: self.fields[name].prepare_value(v) for name, v in values.items()}
        own = [
            FieldChange(
                str(self[name].label),
                worddiff.folded(self._shown(name, base[name]), self._shown(name, stored[name])),
                clashes=merged.ours[name] != merged.theirs[name],
            )
            for name in stored
            if base[name] != stored[name]
        ]
        labels = {change.label for change in own}
        self.meanwhile = own + [
            change for change in others if change.label not in labels and (change.pieces or not own)
        ]

    def _shown(self, name: str, value: Any) -> str:
        """Return a value in the words of its field's choices, if it has any."""
        labels = {str(key): str(label) for key, label in getattr(self.fields[name], "choices", ())}
        if labels and isinstance(value, list):
            return worddiff.shown([labels.get(item, item) for item in value])
        return worddiff.shown(labels.get(str(value or ""), value))


def _carried(value: Any) -> Any:
    is_long = isinstance(value, str) and len(value) > MERGED_CHARS
    return {"digest": digest(value)} if is_long else value


def _base(seen: Version, name: str, stored: Any, typed: Any) -> Any:
    """Return the value that the form began with, or None if it was too long to be carried."""
    was = seen.initial.get(name, stored)
    if isinstance(was, dict):
        return next((value for value in (stored, typed) if _carried(value) == was), None)
    return was


def _plain(field: forms.Field, value: Any) -> Any:
    """Return a widget's value as JSON holds it, the same whether it was stored or typed."""
    with suppress(forms.ValidationError):
        value = field.to_python(value)
    if isinstance(value, str):
        return normalize_newlines(value)
    if isinstance(field, forms.MultipleChoiceField):
        return sorted(value)
    return value.pk if isinstance(value, Model) else value


def submit(
    build: Callable[[], Form],
    save: Callable[[Form], Result],
    write: Callable[[], AbstractContextManager[None]] = writing,
) -> Result | Form:
    """Build, validate and save a form in one write. Return the form, with why, if it was not saved.

    `build` must read the form's records again.
    """
    form = None
    try:
        with write():
            form = build()
            return save(form) if form.is_valid() else form
    except failures.REFUSALS as problem:
        form = build() if form is None else form
        form.add_error(None, failures.explain(problem).message)
        return form


def query_param(request: HttpRequest, name: str) -> str:
    """Return a parameter of the query string as one line of bounded length."""
    return text.one_line(request.GET.get(name, "")[: limits.TITLE_CHARS])


class ProseField(forms.CharField):
    """A text field in which every line break is a newline."""

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class ListField(forms.Field):
    """A list of strings, typed with a separator."""

    def __init__(self, separator: str, **options: Any) -> None:
        self.separator = separator
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> list[str]:
        typed = (self.prepare_value(value) or "").split(self.separator[0])
        return [name.strip() for name in typed if name.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)
