from typing import Any

from django.db import migrations, models


def mark_from_the_log(apps: Any, schema_editor: Any) -> None:
    """Mark each user to whom an admin issued a key or a code before they first joined."""
    users = apps.get_model("memory", "User").objects
    records = apps.get_model("memory", "AuditRecord").objects.filter(allowed=True)
    host = users.filter(pk=1).values_list("username", flat=True).first()
    for user in users.filter(has_had_a_key=True).exclude(pk=1):
        theirs = records.filter(ref__startswith=f"{user.username} ")
        issued = theirs.filter(deed__in=["issue key", "issue join code"])
        if joined := theirs.filter(deed="join").order_by("pk").first():
            issued = issued.filter(pk__lt=joined.pk)
        if issued.exclude(user_name__in=[host, user.username]).exists():
            users.filter(pk=user.pk).update(first_key_by_admin=True)


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0007_withdrawals"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="first_key_by_admin",
            field=models.BooleanField(
                default=False,
                editable=False,
                help_text="An admin issued it, and so could have kept it.",
            ),
        ),
        migrations.RunPython(mark_from_the_log, migrations.RunPython.noop),
    ]
