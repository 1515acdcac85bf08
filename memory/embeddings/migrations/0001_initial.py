"""Takes over these models from `memory`, whose migrations made their tables."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0013_move_models_to_apps"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Vector",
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
                                related_name="vector",
                                to="memory.entry",
                            ),
                        ),
                        (
                            "model",
                            models.CharField(
                                db_index=True, help_text="A digest of its files.", max_length=16
                            ),
                        ),
                        ("revision", models.PositiveIntegerField()),
                        (
                            "values",
                            models.BinaryField(
                                help_text="16-bit floats; none if the model cannot read the text."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_vector",
                    },
                ),
            ],
        ),
    ]
