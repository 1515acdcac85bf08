"""Builds small pieces of markup for admin lists. All stored text goes through `format_html`."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode

from memory.core import text


def name_of(row: Model) -> str:
    """Return a row's short id, which may be kept even after the row is purged."""
    return str(getattr(row, "short_id", row.pk))


def url_of(row: Model) -> str:
    opts = row._meta
    return reverse(f"admin:{opts.app_label}_{opts.model_name}_change", args=[quote(row.pk)])


def link(row: Model, label: str = "") -> str:
    return format_html('<a href="{}">{}</a>', url_of(row), label or excerpt(str(row), 100))


def list_link(model: type[Model], label: str, **filters: str | int) -> str:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(filters), label)


def lines(parts: Iterable[str]) -> str:
    return format_html_join("", "<div>{}</div>", ((part,) for part in parts)) or "-"


def excerpt(words: str, max_bytes: int = 200) -> str:
    return text.shorten(text.one_line(words[: max_bytes * 2]), max_bytes)


def verbatim(words: str) -> str:
    return format_html('<div class="verbatim">{}</div>', words)


def badges(names: Iterable[str]) -> str:
    return format_html_join(" ", '<span class="mark" data-mark="{0}">{0}</span>', zip(names))


def moment(when: datetime) -> str:
    exact = f"{timezone.localtime(when):%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time class="nowrap" title="{}">{}</time>', exact, text.ago(when))


def age(field: str, heading: str) -> Callable[[Any], str]:
    """Return a sortable column that says how long ago a field's time was."""

    @admin.display(description=heading, ordering=field)
    def when(row: Any) -> str:
        return moment(at) if (at := getattr(row, field)) else "never"

    return when


@admin.display(description="id")
def short_id(row: Any) -> str:
    return format_html("<code>{}</code>", row.short_id)
