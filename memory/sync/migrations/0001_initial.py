"""Takes over these models from `memory`, whose migrations made their tables."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("memory", "0013_move_models_to_apps"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="ServerLink",
                    fields=[
                        (
                            "project",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="memory.project",
                            ),
                        ),
                        ("profile", models.CharField(max_length=64)),
                        (
                            "server_project",
                            models.CharField(max_length=28, verbose_name="the server's id"),
                        ),
                        ("url", models.TextField()),
                        ("user", models.CharField(max_length=150)),
                        ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                    ],
                    options={
                        "db_table": "memory_serverlink",
                    },
                ),
                migrations.CreateModel(
                    name="Replica",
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
                        ("profile", models.CharField(max_length=64)),
                        ("scope", models.CharField(max_length=32)),
                        ("user", models.CharField(max_length=150)),
                        ("url", models.TextField()),
                        ("cursor", models.BigIntegerField(default=0)),
                        (
                            "edition",
                            models.CharField(
                                blank=True, help_text="The latest one heard of.", max_length=32
                            ),
                        ),
                        ("capabilities", models.JSONField(blank=True, default=list)),
                        (
                            "unscrubbed",
                            models.BooleanField(
                                default=False, help_text="Free pages hold erased text."
                            ),
                        ),
                        ("synced_at", models.DateTimeField(blank=True, null=True)),
                        (
                            "problem",
                            models.JSONField(
                                blank=True, default=dict, help_text="Why the last try failed."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_replica",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("profile", "scope", "user"), name="replica_once"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Synced",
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
                            "replica",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="rows",
                                to="sync.replica",
                            ),
                        ),
                        ("uid", models.CharField(max_length=30)),
                        (
                            "entry",
                            models.ForeignKey(
                                db_index=False,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="memory.entry",
                            ),
                        ),
                        (
                            "state",
                            models.CharField(
                                choices=[
                                    ("held", "Held"),
                                    ("missing", "On the server, and not saved here"),
                                    ("purged", "Purged"),
                                    ("left", "Withdrawn from here"),
                                ],
                                default="held",
                                max_length=8,
                            ),
                        ),
                        (
                            "stamp",
                            models.CharField(
                                blank=True, help_text="The entry's, then.", max_length=48
                            ),
                        ),
                        (
                            "base",
                            models.CharField(
                                blank=True, help_text="The server's stamp.", max_length=48
                            ),
                        ),
                        (
                            "revision",
                            models.PositiveIntegerField(default=0, help_text="The server's."),
                        ),
                        ("digest", models.CharField(blank=True, max_length=32)),
                        ("fingerprint", models.CharField(blank=True, max_length=32)),
                        (
                            "unanswered",
                            models.TextField(
                                blank=True, help_text="Marks of versions that may have arrived."
                            ),
                        ),
                        (
                            "wanted",
                            models.BooleanField(default=False, help_text="It is to be fetched."),
                        ),
                        (
                            "again",
                            models.BooleanField(
                                default=False, help_text="The server may have lost it."
                            ),
                        ),
                        (
                            "refused",
                            models.CharField(
                                blank=True, help_text="Which version was.", max_length=48
                            ),
                        ),
                        ("reason", models.TextField(blank=True)),
                    ],
                    options={
                        "verbose_name": "synced entry",
                        "verbose_name_plural": "synced entries",
                        "db_table": "memory_synced",
                        "indexes": [models.Index(fields=["entry", "replica"], name="synced_entry")],
                        "constraints": [
                            models.UniqueConstraint(fields=("replica", "uid"), name="synced_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Listing",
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
                        ("scope", models.CharField(max_length=32)),
                        ("uid", models.CharField(max_length=30)),
                        ("position", models.BigIntegerField()),
                        (
                            "entry",
                            models.ForeignKey(
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                related_name="+",
                                to="memory.entry",
                            ),
                        ),
                        (
                            "state",
                            models.CharField(
                                choices=[
                                    ("live", "Live"),
                                    ("withdrawn", "Withdrawn"),
                                    ("purged", "Purged"),
                                ],
                                default="live",
                                max_length=12,
                            ),
                        ),
                        ("stamp", models.CharField(max_length=48)),
                        ("revision", models.PositiveIntegerField(default=0)),
                        ("fingerprint", models.CharField(blank=True, max_length=32)),
                        (
                            "marks",
                            models.TextField(
                                blank=True, help_text="Of the latest versions that it has seen."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_listing",
                        "indexes": [
                            models.Index(fields=["scope", "position"], name="listing_in_order"),
                            models.Index(
                                condition=models.Q(("state", "purged")),
                                fields=["fingerprint"],
                                name="listing_purged",
                            ),
                        ],
                        "constraints": [
                            models.UniqueConstraint(fields=("scope", "uid"), name="listed_once")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Edition",
                    fields=[
                        (
                            "name",
                            models.CharField(max_length=32, primary_key=True, serialize=False),
                        ),
                        ("scope", models.CharField(max_length=32)),
                        ("position", models.BigIntegerField()),
                    ],
                    options={
                        "db_table": "memory_edition",
                        "indexes": [
                            models.Index(fields=["scope", "position"], name="edition_in_order")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Part",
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
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="accounts.apikey",
                            ),
                        ),
                        ("number", models.PositiveSmallIntegerField()),
                        ("uid", models.CharField(max_length=30)),
                        ("data", models.TextField()),
                    ],
                    options={
                        "db_table": "memory_part",
                        "constraints": [
                            models.UniqueConstraint(fields=("key", "number"), name="part_once")
                        ],
                    },
                ),
            ],
        ),
    ]
