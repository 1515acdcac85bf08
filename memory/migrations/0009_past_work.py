from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def scan_known_projects(apps: Any, schema_editor: Any) -> None:
    """An upgraded home catches up on the past of each project that has a folder."""
    owner = apps.get_model("memory", "User").objects.order_by("pk").first()
    projects = apps.get_model("memory", "Project").objects.filter(checkouts__isnull=False)
    scan = apps.get_model("memory", "Scan")
    scan.objects.bulk_create(
        scan(owner=owner, project=project, is_due=True) for project in projects.distinct()
    )


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0008_first_key_by_admin"),
    ]

    operations = [
        migrations.CreateModel(
            name="Episode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("branch", models.CharField(blank=True, db_index=True, max_length=255)),
                (
                    "turns",
                    models.JSONField(
                        default=list, help_text="The keys of those that tell its story."
                    ),
                ),
                ("files", models.JSONField(blank=True, default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="A digest of the user, the project and the term."
                    ),
                ),
                (
                    "weight",
                    models.PositiveSmallIntegerField(
                        help_text="How much of it is about the term, in %."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "enabled",
                    models.BooleanField(default=True, help_text="Off after `init --no-onboard`."),
                ),
                ("is_due", models.BooleanField(default=False)),
                ("scanned_at", models.DateTimeField(blank=True, null=True)),
                (
                    "client_variables",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Each [name, value] that moves a client's folder.",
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
                        blank=True, help_text="Of the branches last read.", max_length=64
                    ),
                ),
                (
                    "problems",
                    models.JSONField(
                        blank=True, default=dict, help_text="By the path that has one."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="prompt",
            name="answer",
            field=models.TextField(blank=True, help_text="The agent's last message of the turn."),
        ),
        migrations.AddField(
            model_name="transcript",
            name="branch",
            field=models.CharField(
                blank=True, help_text="The one that it ended on.", max_length=255
            ),
        ),
        migrations.AddField(
            model_name="transcript",
            name="indexed_for",
            field=models.CharField(
                blank=True,
                editable=False,
                help_text="The project whose index has it.",
                max_length=28,
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="branch",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AlterField(
            model_name="endedsession",
            name="session_id",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AlterField(
            model_name="prompt",
            name="session_id",
            field=models.CharField(blank=True, db_index=True, max_length=255),
        ),
        migrations.AlterField(
            model_name="turn",
            name="voice",
            field=models.CharField(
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
        migrations.AddIndex(
            model_name="transcript",
            index=models.Index(fields=["project", "ended_at"], name="transcript_latest"),
        ),
        migrations.AddField(
            model_name="episode",
            name="transcript",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="episodes",
                to="memory.transcript",
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="episode",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="postings",
                to="memory.episode",
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="owner",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="scan",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="memory.project"
            ),
        ),
        migrations.AddIndex(
            model_name="posting",
            index=models.Index(fields=["key", "episode", "weight"], name="posting_lookup"),
        ),
        migrations.AddConstraint(
            model_name="scan",
            constraint=models.UniqueConstraint(fields=("project", "owner"), name="one_scan"),
        ),
        migrations.RunPython(scan_known_projects, migrations.RunPython.noop),
    ]
