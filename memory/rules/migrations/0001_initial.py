"""Takes over these models from `memory`, whose migrations made their tables."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0013_move_models_to_apps"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Conflict",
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
                            "old",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="memory.entry",
                            ),
                        ),
                        (
                            "new",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="memory.entry",
                            ),
                        ),
                        (
                            "kind",
                            models.CharField(
                                choices=[("contradicts", "Contradicts"), ("overlaps", "Overlaps")],
                                max_length=16,
                            ),
                        ),
                        ("basis", models.CharField(editable=False, max_length=64)),
                        (
                            "resolution",
                            models.CharField(
                                blank=True,
                                choices=[
                                    ("replace", "the newer replaced the older"),
                                    ("merge", "merged"),
                                    ("skip", "the newer was dropped"),
                                    ("keep", "both were kept"),
                                ],
                                max_length=8,
                            ),
                        ),
                        (
                            "overridden",
                            models.ForeignKey(
                                blank=True,
                                help_text="The side in the user pool, if it gives way in the other side's project only.",
                                null=True,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="memory.entry",
                            ),
                        ),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "memory_conflict",
                        "constraints": [
                            models.UniqueConstraint(fields=("old", "new"), name="conflict_pair")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Rule",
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
                            "entry",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="rule",
                                to="memory.entry",
                            ),
                        ),
                        ("category", models.CharField(blank=True, max_length=100)),
                        ("on_command", models.JSONField(blank=True, default=list)),
                        ("on_path", models.JSONField(blank=True, default=list)),
                        (
                            "blocks",
                            models.BooleanField(
                                default=False, help_text="Refuses the call, once enforced."
                            ),
                        ),
                        ("acts", models.BooleanField(default=False, editable=False)),
                        (
                            "advised_by",
                            models.CharField(
                                blank=True,
                                default="",
                                editable=False,
                                help_text="The member who gave it its globs, if they may not set policies.",
                                max_length=150,
                            ),
                        ),
                        (
                            "accepted",
                            models.BooleanField(
                                default=False,
                                editable=False,
                                help_text="This home's user stands behind its globs.",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_rule",
                        "indexes": [
                            models.Index(
                                condition=models.Q(("acts", True)),
                                fields=["entry"],
                                name="rule_acting",
                            )
                        ],
                    },
                ),
            ],
        ),
    ]
