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
                    name="Skill",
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
                                related_name="skill",
                                to="memory.entry",
                            ),
                        ),
                        ("name", models.CharField(db_index=True, max_length=64)),
                        ("description", models.TextField()),
                        ("cues", models.TextField(editable=False)),
                        (
                            "confidence",
                            models.CharField(
                                choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")],
                                default="low",
                                max_length=8,
                            ),
                        ),
                        ("earned_by", models.CharField(blank=True, max_length=100)),
                        (
                            "earned_in",
                            models.CharField(
                                blank=True, max_length=255, verbose_name="earned in session"
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_skill",
                    },
                ),
                migrations.CreateModel(
                    name="SkillFile",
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
                            "skill",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="files",
                                to="skills.skill",
                            ),
                        ),
                        ("path", models.CharField(max_length=1000)),
                        ("executable", models.BooleanField(default=False)),
                        (
                            "redacted",
                            models.BooleanField(
                                default=False, help_text="A secret was taken out of it."
                            ),
                        ),
                        ("added_in", models.PositiveIntegerField(verbose_name="added in revision")),
                        (
                            "dropped_in",
                            models.PositiveIntegerField(
                                blank=True, null=True, verbose_name="dropped in revision"
                            ),
                        ),
                        ("content", models.BinaryField()),
                    ],
                    options={
                        "db_table": "memory_skillfile",
                    },
                ),
                migrations.CreateModel(
                    name="SkillUse",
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
                            "skill",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="uses",
                                to="skills.skill",
                            ),
                        ),
                        ("session_id", models.CharField(max_length=255)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "memory_skilluse",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("skill", "session_id"), name="one_use_a_session"
                            )
                        ],
                    },
                ),
            ],
        ),
    ]
