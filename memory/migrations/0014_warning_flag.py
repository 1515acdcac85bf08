"""Moves "this rule did harm" from the start of a title into a field, also in revisions."""

from typing import Any

from django.db import migrations, models
from django.db.models.functions import Cast

LABEL = "AVOID, following this did harm"


def own_title(title: Any) -> str | None:
    """Return what follows the label, or None if the title has no label."""
    if isinstance(title, str) and (title == LABEL or title.startswith(f"{LABEL}: ")):
        return title[len(LABEL) + 2 :]
    return None


def flag_warnings(apps: Any, editor: Any) -> None:
    """Change no stamp, index or vector: what is shown and synced stays the same."""
    entries = apps.get_model("memory", "Entry").objects.using(editor.connection.alias)
    labelled = entries.filter(kind="rule", title__startswith=LABEL)
    for pk, title in list(labelled.values_list("pk", "title")):
        if (own := own_title(title)) is not None:
            entries.filter(pk=pk).update(title=own, is_warning=True)

    revisions = apps.get_model("memory", "Revision").objects.using(editor.connection.alias)
    # JSON is stored as text on PostgreSQL, where no key of it can be looked up.
    as_text = revisions.alias(written=Cast("attributes", models.TextField()))
    for pk, old in list(as_text.filter(written__contains=LABEL).values_list("pk", "attributes")):
        if old.get("kind") == "rule" and (own := own_title(old.get("title"))) is not None:
            revisions.filter(pk=pk).update(attributes=old | {"title": own, "is_warning": True})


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
        migrations.RunPython(flag_warnings),
    ]
