from typing import Any

from django.db import migrations, models


def restore_aged_decisions(apps: Any, schema_editor: Any) -> None:
    aged = apps.get_model("memory", "Entry").objects.filter(aged=True, status="archived")
    aged.filter(kind="decision").update(aged=False, status="active")


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_parting_and_overrides"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="quote",
            field=models.TextField(
                blank=True,
                default="",
                editable=False,
                help_text="The user's words that it rests on.",
            ),
        ),
        migrations.RunPython(restore_aged_decisions, migrations.RunPython.noop),
    ]
