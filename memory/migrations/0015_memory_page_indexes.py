"""Indexes the review queue, and injections by day and by session."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0014_warning_flag")]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(
                    ("needs_review", True),
                    ("status", "proposed"),
                    ("stale_reason__gt", ""),
                    _connector="OR",
                ),
                fields=["scope"],
                name="entry_flagged",
            ),
        ),
        migrations.AddIndex(
            model_name="injection",
            index=models.Index(fields=["project", "created_at"], name="injection_by_day"),
        ),
        migrations.AddIndex(
            model_name="injection",
            index=models.Index(fields=["project", "session_id"], name="injection_by_session"),
        ),
    ]
