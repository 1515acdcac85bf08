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
                    name="Page",
                    fields=[
                        (
                            "entry",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="page",
                                serialize=False,
                                to="memory.entry",
                            ),
                        ),
                        (
                            "type",
                            models.CharField(
                                choices=[
                                    ("index", "Index"),
                                    ("entity", "Entity"),
                                    ("concept", "Concept"),
                                    ("summary", "Summary"),
                                    ("comparison", "Comparison"),
                                    ("analysis", "Analysis"),
                                    ("datatable", "Datatable"),
                                    ("view", "View"),
                                    ("source", "Source"),
                                ],
                                default="concept",
                                max_length=16,
                            ),
                        ),
                        ("slug", models.CharField(max_length=100)),
                        ("aliases", models.JSONField(blank=True, default=list)),
                        (
                            "path",
                            models.TextField(
                                blank=True, help_text="Its file in the vault that it came from."
                            ),
                        ),
                        (
                            "uri",
                            models.TextField(blank=True, help_text="Where a source came from."),
                        ),
                        ("verified_at", models.DateTimeField(blank=True, null=True)),
                        ("scope", models.CharField(editable=False, max_length=32)),
                        ("live", models.BooleanField(default=True, editable=False)),
                        ("title", models.CharField(editable=False, max_length=500)),
                        ("chars", models.PositiveIntegerField(default=0, editable=False)),
                        ("digest", models.CharField(editable=False, max_length=32)),
                        ("summary", models.TextField(blank=True, editable=False)),
                        ("imported", models.JSONField(blank=True, default=list, editable=False)),
                        (
                            "front_matter",
                            models.TextField(
                                blank=True, help_text="As it was written in that file."
                            ),
                        ),
                        ("properties", models.JSONField(blank=True, default=dict, editable=False)),
                        ("statements", models.JSONField(blank=True, default=list, editable=False)),
                    ],
                    options={
                        "db_table": "memory_page",
                        "indexes": [
                            models.Index(fields=["scope", "live", "slug"], name="page_by_slug")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="PageName",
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
                            "page",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="names",
                                to="wiki.page",
                            ),
                        ),
                        ("key", models.TextField(db_index=True)),
                    ],
                    options={
                        "db_table": "memory_pagename",
                    },
                ),
                migrations.CreateModel(
                    name="Link",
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
                            "origin",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="links",
                                to="wiki.page",
                            ),
                        ),
                        (
                            "target",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="backlinks",
                                to="wiki.page",
                            ),
                        ),
                        (
                            "type",
                            models.CharField(
                                choices=[
                                    ("relates", "Relates"),
                                    ("supersedes", "Supersedes"),
                                    ("part-of", "Part Of"),
                                    ("mentions", "Mentions"),
                                    ("source", "Source"),
                                    ("references", "References"),
                                    ("embeds", "Embeds"),
                                ],
                                max_length=16,
                            ),
                        ),
                        (
                            "written",
                            models.BooleanField(
                                default=False, help_text="It stands in the page's own text."
                            ),
                        ),
                        (
                            "ambiguous",
                            models.BooleanField(
                                default=False, help_text="Its name fits several pages."
                            ),
                        ),
                        ("name", models.TextField()),
                        ("key", models.TextField(db_index=True, editable=False)),
                    ],
                    options={
                        "db_table": "memory_link",
                    },
                ),
            ],
        ),
    ]
