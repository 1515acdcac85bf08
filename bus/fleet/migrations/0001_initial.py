import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("bus", "0004_erased_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="Merge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("commit", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("unapproved", "Unapproved"),
                            ("merged", "Merged"),
                            ("conflict", "Conflict"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.TextField(blank=True, help_text="Why it waits, or was sent back."),
                ),
                ("target", models.TextField(blank=True, help_text="The branch that it goes into.")),
                (
                    "result",
                    models.CharField(
                        blank=True, help_text="The target, once it held it.", max_length=64
                    ),
                ),
                (
                    "approved_round",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The task's round when a person approved the commit.",
                        null=True,
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="merges",
                        to="bus.task",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("task", "commit"), name="one_merge")
                ],
            },
        ),
    ]
