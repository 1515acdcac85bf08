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
                    name="Evidence",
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
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="evidence",
                                to="memory.entry",
                                verbose_name="rule",
                            ),
                        ),
                        ("session_id", models.CharField(max_length=255)),
                        (
                            "verdict",
                            models.CharField(
                                choices=[
                                    ("observed", "Observed"),
                                    ("helpful", "Helpful"),
                                    ("harmful", "Harmful"),
                                ],
                                max_length=8,
                            ),
                        ),
                        ("source", models.CharField(max_length=100)),
                        ("author", models.CharField(max_length=255)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                        ("reason", models.TextField(blank=True)),
                    ],
                    options={
                        "verbose_name_plural": "evidence",
                        "db_table": "memory_evidence",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("entry", "session_id"), name="one_word_a_session"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Score",
                    fields=[
                        (
                            "entry",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="score",
                                serialize=False,
                                to="memory.entry",
                                verbose_name="rule",
                            ),
                        ),
                        (
                            "promoted",
                            models.BooleanField(
                                default=False, help_text="Made active by evidence alone."
                            ),
                        ),
                        ("helpful", models.PositiveIntegerField(default=0)),
                        ("harmful", models.PositiveIntegerField(default=0)),
                        (
                            "confidence",
                            models.FloatField(
                                default=0, help_text="As a learned rule, when it was judged."
                            ),
                        ),
                        ("rank", models.FloatField(default=0)),
                        ("judged_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "memory_score",
                    },
                ),
                migrations.CreateModel(
                    name="Marker",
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
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="memory.entry",
                                verbose_name="rule",
                            ),
                        ),
                        ("helpful", models.BooleanField()),
                        (
                            "file",
                            models.CharField(
                                help_text="A digest of its project and path.", max_length=32
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_marker",
                    },
                ),
            ],
        ),
    ]
