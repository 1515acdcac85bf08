"""Moves "this rule did harm" from the start of a title into a field, also in revisions."""

import re
from typing import Any

from django.db import migrations, models
from django.db.models.functions import Cast

LABEL = "AVOID, following this did harm"


_LABELLED = re.compile(rf"(\\*){LABEL}(?:: |$)")


def split(title: Any) -> dict[str, Any]:
    """Return a labelled rule's new fields. An upgraded peer may have sent the title escaped."""
    if not (isinstance(title, str) and (found := _LABELLED.match(title))):
        return {}
    return {"title": title[1:]} if found[1] else {"title": title[found.end() :], "is_warning": True}


def flag_warnings(apps: Any, editor: Any) -> None:
    """Change no stamp, index or vector: what is shown and synced stays the same."""
    entries = apps.get_model("memory", "Entry").objects.using(editor.connection.alias)
    labelled = entries.filter(kind="rule", title__contains=LABEL)
    for pk, title in list(labelled.values_list("pk", "title")):
        if fields := split(title):
            entries.filter(pk=pk).update(**fields)

    revisions = apps.get_model("memory", "Revision").objects.using(editor.connection.alias)
    # JSON is stored as text on PostgreSQL, where no key of it can be looked up.
    as_text = revisions.alias(written=Cast("attributes", models.TextField()))
    for pk, old in list(as_text.filter(written__contains=LABEL).values_list("pk", "attributes")):
        if old.get("kind") == "rule" and (fields := split(old.get("title"))):
            revisions.filter(pk=pk).update(attributes=old | fields)


class Migration(migrations.Migration):
    dependencies = [("memory", "0013_move_models_to_apps")]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="is_warning",
            field=models.BooleanField(
                default=False,
                editable=False,
                help_text="A rule that did harm, shown as one to avoid.",
            ),
        ),
        migrations.RunPython(flag_warnings, migrations.RunPython.noop),
    ]
