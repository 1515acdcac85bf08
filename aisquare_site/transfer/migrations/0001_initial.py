"""Takes over these models from `memory`, whose migrations made their tables."""

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0013_move_models_to_apps"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Provenance",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "key",
                            models.CharField(
                                help_text="A digest of the item's identity.",
                                max_length=32,
                                unique=True,
                            ),
                        ),
                        ("source", models.CharField(max_length=100)),
                        ("path", models.TextField(help_text="Where it was last read.")),
                        (
                            "uid",
                            models.CharField(db_index=True, max_length=30, verbose_name="became"),
                        ),
                        (
                            "theirs",
                            models.CharField(
                                blank=True,
                                help_text="A short digest of each field, as the source had it.",
                                max_length=255,
                            ),
                        ),
                        (
                            "ours",
                            models.CharField(
                                blank=True,
                                help_text="The same, as it was saved. Empty if it only repeats what was here.",
                                max_length=255,
                            ),
                        ),
                        ("imported_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "memory_provenance",
                    },
                ),
                migrations.CreateModel(
                    name="Connector",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "owner",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                        (
                            "project",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="connectors",
                                to="memory.project",
                            ),
                        ),
                        ("name", models.CharField(max_length=100)),
                        ("kind", models.CharField(max_length=16)),
                        ("target", models.TextField()),
                        ("options", models.JSONField(blank=True, default=dict)),
                        (
                            "profile",
                            models.CharField(help_text="Whose redaction applies.", max_length=100),
                        ),
                        ("every", models.DurationField()),
                        ("next_run_at", models.DateTimeField(db_index=True)),
                        (
                            "not_before",
                            models.DateTimeField(
                                blank=True, help_text="A rate limit's end.", null=True
                            ),
                        ),
                        ("in_run", models.BooleanField(default=False)),
                        ("last_run_at", models.DateTimeField(blank=True, null=True)),
                        ("last_success_at", models.DateTimeField(blank=True, null=True)),
                        ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                        ("error", models.TextField(blank=True)),
                        ("warnings", models.JSONField(blank=True, default=list)),
                        ("counts", models.JSONField(blank=True, default=dict)),
                        (
                            "state",
                            models.JSONField(
                                blank=True, default=dict, help_text="Where its kind left off."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_connector",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("project", "name"), name="connector_name"
                            )
                        ],
                    },
                ),
            ],
        ),
    ]
