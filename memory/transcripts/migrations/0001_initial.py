"""Takes over these models from `memory`, whose migrations made their tables."""

import django.db.models.deletion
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
                    name="Transcript",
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
                            "uid",
                            models.CharField(
                                editable=False, max_length=30, unique=True, verbose_name="id"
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
                                on_delete=django.db.models.deletion.PROTECT, to="memory.project"
                            ),
                        ),
                        ("agent", models.CharField(max_length=100)),
                        ("session_id", models.CharField(max_length=255)),
                        ("forked_from", models.CharField(blank=True, max_length=255)),
                        ("path", models.TextField()),
                        ("folder", models.TextField(blank=True, db_index=True)),
                        (
                            "branch",
                            models.CharField(
                                blank=True, help_text="The one that it ended on.", max_length=255
                            ),
                        ),
                        (
                            "stamp",
                            models.CharField(
                                blank=True, help_text="Its state when last read.", max_length=255
                            ),
                        ),
                        ("started_at", models.DateTimeField()),
                        ("ended_at", models.DateTimeField()),
                        ("size", models.PositiveIntegerField(default=0, verbose_name="turns")),
                        (
                            "diary",
                            models.OneToOneField(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                to="memory.entry",
                            ),
                        ),
                        ("diary_purged", models.BooleanField(default=False)),
                        ("mined_at", models.DateTimeField(blank=True, null=True)),
                        ("purged", models.BooleanField(default=False)),
                        (
                            "indexed_for",
                            models.CharField(
                                blank=True,
                                editable=False,
                                help_text="The project whose index has it.",
                                max_length=28,
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_transcript",
                        "indexes": [
                            models.Index(fields=["project", "ended_at"], name="transcript_latest")
                        ],
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("session_id", "agent", "owner"), name="read_once"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Turn",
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
                            "transcript",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="turns",
                                to="transcripts.transcript",
                            ),
                        ),
                        ("number", models.PositiveIntegerField()),
                        (
                            "voice",
                            models.CharField(
                                choices=[
                                    ("user", "User"),
                                    ("agent", "Agent"),
                                    ("command", "Command"),
                                    ("edit", "Edit"),
                                    ("plan", "Plan"),
                                    ("todo", "Todo"),
                                    ("summary", "Summary"),
                                    ("commit", "Commit"),
                                ],
                                max_length=8,
                            ),
                        ),
                        ("at", models.DateTimeField(blank=True, null=True)),
                        ("branch", models.CharField(blank=True, max_length=255)),
                        ("failed", models.BooleanField(blank=True, null=True)),
                        ("text", models.TextField()),
                        (
                            "error",
                            models.TextField(
                                blank=True, help_text="A failed command's error lines."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_turn",
                        "constraints": [
                            models.UniqueConstraint(
                                fields=("transcript", "number"), name="turn_number"
                            )
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Episode",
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
                            "transcript",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="episodes",
                                to="transcripts.transcript",
                            ),
                        ),
                        ("at", models.DateTimeField()),
                        ("branch", models.CharField(blank=True, db_index=True, max_length=255)),
                        (
                            "turns",
                            models.JSONField(
                                default=list, help_text="The ids of its most important turns."
                            ),
                        ),
                        ("files", models.JSONField(blank=True, default=list)),
                    ],
                    options={
                        "db_table": "memory_episode",
                    },
                ),
                migrations.CreateModel(
                    name="Posting",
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
                            models.BigIntegerField(
                                help_text="A digest of the user, the project and the term."
                            ),
                        ),
                        (
                            "episode",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="postings",
                                to="transcripts.episode",
                            ),
                        ),
                        (
                            "weight",
                            models.PositiveSmallIntegerField(
                                help_text="How much of it is about the term, in %."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_posting",
                        "indexes": [
                            models.Index(fields=["key", "episode", "weight"], name="posting_lookup")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Scan",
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
                                on_delete=django.db.models.deletion.CASCADE,
                                to="memory.project",
                            ),
                        ),
                        (
                            "enabled",
                            models.BooleanField(
                                default=True, help_text="Off after `init --no-onboard`."
                            ),
                        ),
                        ("is_due", models.BooleanField(default=False)),
                        ("scanned_at", models.DateTimeField(blank=True, null=True)),
                        (
                            "client_variables",
                            models.JSONField(
                                blank=True,
                                default=list,
                                help_text="[name, value] of variables like CODEX_HOME.",
                            ),
                        ),
                        (
                            "files_seen_to",
                            models.BigIntegerField(
                                default=0,
                                help_text="Files last changed before this time, in nanoseconds, were seen.",
                            ),
                        ),
                        (
                            "git_stamp",
                            models.CharField(
                                blank=True, help_text="A digest of the branch tips.", max_length=64
                            ),
                        ),
                        (
                            "problems",
                            models.JSONField(
                                blank=True, default=dict, help_text="Read errors, by path."
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_scan",
                        "constraints": [
                            models.UniqueConstraint(fields=("project", "owner"), name="one_scan")
                        ],
                    },
                ),
                migrations.CreateModel(
                    name="Lesson",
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
                            "turn",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="lessons",
                                to="transcripts.turn",
                            ),
                        ),
                        ("text", models.TextField()),
                        (
                            "rule",
                            models.ForeignKey(
                                blank=True,
                                null=True,
                                on_delete=django.db.models.deletion.SET_NULL,
                                to="memory.entry",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "memory_lesson",
                    },
                ),
                migrations.CreateModel(
                    name="Withheld",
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
                        ("session_id", models.CharField(db_index=True, max_length=255)),
                        ("digest", models.CharField(max_length=16)),
                        (
                            "length",
                            models.PositiveIntegerField(
                                default=0, help_text="In characters; 0 for a whole turn."
                            ),
                        ),
                        (
                            "with_answer",
                            models.BooleanField(
                                default=False, help_text="What followed it stays out too."
                            ),
                        ),
                        (
                            "purged_at",
                            models.DateTimeField(
                                blank=True,
                                help_text="If no session is named, earlier turns lose this text.",
                                null=True,
                            ),
                        ),
                        (
                            "opening",
                            models.PositiveIntegerField(
                                default=0, help_text="A checksum of its first letters."
                            ),
                        ),
                    ],
                    options={
                        "verbose_name_plural": "withheld texts",
                        "db_table": "memory_withheld",
                    },
                ),
                migrations.CreateModel(
                    name="EndedSession",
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
                                to="memory.project",
                            ),
                        ),
                        ("session_id", models.CharField(blank=True, max_length=255)),
                        ("path", models.TextField()),
                    ],
                    options={
                        "db_table": "memory_endedsession",
                    },
                ),
            ],
        ),
    ]
