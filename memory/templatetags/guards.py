"""`{% guard %}`, which every form that posts has in place of `{% csrf_token %}`."""

import secrets
from typing import Any

from django import template
from django.db.models import Model

from memory.web import logins
from memory.web.forms import VersionedForm
from memory.web.versions import Version, key_of, name_of

register = template.Library()


@register.inclusion_tag("site/guard.html", takes_context=True)
def guard(
    context: template.Context, *subjects: Any, leaves: bool = False, seen: str = ""
) -> dict[str, Any]:
    """Render a form's version, CSRF token and notices.

    A subject is a record, a list of records or a VersionedForm. With `leaves`, the answer may be
    another page, such as a confirmation, so the browser sends the form itself. `seen` is the
    version that a refused form was posted with, which it must keep.
    """
    form = next((subject for subject in subjects if isinstance(subject, VersionedForm)), None)
    records = list(form.records) if form else _records(subjects)
    return {
        "version": form.version if form else seen or (Version.of(records) if records else ""),
        "changed": [(_name(records), form.meanwhile)] if form and form.meanwhile else [],
        "is_merged": form and form.visible_fields(),
        "records": " ".join(map(key_of, records)),
        "leaves": leaves,
        # Markup that several browsers share has no request. The script then adds both tokens.
        "once": secrets.token_hex(8) if context.get("request") else "",
    }


@register.simple_tag(takes_context=True)
def user_mark(context: template.Context) -> str:
    request = context.get("request")
    return logins.mark_of(request) if request else ""


def _records(subjects: Any) -> list[Model]:
    lists = ([subject] if isinstance(subject, Model) else subject or () for subject in subjects)
    return [record for records in lists for record in records]


def _name(records: list[Model]) -> str:
    if len(records) == 1:
        return name_of(records[0])
    return f"One of the {records[0]._meta.verbose_name_plural}"
